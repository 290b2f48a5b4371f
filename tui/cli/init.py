"""`init`."""

import shlex
import sys
from argparse import Namespace
from pathlib import Path

from lanes.errors import UsageError
from lanes.layouts import LAYOUTS
from lanes.scaffold import Scaffold
from lanes.survey import Site
from runners.launch import uncommitted_inputs
from tui.cli.common import say, survey_of


def init(args: Namespace) -> int:
    survey = survey_of(args)
    site = survey.site()
    site.require_sound()
    lanes = [name.strip() for name in (args.lanes or "").split(",") if name.strip()]
    checks = args.checks or []
    if not all(text.strip() for text in (*checks, *([] if args.goal is None else [args.goal]))):
        raise UsageError("--goal and --check cannot be empty")
    goal = args.goal or (_ask_for_goal() if not site.specs else "")

    scaffold = Scaffold(survey, LAYOUTS[args.layout])
    scaffold.build(goal, checks, lanes)
    for line in (*scaffold.remarks, *(f"wrote {path}" for path in scaffold.written)):
        say(line)
    site = survey.site()
    _describe(site)

    known = [survey.named(name) for name in site.select(lanes)]
    say()
    if blank := [lane.spec.paths.task for lane in known if lane.files.task and lane.files.task.unfilled]:
        say(f"Fill in the goal in {', '.join(blank)}.")
    flags = ["--commit-task"] if uncommitted_inputs(survey, site, known) else []
    if not all(lane.checks for lane in known):
        say("Without checks, every change waits for you to accept it. `init --check CMD` sets one.")
        flags.append("--allow-red")
    place = [] if args.folder == Path() else ["-C", str(args.folder)]
    say("Next: " + shlex.join(["loop-tui", *place, "run", *flags]))
    return 0


def _ask_for_goal() -> str:
    try:
        return input("What should be true when the work is finished?\n> ").strip() if sys.stdin.isatty() else ""
    except EOFError:
        return ""


def _describe(site: Site) -> None:
    policy = site.settings.policy
    say()
    for label, given, detected in (
        ("check ", policy.checks, site.toolchain.checks),
        ("set-up", policy.setup, site.toolchain.setup),
    ):
        for line in (detected if given is None else given) or ["none"]:
            say(f"{label}  {line}" + ("  (detected)" if given is None and detected else ""))
    if site.toolchain_problem:
        say(f"problem  {site.toolchain_problem}")
