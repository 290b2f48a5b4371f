"""The `init` command: sets up a loop, or starts a finished lane's next task."""

import shlex
import sys
from argparse import Namespace
from collections.abc import Iterator, Sequence
from pathlib import Path

from lanes.agent_settings import agent_from_variables
from lanes.errors import LoopError, UsageError
from lanes.git import OLDEST_VERSION
from lanes.lane import Lane
from lanes.layouts import LAYOUTS
from lanes.layouts.base import Layout
from lanes.never_rules import never_rules
from lanes.new_settings import add_setting, setting_line
from lanes.scaffold import Scaffold, goal_files, layout_for, name_of_new_lane, specs_of
from lanes.setting_values import suggestion
from lanes.settings import SETTINGS_FILES
from lanes.site import Site
from lanes.survey import Survey
from runners.agent_process import command_line, find_program
from runners.hook_settings import CLAUDE_SETTINGS, with_hooks
from runners.init_files import uncommitted_init_files
from runners.launch import uncommitted_inputs
from tui.cli.common import say, survey_of


def init(args: Namespace) -> int:
    """Write the loop's files, then print what was written, any warnings, and the command to run next."""
    if args.layout is not None and args.layout not in LAYOUTS:
        raise UsageError(f"there is no layout `{args.layout}`; {suggestion(args.layout, LAYOUTS)}")
    survey = survey_of(args)
    before = survey.site()
    before.require_sound()
    layout = LAYOUTS[args.layout] if args.layout else layout_for(before)
    lanes = [name.strip() for name in (args.lanes or "").split(",") if name.strip()]
    checks = args.checks or []
    if not all(text.strip() for text in (*checks, *([] if args.goal is None else [args.goal]))):
        raise UsageError("--goal and --check cannot be empty")
    missing = list(dict.fromkeys(_missing(survey, before, layout, lanes, has_checks=bool(checks))))
    if missing and args.strict:
        raise LoopError(f"nothing was written: {'; '.join(missing)}")
    # Read these first, so that invalid settings are refused before anything is written.
    hooked = _hooked_settings(survey.repo.root / CLAUDE_SETTINGS) if args.hooks else None
    is_new = not (specs_of(before, layout) or args.next)
    goal = args.goal or (_ask("What should be true when the work is finished?\n> ") if is_new else "")

    scaffold = Scaffold(survey, layout, force=args.force, next_round=args.next)
    scaffold.build(goal, checks, lanes)
    if hooked:
        (survey.repo.root / CLAUDE_SETTINGS).write_bytes(hooked)
        scaffold.remarks.append(f"added the hooks to {CLAUDE_SETTINGS}")
    for line in (*scaffold.remarks, *(f"wrote {path}" for path in scaffold.written)):
        say(line)
    _offer_never_rules(scaffold, before.settings.policy.never)
    site = survey.site()
    _describe(site)
    for text in missing:
        say(f"warning: {text}")

    specs = specs_of(site, layout)
    if not specs:
        raise LoopError(f"the files that were kept make no {layout.name} loop; move them, or add --force")
    say()
    if site.specs.keys() - specs.keys() and site.specs.keys() != before.specs.keys():
        say(f"The lanes are now {', '.join(site.specs)}.")
    _say_next(survey, site, [survey.lane(site, specs[name]) for name in dict.fromkeys(lanes or specs)], args.folder)
    return 0


def _missing(survey: Survey, site: Site, layout: Layout, lanes: Sequence[str], *, has_checks: bool) -> Iterator[str]:
    """Yield a message for each prerequisite that is not met."""
    repo = survey.repo
    if repo.git.version() < OLDEST_VERSION:
        yield f"git {'.'.join(map(str, OLDEST_VERSION))} or later is needed"
    if not repo.git.resolve("HEAD"):
        yield "the repository has no commit"
    runner = agent_from_variables(site.variables[layout.name])
    defaults = {**layout.defaults, **({"agent": runner} if runner else {})}
    for name in lanes or specs_of(site, layout) or [name_of_new_lane(site, layout)]:
        policy = site.policies.get(name) or site.settings.policy_of(name, defaults)
        for agent in filter(None, (policy.agent, policy.reviewer)):
            program = command_line(agent, skip_permissions=False)[0]
            if not find_program(program, repo, repo.root, policy.env.get("PATH")):
                yield f"the agent's program `{program}` was not found"
        if not (has_checks or (site.toolchain.checks if policy.checks is None else policy.checks)):
            yield "no check was detected or given"


def _say_next(survey: Survey, site: Site, lanes: Sequence[Lane], folder: Path) -> None:
    """Print what the operator still has to do, and the command that starts these workers."""
    unfilled = (lane.spec for lane in lanes if lane.files.task and lane.files.task.unfilled)
    if blank := [path for spec in unfilled for path in goal_files(LAYOUTS[spec.layout], survey.repo.root, spec.paths)]:
        say(f"Fill in the goal in {', '.join(blank)}. Or give it to `init --goal TEXT`.")
    flags = []
    if any(spec.layout != lanes[0].spec.layout for spec in site.specs.values()):
        flags += [word for lane in lanes for word in ("--lane", lane.name)]
    # An agent that works in place sees uncommitted files too.
    apart = [lane for lane in lanes if not lane.policy.in_place]
    if apart and (uncommitted_inputs(survey, site, apart) or uncommitted_init_files(survey.repo)):
        flags.append("--commit-task")
    elif not survey.repo.git.resolve("HEAD"):
        say("Make a first commit before you start.")
    if not all(lane.checks for lane in lanes):
        say("Without checks, every change waits for you to accept it. `init --check CMD` sets one.")
        flags.append("--allow-red")
    place = [] if folder == Path() else ["-C", str(folder)]
    say("Next: " + shlex.join(["loop-tui", *place, "run", *flags]))


def _hooked_settings(path: Path) -> bytes | None:
    """Return Claude Code's settings with our hooks added, or None if it has them already."""
    old = path.read_bytes() if path.exists() else None
    new = with_hooks(old)
    return None if new == old else new


def _offer_never_rules(scaffold: Scaffold, in_force: tuple[str, ...]) -> None:
    """Offer to enforce, through the `never` setting, the commands that the agent instructions forbid."""
    rules = [rule for rule in never_rules(scaffold.root) if rule not in in_force]
    if not rules:
        return
    name = SETTINGS_FILES[0]
    say()
    say(f"Your instructions to agents forbid {', '.join(f'`{rule}`' for rule in rules)}.")
    agreed = not in_force and _ask("Have loop-tui enforce that? [y/N] ").lower() in ("y", "yes")
    if agreed and add_setting(scaffold.files, "never", rules):
        say(f"added `never` to {name}")
    else:
        say(f"To enforce that, {'change `never` to' if in_force else f'add to {name}'}:")
        say(setting_line("never", [*in_force, *rules]))


def _ask(question: str) -> str:
    """Prompt for one line. Return "" if stdin is not a terminal or is closed."""
    try:
        return input(question).strip() if sys.stdin.isatty() else ""
    except EOFError:
        return ""


def _describe(site: Site) -> None:
    """Print the checks and the set-up commands that are in effect."""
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
