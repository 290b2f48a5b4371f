"""Reports from the real pytest and unittest."""

import pytest

from tests.support.reported_checks import ReportedCheck

PYTEST = "pytest -q -p no:cacheprovider"
ONE_TEST = "import unittest\nclass T(unittest.TestCase):\n    def test_one(self): pass\n"


@pytest.fixture
def check(tmp_path):
    return ReportedCheck(tmp_path, {"test_one.py": ONE_TEST}, PYTEST_DISABLE_PLUGIN_AUTOLOAD="1")


def test_pytest_reports_each_outcome_and_keeps_the_projects_settings(check):
    tests = """
        import os, subprocess, sys, tempfile, pytest
        class TestKinds:
            @pytest.mark.parametrize("value", [__file__, hex(id(sys)), tempfile.gettempdir() + f"/x{os.getpid()}"])
            def test_values(self, value): pass
        def test_fails(): assert 1 == 2
        @pytest.mark.xfail
        def test_expected(): assert False
        def test_dropped(): pass
        def test_own_settings():
            assert sys.customised and os.environ["PYTHONPATH"] == "site" and "NODE_OPTIONS" not in os.environ
        def test_starts_runners(pytester):
            subprocess.run([sys.executable, "-m", "unittest", "test_one"], cwd=os.path.dirname(__file__), check=True)
            pytester.makepyfile("def test_inner(): pass")
            pytester.runpytest_inprocess().assert_outcomes(passed=1)
    """
    drop = "def pytest_collection_modifyitems(items): items[:] = [i for i in items if 'dropped' not in i.name]"
    customise = "import sys; sys.customised = True"
    check.write(
        {"test_a.py": tests, "test_b.py": "import gone", "conftest.py": drop, "site/sitecustomize.py": customise}
    )
    check.env.update(PYTHONPATH="site", PYTEST_ADDOPTS="-p pytester --continue-on-collection-errors --junitxml=own.xml")
    assert check.run(f"{PYTEST} test_a.py test_b.py") == {
        "test_a.py::TestKinds::test_values[0x]": "passed",
        "test_a.py::TestKinds::test_values[<root>/test_a.py]": "passed",
        "test_a.py::TestKinds::test_values[<tmp>]": "passed",
        "test_a.py::test_expected": "skipped",
        "test_a.py::test_fails": "failed",
        "test_a.py::test_own_settings": "passed",
        "test_a.py::test_starts_runners": "passed",
        "test_b.py": "failed",
    }
    assert (check.status, check.report.runners, check.new_files) == (1, {"pytest"}, {"own.xml"})
    assert "assert 1 == 2" in check.tests["test_a.py::test_fails"].message
    assert (check.report.tests[0].file, check.report.tests[0].name) == ("test_a.py", "test_values")


def test_every_run_behind_make_counts_once_also_with_xdist(check):
    check.write({"Makefile": f"test:\n\t{PYTEST} -p xdist -n 1\n\t{PYTEST}\n\tpython -m unittest\n"})
    check.run("make test")
    assert [(test.runner, test.id) for test in check.report.tests] == [
        ("pytest", "test_one.py::T::test_one"),
        ("pytest", "test_one.py::T::test_one #2"),
        ("unittest", "test_one.py::T.test_one"),
    ]
    assert (check.status, check.report.runners) == (0, {"pytest", "unittest"})


def test_a_python_that_ignores_the_environment_passes_without_a_report(check):
    assert check.run(f"python -I -B -m {PYTEST} && PYTHONPATH=. python -m unittest") == {}
    assert (check.status, check.report.runners) == (0, set())


def test_an_early_exit_gives_no_complete_report(check):
    check.write({"test_exit.py": ONE_TEST.replace("pass", "import os; os._exit(0)")})
    check.run(f"{PYTEST} && python -m unittest && python -m unittest test_one")
    assert (check.status, check.report.runners) == (0, set())


def test_a_broken_conftest_is_a_failed_file(check):
    check.write({"conftest.py": "import gone"})
    assert check.run(PYTEST) == {"conftest.py": "failed"}
    assert check.status == 4


def test_unittest_reports_each_outcome(check):
    tests = """
        import os, subprocess, sys, unittest
        ENV = dict(os.environ)
        class T(unittest.TestCase):
            @unittest.skip("later")
            def test_skipped(self): pass
            @unittest.expectedFailure
            def test_expected(self): self.fail()
            def test_subtests(self):
                for n in range(3):
                    with self.subTest(n): self.assertEqual(n, 0)
            def test_starts_runners(self):
                subprocess.run([sys.executable, "-m", "unittest", "test_one"], env=ENV, check=True)
                unittest.main("test_one", argv=["inner"], exit=False)
    """
    check.write({"test_a.py": tests, "test_b.py": "import gone"})
    assert check.run("python -m unittest") == {
        "test_a.py::T.test_expected": "skipped",
        "test_a.py::T.test_skipped": "skipped",
        "test_a.py::T.test_starts_runners": "passed",
        "test_a.py::T.test_subtests": "failed",
        "test_b.py": "failed",
        "test_one.py::T.test_one": "passed",
    }
    assert (check.status, check.report.runners, check.new_files) == (1, {"unittest"}, set())
