"""The `init` command: sets up a loop, or gives a lane its next task."""

import shlex
from argparse import Namespace
from collections.abc import Iterator, Sequence
from pathlib import Path

from lanes.formats.never_rules import read_never_rules
from lanes.layouts import LAYOUTS
from lanes.layouts.base import Layout
from lanes.reader.repo_reader import RepoReader
from lanes.reader.repo_state import RepoState
from lanes.repo.git import OLDEST_VERSION
from lanes.settings.schema import SETTINGS_FILES
from lanes.settings.values import suggestion
from lanes.state.planning import needs_first_plan
from lanes.state.worker import Worker
from lanes.util.errors import LoopError, UsageError
from lanes.util.files import write_bytes
from lanes.views.issues import closing_text
from runners.commands.briefs.placement import Places
from runners.commands.init.detection import uncommitted_init_files
from runners.commands.init.new_loop import (
    LoopInitializer,
    goal_files,
    is_private_loop,
    layout_for,
    layout_for_goal,
    name_of_new_lane,
    task_specs_of,
)
from runners.commands.init.settings import LaneChoices, add_setting, setting_line, settings_for
from runners.commands.init.starter import add_starter_files
from runners.commands.init.subproject import find_subproject, is_first_loop
from runners.commands.init.writer import InitWriter
from runners.commands.launch import uncommitted_inputs
from runners.execution.run_agent import agent_command_line, find_program
from runners.hooks.install import CLAUDE_SETTINGS, with_hooks
from tui.cli.common import open_reader, print_text
from tui.cli.deleted_base import ask_if_base_is_deleted
from tui.cli.questions import ask_text, confirm
from tui.cli.setup.init_brief import add_to_plan, default_workers, lane_to_add_to, lanes_for_task, read_brief
from tui.cli.setup.init_issues import with_approved_issues
from tui.cli.setup.personas import offer_personas, validate_personas


