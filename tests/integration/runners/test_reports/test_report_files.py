"""JUnit files, and reports that must be refused."""

import pytest

from tests.support.reported_checks import ReportedCheck

JUNIT = """<testsuites><testsuite name="outer"><testsuite name="inner">
    <testcase classname="C" name="adds[1]" file="src/c.kt" time="0.1"/>
    <testcase classname="C" name="fails"><error message="wrong sum"/></testcase>
    <testcase name="later"><skipped/></testcase>
</testsuite></testsuite></testsuites>"""
RECORDS = '"${PYTHONPATH%/python}/records"'


def test_only_junit_files_that_the_check_wrote_count(tmp_path):
    check = ReportedCheck(tmp_path, {"out/old.xml": JUNIT, "src/c.kt": ""})
    assert check.run("touch out/old.xml", ["out/*.xml"]) == {}
    assert check.report.runners == set()
    states = check.run("sed s/0.1/0.2/ out/old.xml > out/new.xml", ["out/*.xml"])
    assert states == {"C::adds[1]": "passed", "C::fails": "failed", "inner::later": "skipped"}
    first, second, _ = check.report.tests
    assert (check.report.runners, first.file, first.name, second.message) == (
        {"junit"},
        "src/c.kt",
        "adds",
        "wrong sum",
    )


@pytest.mark.parametrize(
    "write",
    [
        "head -c 90 good >",
        "cp entities",
        "cp deep",
        "(echo '<testsuite>'; yes '<testcase/>' | head -400000; echo '</testsuite>') >",
        "printf '\\377\\376\\0' >",
        "truncate -s 20G",
        "mkfifo",
        'ln -s "$PWD/good"',
    ],
)
def test_a_bad_report_is_refused(tmp_path, write):
    entities = '<!DOCTYPE t [<!ENTITY a "aaaa">]><testsuite><testcase name="&a;"/></testsuite>'
    deep = "<testsuite><testcase>" * 20_000 + "</testcase></testsuite>" * 20_000
    check = ReportedCheck(tmp_path, {"good": JUNIT, "entities": entities, "deep": deep})
    assert check.run(f"{write} bad.xml && {write} {RECORDS}/pytest-1.json", ["*.xml"]) == {}
    assert (check.status, check.report.runners) == (0, set())
