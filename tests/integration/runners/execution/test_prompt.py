"""What a run is told."""

import subprocess

import pytest

from lanes.record.facts import StartOptions, SupervisorStarted
from lanes.util.process_id import ProcessId


def test_the_prompt_has_all_that_a_run_without_memory_needs(project):
    project.loop("api", "web", used=6, goal="Export orders as CSV")
    project.commit({"IDEA.md": "A shop for tea\n", ".ai/loop-prompt.md": "Lane {{lane}} writes British English\n"})
    project.agent("true", done_when=["make e2e"], lanes={"api": {"owns": ["src/api/**"]}})

    project.cli("run", "--once", "--lane", "api")

    expected = [
        "run 7 of at most 30",
        "A shop for tea",
        "Export orders as CSV",
        "the checks pass",
        "This lane owns `src/api/**`",
        "test ! -e broken",
        "make e2e",
        "Lane api writes British English",
        "`.ai/lanes/api/session.lock` was taken for this very run",
        "Handoff",
        ".ai/lanes/api/DONE.md",
        ".ai/lanes/api/BLOCKED.md",
        "Do not pull or push",
    ]
    assert [text for text in expected if text not in project.prompt(1, "api")] == []


def test_a_message_is_repeated_until_a_run_could_read_it(project):
    project.loop().agent("[ $N != 1 ] || { echo 'API Error: 529 Overloaded'; exit 1; }", fail_wait=0)
    assert "stored for the next tool call or prompt" in project.cli("steer", "Tests first").stdout
    project.cli("run", "--runs", "3")
    assert ["Tests first" in project.prompt(number) for number in (1, 2, 3)] == [True, True, False]
    assert project.lane()["signals"][0]["reason"].startswith("given to run 2 in its prompt, at ")


@pytest.mark.long
def test_the_next_run_reads_the_handoff_of_work_that_has_not_landed(project):
    project.loop().agent('echo "Left off at the parser" >> "$LOOP_TASK_FILE"; commit broken')
    project.cli("run", "--runs", "2", code=1)
    assert "Left off at the parser" in project.prompt(2)


def test_a_message_to_a_crashed_lane_is_not_called_a_repeat(project):
    project.loop().agent("commit a.txt")
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as process:
        supervisor = ProcessId.of(process.pid)
    project.reader().record.add("main", SupervisorStarted(supervisor, StartOptions()))
    assert "the lane had crashed" in project.cli("steer", "Tests first").stdout

    project.cli("run", "--once")

    assert "Tests first" in project.prompt(1)
    assert "may have acted on it" not in project.prompt(1)


@pytest.mark.long
def test_runs_that_end_badly_keep_the_failure_of_the_work_in_the_prompt(project):
    project.loop().agent("[ $N = 1 ] || exit 1; commit broken", fail_wait=0)
    project.cli("run", "--runs", "4", code=1)
    earlier = project.prompt(4).split("Before that: ")[1:]
    assert ["test ! -e broken" in text.partition("\n#")[0] for text in earlier] == [True]


@pytest.mark.long
def test_the_failure_of_rejected_work_is_not_quoted_for_later_work(project):
    project.loop().agent("case $N in 1) commit broken;; 2) echo new > new.txt; exit 1;; *) exit 1;; esac", fail_wait=0)
    project.cli("run", "--once", code=1)
    project.cli("reject")
    project.cli("run", "--runs", "3", code=1)
    assert "The operator rejected" in project.prompt(2)
    assert "Before that: The last run did not end well" in project.prompt(4)
    assert "The operator rejected" not in project.prompt(4)