def init(args: Namespace) -> int:
    """Write the loop's files, then print what was written, any warnings, and the command to run next."""
    if args.layout is not None and args.layout not in LAYOUTS:
        raise UsageError(f"there is no layout `{args.layout}`; {suggestion(args.layout, LAYOUTS)}")
    validate_personas(args.personas or ())
    reader = open_reader(args)
    ask_if_base_is_deleted(reader)
    before = reader.read_repo()
    before.raise_if_errors()
    layout = LAYOUTS[args.layout] if args.layout else layout_for(before)
    lanes = [name.strip() for name in (args.lanes or "").split(",") if name.strip()]
    checks = args.checks or []
    if not all(text.strip() for text in (*checks, *([] if args.goal is None else [args.goal]))):
        raise UsageError("--goal and --check cannot be empty")
    subproject = find_subproject(reader.repo.root, args.folder)
    if subproject and (checks or is_first_loop(before)):
        checks = subproject.checks(checks)
    private = args.private or is_private_loop(reader.repo, before)
    brief, imported, workers = read_brief(args, reader, subproject), None, args.workers
    if brief:
        places = Places(reader, before)
        lane = lane_to_add_to(args, places, brief, lanes)
        brief = with_approved_issues(reader, brief, lane)
        if lane:
            if args.private and InitWriter(reader.repo).tracked(task := before.specs[lane].paths.task):
                raise LoopError(f"nothing was written: {task} is in git, so --private cannot add to its plan")
            return add_to_plan(reader, lane, brief, LaneChoices(workers, land=args.land or "", checks=tuple(checks)))
        layout, lanes = lanes_for_task(args, before, places, brief, lanes, private=private)
        imported = brief.first_import(reader.repo)
        settings = settings_for(before, layout, lanes[0] if lanes else name_of_new_lane(before, layout))
        workers = workers or default_workers(brief, layout, settings)
    elif args.goal and not (args.layout or lanes or args.force or args.next):
        layout = layout_for_goal(reader, before, args.goal)
    missing = list(dict.fromkeys(_missing_prerequisites(reader, before, layout, lanes, has_checks=bool(checks))))
    if missing and args.strict:
        raise LoopError(f"nothing was written: {'; '.join(missing)}")
    if args.hooks:  # so that invalid settings are refused before anything is written
        _settings_with_hooks(reader.repo.root / CLAUDE_SETTINGS)
        if args.private and InitWriter(reader.repo).tracked(CLAUDE_SETTINGS):
            raise UsageError(f"--hooks would change {CLAUDE_SETTINGS}, which is in git; leave out --hooks or --private")
    is_new = not (task_specs_of(before, layout) or args.next)
    goal = brief.goal if brief else args.goal
    goal = goal or (ask_text("What should be true when the work is finished?\n> ") if is_new else "")
    if is_new and not (checks or subproject) and (linters := _offered_checks(before)):
        question = f"This project configures {', '.join(f'`{line}`' for line in linters)}. Must that pass too? [y/N] "
        checks = [*before.toolchain.checks, *linters] if confirm(question) else []

    own_checks = tuple(checks) if brief and not is_first_loop(before) else ()  # the other lanes keep theirs
    initializer = LoopInitializer(
        reader,
        layout,
        force=args.force,
        next_round=args.next,
        private=private,
        beside=brief is not None,
        items=imported.items if imported else (),
        choices=LaneChoices(workers, land=args.land or "", checks=own_checks),
    )
    initializer.initialize(subproject.goal(goal) if subproject else goal, [] if own_checks else checks, lanes)
    if subproject:
        subproject.write_settings(initializer.files, before, checks)
    elif args.folder.resolve() != reader.repo.root:
        initializer.remarks.append("the loop's files are at the repository's root, and its checks run there")
    if goal and not (args.layout or args.lanes) and layout is not layout_for(before):
        found = ", ".join(dict.fromkeys(spec.paths.task for spec in before.specs.values()))
        initializer.remarks.append(f"kept {found}; your goal has a task of its own")
    if args.layout:
        add_starter_files(initializer.files, layout.starter_files(with_mcp=not args.no_mcp))
    has_hooked = False
    if args.hooks and (claude_settings := _settings_with_hooks(reader.repo.root / CLAUDE_SETTINGS)):
        reader.repo.exclude_paths([CLAUDE_SETTINGS] if private else [])
        write_bytes((reader.repo.root / CLAUDE_SETTINGS).resolve(), claude_settings)
        initializer.remarks.append(f"added the hooks to {CLAUDE_SETTINGS}")
        has_hooked = True
    for line in (*initializer.remarks, *(f"wrote {path}" for path in dict.fromkeys(initializer.written))):
        print_text(line)
    if not (initializer.written or has_hooked or args.personas):
        print_text("Nothing was changed: all of it is there already.")
    elif private:
        print_text("The loop's files are kept out of git, through .git/info/exclude.")
    if imported:
        print_text(f"The plan has {imported.summary}.")
    if brief and brief.label:
        settings = settings_for(reader.read_repo(), layout, lanes[0] if lanes else name_of_new_lane(before, layout))
        print_text(closing_text(opens_pull_requests=settings.opens_pull_requests))
    _offer_never_rules(initializer, before.settings.lane_defaults.never)
    repo_state = reader.read_repo()
    offer_personas(initializer.files, repo_state, layout, args.personas or (), suggest=is_new or bool(args.layout))
    _print_checks_and_setup(repo_state)
    for text in missing:
        print_text(f"warning: {text}")

    specs = task_specs_of(repo_state, layout)
    if not specs:
        raise LoopError(f"the files that were kept do not make a {layout.name} loop; move them, or add --force")
    print_text()
    if (
        repo_state.specs.keys() - set(lanes if brief and lanes else specs)
        and repo_state.specs.keys() != before.specs.keys()
    ):
        print_text(f"The lanes are now {', '.join(repo_state.specs)}.")
    _print_next_steps(
        reader,
        repo_state,
        [reader.read_worker(repo_state, specs[name]) for name in dict.fromkeys(lanes or specs)],
        args.folder,
    )
    return 0


def _missing_prerequisites(
    reader: RepoReader, repo_state: RepoState, layout: Layout, lanes: Sequence[str], *, has_checks: bool
) -> Iterator[str]:
    """Yield a message for each prerequisite that is not met."""
    repo = reader.repo
    if repo.git.version() < OLDEST_VERSION:
        yield f"git {'.'.join(map(str, OLDEST_VERSION))} or later is needed"
    if not repo.git.resolve("HEAD"):
        yield "the repository has no commit"
    for name in lanes or task_specs_of(repo_state, layout) or [name_of_new_lane(repo_state, layout)]:
        settings = settings_for(repo_state, layout, name)
        for agent in filter(None, (settings.agent, settings.reviewer)):
            program = agent_command_line(agent, skip_permissions=False)[0]
            if not find_program(program, repo, repo.root, settings.env.get("PATH")):
                yield f"the agent's program `{program}` was not found"
        if not (has_checks or (repo_state.toolchain.checks if settings.checks is None else settings.checks)):
            yield "no check was detected or given"


