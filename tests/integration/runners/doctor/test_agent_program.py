"""`doctor` and the start dialog know an agent that cannot start, and one that reports no cost."""

import time

import pytest

from lanes.views.inbox import inbox_rows
from runners.doctor.agent_program import why_cannot_start, why_script_is_missing
from runners.doctor.forge import check_forge
from runners.doctor.spending import bounds_before_start, check_spending
from runners.doctor.start_plan import build_start_plan
from runners.snapshot.build import take_snapshot
from tests.support.long_cases import long
from tests.support.plans import write_plan
from tui.actions.inbox import resolving_actions


def test_each_reason_why_a_program_cannot_start_is_named(project):
    reader = project.loop().agent("true").reader()
    settings, program = reader.read_named_worker("main").settings, project.root / "agent"
    for text, mode, expected in [
        ("#!/bin/sh\n", 0o644, "chmod +x"),
        ("echo hello\n", 0o755, "names no interpreter"),
        ("#!/bin/sh\r\n", 0o755, "Windows line endings"),
        ("#!/no/such/python\n", 0o755, "needs `/no/such/python`"),
        ("#!/usr/bin/env no-such-node\n", 0o755, "needs `no-such-node`"),
        ("#! /usr/bin/env sh\n", 0o755, None),
        ("#!/usr/bin/env -S sh -e\n", 0o755, None),
    ]:
        program.write_bytes(text.encode())
        program.chmod(mode)
        problem = why_cannot_start("./agent", reader.repo, settings)
        assert expected in problem if expected else problem is None
    assert why_cannot_start("git", reader.repo, settings) is None


def test_the_script_of_an_interpreter_must_reach_the_workspace(project):
    project.loop().agent("true", copy=["copied.sh"]).commit({"committed.sh": ""})
    project.write({"untracked.sh": "", "copied.sh": ""})
    reader = project.reader()
    settings = reader.read_named_worker("main").settings
    scripts = ["nothing.sh", "untracked.sh", "./committed.sh", "copied.sh", f"{project.root}/untracked.sh", "-c"]
    assert [each for each in scripts if why_script_is_missing(["sh", each], reader.repo, settings)] == scripts[:2]


@pytest.mark.long
def test_doctor_fails_and_the_screen_refuses_to_start(project):
    project.loop().configure(agent={"command": ["./README.md"], "format": "text"})
    [failure] = [each for each in project.report("doctor", "--quick", code=1)["findings"] if each["level"] == "fail"]
    assert "not executable" in failure["text"]
    assert "not executable" in build_start_plan(project.reader(), "main", time.time()).refusal


def test_a_dollar_limit_comes_with_what_a_run_of_unknown_cost_is_charged(project):
    def lanes():
        return [project.reader().read_named_worker("main")]

    def warnings(cap):
        return [text for text in bounds_before_start(lanes(), cap, time.time()) if "reports no cost" in text]

    project.loop().agent("true")
    assert (len(warnings(5)), warnings(None)) == (1, [])
    project.configure(lease={"max_usd": 2}, budget={"usd": 10})
    assert [text[-2:] for text in (*warnings(5), *warnings(None))] == ["$2", "$2"]
    assert [each.level for each in check_spending(lanes(), time.time())] == ["ok", "warn"]
    project.agent("true", "claude")
    assert warnings(5) == []


@pytest.mark.parametrize("has_items", [False, long(True)])
def test_after_a_launch_error_the_inbox_offers_a_resume_and_no_answer(project, has_items):
    if has_items:
        write_plan(project, {1: []})
    (project.configure(workers=2) if has_items else project.loop()).agent("true")
    (project.scratch / "agent").chmod(0o644)
    project.cli("run", code=1)

    [row] = inbox_rows(take_snapshot(project.reader(), time.time()))
    assert (row.item.kind, row.worker.question, resolving_actions(row)) == ("halt", "", ("resume",))
    assert "Permission denied" in row.item.summary


def test_a_remote_that_is_a_folder_is_no_forge(project):
    project.loop().agent("true", land="pr").git("remote", "add", "origin", str(project.root))
    reader = project.reader()
    [finding] = check_forge(reader.repo, reader.read_repo(), [reader.read_named_worker("main")])
    assert finding.level == "fail"
    assert "`origin` is a local path" in finding.text
