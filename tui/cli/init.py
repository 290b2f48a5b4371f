"""`init`."""

import shlex
import sys
from argparse import Namespace
from pathlib import Path

from lanes.errors import UsageError
from lanes.layouts import LAYOUTS
from lanes.never_rules import never_rules
from lanes.scaffold import Scaffold, setting_line
from lanes.settings import SETTINGS_FILES
from lanes.survey import Site
from runners.hook_settings import CLAUDE_SETTINGS, with_hooks
from runners.init_files import uncommitted_init_files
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
    # Read first, so that settings which are refused leave nothing half set up.
    hooked = _hooked_settings(survey.repo.root / CLAUDE_SETTINGS) if args.hooks else None
    goal = args.goal or (_ask("What should be true when the work is finished?\n> ") if not site.specs else "")

    scaffold = Scaffold(survey, LAYOUTS[args.layout])
    scaffold.build(goal, checks, lanes)
    if hooked:
        (survey.repo.root / CLAUDE_SETTINGS).write_bytes(hooked)
        scaffold.remarks.append(f"added the hooks to {CLAUDE_SETTINGS}")
    for line in (*scaffold.remarks, *(f"wrote {path}" for path in scaffold.written)):
        say(line)
    _offer_never_rules(scaffold, site.settings.policy.never)
    site = survey.site()
    _describe(site)

    known = [survey.named(name) for name in site.select(lanes)]
    say()
    if blank := [lane.spec.paths.task for lane in known if lane.files.task and lane.files.task.unfilled]:
        say(f"Fill in the goal in {', '.join(blank)}.")
    uncommitted = uncommitted_inputs(survey, site, known) or (site.on_base and uncommitted_init_files(survey.repo))
    flags = ["--commit-task"] if uncommitted else []
    if not all(lane.checks for lane in known):
        say("Without checks, every change waits for you to accept it. `init --check CMD` sets one.")
        flags.append("--allow-red")
    place = [] if args.folder == Path() else ["-C", str(args.folder)]
    say("Next: " + shlex.join(["loop-tui", *place, "run", *flags]))
    return 0


def _hooked_settings(path: Path) -> bytes | None:
    """None when they have the hooks already."""
    old = path.read_bytes() if path.exists() else None
    new = with_hooks(old)
    return None if new == old else new


def _offer_never_rules(scaffold: Scaffold, in_force: tuple[str, ...]) -> None:
    rules = [rule for rule in never_rules(scaffold.root) if rule not in in_force]
    if not rules:
        return
    name = SETTINGS_FILES[0]
    say()
    say(f"Your instructions to agents forbid {', '.join(f'`{rule}`' for rule in rules)}.")
    agreed = not in_force and _ask("Have loop-tui enforce that? [y/N] ").lower() in ("y", "yes")
    if agreed and scaffold.add_setting("never", rules):
        say(f"added `never` to {name}")
    else:
        say(f"To enforce that, {'change `never` to' if in_force else f'add to {name}'}:")
        say(setting_line("never", [*in_force, *rules]))


def _ask(question: str) -> str:
    try:
        return input(question).strip() if sys.stdin.isatty() else ""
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