def _print_next_steps(reader: RepoReader, repo_state: RepoState, workers: Sequence[Worker], folder: Path) -> None:
    """Print what the operator still has to do, and the command that starts these workers."""
    unfilled = (worker.spec for worker in workers if worker.files.task and worker.files.task.unfilled)
    if blank := [path for spec in unfilled for path in goal_files(LAYOUTS[spec.layout], reader.repo.root, spec.paths)]:
        print_text(f"Fill in the goal in {', '.join(blank)}. Or give it to `init --goal TEXT`.")
    flags = []
    if any(
        not (spec.is_control_lane or name in [each.name for each in workers]) for name, spec in repo_state.specs.items()
    ):
        flags += [word for worker in workers for word in ("--lane", worker.name)]
    need_commit = [worker for worker in workers if worker.settings.workspace_kind.engine_commits]
    has_commit = reader.repo.git.resolve("HEAD") is not None
    need_commit = [worker for worker in need_commit if not reader.repo.is_private(worker.spec.paths.task)]
    if need_commit and (uncommitted_inputs(reader, repo_state, need_commit) or uncommitted_init_files(reader.repo)):
        if has_commit and not repo_state.settings.remote:  # other machines see only what is committed
            print_text("The loop's files may stay uncommitted. To keep them in git, add --commit-task.")
        else:
            flags.append("--commit-task")
    elif not has_commit:
        print_text("Make a first commit before you start.")
    if not all(worker.checks for worker in workers):
        print_text("Without checks, every change waits for you to accept it. `init --check CMD` sets one.")
        flags.append("--allow-red")
    folder_option = [] if folder == Path() else ["-C", str(folder)]
    if workers[0].settings.workers == 1:
        print_text("One agent works on it, an item at a time; `--workers N` has N work at once.")
    if planned := next(filter(needs_first_plan, workers), None):
        lane_option = ["--lane", planned.name] if len(repo_state.specs) > 1 else []
        command = shlex.join(["loop-tui", *folder_option, "plan", *lane_option])
        print_text(f"It needs a plan. `{command}` proposes one for you to approve, and so does the first start.")
    print_text("Next: " + shlex.join(["loop-tui", *folder_option, "run", *flags]))


def _settings_with_hooks(path: Path) -> bytes | None:
    """Return Claude Code's settings with our hooks added, or None if it has them already."""
    old = path.read_bytes() if path.exists() else None
    new = with_hooks(old)
    return None if new == old else new


def _offer_never_rules(initializer: LoopInitializer, current_rules: tuple[str, ...]) -> None:
    """Offer to enforce, through the `never` setting, the commands that the agent instructions forbid."""
    rules = [rule for rule in read_never_rules(initializer.root) if rule not in current_rules]
    if not rules:
        return
    name = initializer.files.settings_file
    print_text()
    print_text(f"Your instructions to agents forbid {', '.join(f'`{rule}`' for rule in rules)}.")
    agreed = not current_rules and confirm("Have loop-tui enforce that? [y/N] ")
    if agreed and add_setting(initializer.files, "never", rules):
        print_text(f"added `never` to {name}")
    else:
        print_text(f"To enforce that, {'change `never` to' if current_rules else f'add to {name}'}:")
        print_text(setting_line("never", [*current_rules, *rules]))


def _offered_checks(repo_state: RepoState) -> tuple[str, ...]:
    """Return the linters that the project configures, unless the operator has chosen the checks."""
    return repo_state.toolchain.offered_checks if repo_state.settings.lane_defaults.checks is None else ()


def _print_checks_and_setup(repo_state: RepoState) -> None:
    """Print the checks and the set-up commands that are in effect."""
    settings = repo_state.settings.lane_defaults
    print_text()
    for label, given, detected in (
        ("check ", settings.checks, repo_state.toolchain.checks),
        ("set-up", settings.setup, repo_state.toolchain.setup_for(settings.checks or ())),
    ):
        for line in (detected if given is None else given) or ["none"]:
            print_text(f"{label}  {line}" + ("  (detected)" if given is None and detected else ""))
    if repo_state.toolchain_problem:
        print_text(f"problem  {repo_state.toolchain_problem}")
    if linters := _offered_checks(repo_state):
        print_text(f"To have the project's linters pass too, add to {SETTINGS_FILES[0]}:")
        print_text(setting_line("checks", [*repo_state.toolchain.checks, *linters]))
