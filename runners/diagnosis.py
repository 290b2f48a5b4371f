"""Checks all that a night's work depends on. It starts no agent and runs nothing from the repository."""

import os
import sys
from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from lanes.errors import FileError, LoopError
from lanes.git import OLDEST_VERSION
from lanes.lane import Lane
from lanes.lane_audit import overlaps
from lanes.layouts import LAYOUTS
from lanes.personas import read_personas
from lanes.state import status_of
from lanes.survey import Site, Survey
from lanes.text import counted, listed, one_line
from runners.agent_process import command_line, find_program, shown_command
from runners.base_branch import BaseBranch
from runners.launch import uncommitted_inputs
from runners.plans import workdir_of
from runners.takeover import first_differences, schedulers


class Finding(Struct, frozen=True):
    level: Literal["ok", "warn", "fail"]
    subject: str
    text: str


def diagnose(survey: Survey, now: float) -> list[Finding]:
    site = survey.site()
    findings = [Finding("fail", "files", str(error)) for error in site.errors]
    try:
        findings += _machine(survey)
        findings += _repository(survey, site)
        for spec in site.specs.values():
            lane = survey.lane(site, spec)
            findings += [*_lane(survey, site, lane, now), *_personas(survey, lane), *_harness(survey, site, lane)]
    except LoopError as error:
        findings.append(Finding("fail", "git", str(error)))
    return findings


def _machine(survey: Survey) -> Iterator[Finding]:
    version = survey.repo.git.version()
    found, needed = (".".join(map(str, each)) for each in (version, OLDEST_VERSION))
    yield (
        Finding("ok", "git", found)
        if version >= OLDEST_VERSION
        else Finding("fail", "git", f"{found}; {needed} is needed")
    )
    if sys.platform != "linux":
        yield Finding("warn", "system", "outside Linux, cancel can miss a process that has cleared its environment")
    for subject, folder in (("record", survey.repo.state_dir), ("worktrees", survey.repo.worktrees_dir)):
        nearest = next(path for path in (folder, *folder.parents) if os.path.lexists(path))
        writable = nearest.is_dir() and os.access(nearest, os.W_OK)
        yield (
            Finding("ok", subject, str(folder)) if writable else Finding("fail", subject, f"cannot write in {nearest}")
        )


def _repository(survey: Survey, site: Site) -> Iterator[Finding]:
    try:
        yield Finding("ok", "base", f"{site.base} at {BaseBranch(survey.repo, site.base).tip()[:7]}")
    except LoopError as error:
        yield Finding("fail", "base", str(error))
    if not site.specs:
        yield Finding("fail", "lanes", "there is no loop here yet; begin one with `loop-tui init --goal TEXT`")
    yield from (Finding("fail", "lanes", str(overlap)) for overlap in overlaps(site.specs.values()))
    lessons, problems = survey.lessons()
    yield Finding("ok", "knowledge", counted(len(lessons), "entry", "entries"))
    yield from (Finding("warn", "knowledge", problem) for problem in problems)


def _lane(survey: Survey, site: Site, lane: Lane, now: float) -> Iterator[Finding]:
    name, task, status = lane.name, lane.files.task, status_of(lane, now)
    unusable = status.state == "unreadable" or bool(task and task.unfilled)
    attention = status.needs_you or (task is None and lane.files.claim is None and not lane.spec.oversees)
    yield Finding("fail" if unusable else "warn" if attention else "ok", name, f"{status.state}: {status.reason}")

    policy = lane.policy
    yield from _agents(survey, lane)
    if not lane.checks:
        yield Finding("warn", name, "no checks: every change will wait for you; set `checks:` in .ai/loop.yaml")
    yield from (Finding("ok", name, f"check: {line}") for line in lane.checks)
    yield from (Finding("ok", name, f"set-up: {line}") for line in lane.setup)
    if os.environ.get("VIRTUAL_ENV") and site.toolchain.setup and not (lane.setup or policy.in_place):
        text = "`setup` is empty and a venv is active: with an editable install, the checks test your checkout's code"
        yield Finding("warn", name, text)
    if missing := [path for path in lane.policy.copy if not (survey.repo.root / path).exists()]:
        yield Finding("warn", name, f"`copy` names {listed(missing)}, which is not there")
    if edits := uncommitted_inputs(survey, site, [lane]):
        yield Finding("warn", name, f"uncommitted edits to {listed(edits)}; `run --commit-task` commits them")


def _agents(survey: Survey, lane: Lane) -> Iterator[Finding]:
    name, policy, repo = lane.name, lane.policy, survey.repo
    reviewer = policy.reviewer or (policy.agent if policy.verify_run else None)
    writable = lane.spec.paths.reviewer_writes if policy.verify_run else ()
    for role, agent in (("agent", policy.agent), ("reviewer", reviewer)):
        if agent is None:
            continue
        reviews = role == "reviewer"
        argv = command_line(agent, skip_permissions=False, read_only=reviews, writable=writable)
        workdir = repo.worktrees_dir / f"{name}-review" if reviews else workdir_of(survey, name, policy)
        shown = shown_command(agent, repo, workdir, skip_permissions=False, read_only=reviews, writable=writable)
        if find_program(argv[0], repo, repo.root, policy.env.get("PATH")):
            yield Finding("ok", name, f"{role}: {shown}")
        else:
            advice = f"install it, or set `{role}:` in .ai/loop.yaml"
            yield Finding("fail", name, f"{role}: `{argv[0]}` was not found; {advice}. It would run as: {shown}")


def _personas(survey: Survey, lane: Lane) -> Iterator[Finding]:
    if lane.policy.personas:
        try:
            personas = read_personas(survey.repo.root, survey.cache, lane.policy.personas)
        except FileError as error:
            yield Finding("fail", lane.name, f"personas: {error}")
        else:
            yield Finding("ok", lane.name, f"personas: {listed([persona.name for persona in personas], 6)}")


def _harness(survey: Survey, site: Site, lane: Lane) -> Iterator[Finding]:
    name, layout = lane.name, lane.spec.layout
    warnings = list(LAYOUTS[layout].faults(survey.place(site, layout), lane.spec))
    if harness := site.harnesses.get(name):
        warnings.append(f"its own harness is running (pid {harness.pid}: {harness.command}); stop it to run the lane")
    warnings += [*schedulers(survey, site, name), *first_differences(survey, site, name)]
    yield from (Finding("warn", name, one_line(text, 2000)) for text in warnings)
