"""When loop-tui cannot start commands, `doctor` and `run` say so, and neither blames the repository."""

import pytest

from lanes.record.facts import BaseFailed
from tests.support import forks
from tests.support.long_cases import long

ERROR = "loop-tui could not run a command"
needs_forks = pytest.mark.skipif(not forks.FORKS, reason="only a fork can be given a broken keeper")


def break_keeper(project):
    project.env["LOOP_TUI_TEST_IMPORTS"] = "tests.support.broken_keeper"


def test_doctor_starts_a_command(project):
    findings = project.loop().agent("true").report("doctor")["findings"]
    assert [each["level"] for each in findings if each["subject"] == "commands"] == ["ok"]


@needs_forks
def test_doctor_fails_if_no_command_can_start(project):
    break_keeper(project.loop().agent("true"))
    done = project.cli("doctor", code=None)
    [line] = [line for line in done.stdout.splitlines() if ERROR in line]
    assert done.returncode != 0
    assert line.startswith("fail")
    assert "no-such-keeper.py" in line


@needs_forks
@pytest.mark.parametrize(
    ("settings", "options"),
    [
        ({}, ()),
        long({"workspace": "in-place"}, ()),
        long({"setup": ["true"]}, ()),
        long({"checks": []}, ("--allow-red",)),
    ],
    ids=["a check", "a check in place", "set-up", "the agent"],
)
def test_run_stops_with_our_error_and_never_calls_the_base_red(project, settings, options):
    break_keeper(project.loop().agent("commit a", **settings))
    done = project.cli("run", "--once", *options, code=None)

    output = done.stdout + done.stderr
    assert done.returncode != 0
    assert ERROR in output
    assert "fails its checks" not in output
    assert not list(project.reader().record.facts_of_kind(BaseFailed))
    assert (project.calls(), project.landed("a")) == (0, False)

    del project.env["LOOP_TUI_TEST_IMPORTS"]
    project.cli("run", "--once", "--resume", *options, code=None)
    assert project.calls() == 1
