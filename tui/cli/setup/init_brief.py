"""The part of `init` that takes a brief: reads `--from`, chooses the lane, and adds to an unfinished plan."""

import sys
from argparse import Namespace
from pathlib import Path

from lanes.layouts import DEFAULT_LAYOUT, LAYOUTS
from lanes.layouts.base import Layout
from lanes.reader.repo_reader import RepoReader
from lanes.reader.repo_state import RepoState
from lanes.settings.schema import EffectiveSettings
from lanes.util.errors import LoopError, UsageError
from lanes.util.text import format_names
from runners.commands.briefs.adding import PlanAddition
from runners.commands.briefs.placement import Places
from runners.commands.briefs.reading import (
    Brief,
    brief_from_issues,
    brief_from_path,
    brief_from_stream,
    brief_from_text,
)
from runners.commands.init.new_loop import layout_for
from runners.commands.init.settings import LaneChoices
from runners.commands.init.subproject import Subproject
from runners.commands.issues import fetch_issues, label_in
from runners.commands.plan_edits import plan_lock
from tui.cli.common import print_text
from tui.cli.sending import send_and_report


def read_brief(args: Namespace, reader: RepoReader, subproject: Subproject | None) -> Brief | None:
    """Return the brief of `--from`, or the goal if `--beside` or `--after` places it. Otherwise return None."""
    if args.source is None and not (args.beside or args.after):
        return None
    if args.next:
        raise UsageError("--next takes its steps from the finished task; leave out --from, --beside and --after")
    if args.source is None and args.goal is None:
        raise UsageError("say what to begin or to add, with --goal or --from")
    if args.source is None:
        brief = brief_from_text(args.goal)
    else:
        brief = _read_source(args.source, reader, args.folder)
        brief = brief._replace(goal=f"{args.goal.strip()}\n\n{brief.goal}") if args.goal else brief
    return brief._replace(goal=subproject.goal(brief.goal)) if subproject else brief


def _read_source(source: str, reader: RepoReader, folder: Path) -> Brief:
    if not source:
        raise UsageError("--from needs a path, issues:LABEL, or - for standard input")
    if label := label_in(source):
        return brief_from_issues(label, fetch_issues(reader, label))
    if source == "-":
        if sys.stdin.isatty():
            print_text("Paste the brief, then press Ctrl+D on an empty line.")
        return brief_from_stream(sys.stdin.buffer, "standard input")
    path = Path(source) if Path(source).exists() and not (folder / source).exists() else folder / source
    if path.is_fifo():  # such as `<(gh issue view 7)`
        with path.open("rb") as stream:
            return brief_from_stream(stream, source)
    return brief_from_path(reader.repo.root, path)


def lane_to_add_to(args: Namespace, places: Places, brief: Brief, lanes: list[str]) -> str | None:
    """Return the unfinished lane into whose plan the brief goes, or None if it begins a task."""
    unfinished, holder = [lane.name for lane in places.unfinished], places.lane_that_has(brief)
    if len(lanes) > 1:
        raise UsageError("a brief goes to one lane, where --workers N lets several agents share it")
    if args.force:
        return None
    if holder and lanes not in ([], [holder.name]):
        raise LoopError(f"nothing was written: lane {holder.name} has this brief already")
    if lanes and lanes[0] in unfinished and args.beside:
        raise UsageError(f"there is a lane {lanes[0]} already; name another, or leave out --lanes")
    if holder or (lanes and lanes[0] in unfinished):
        return holder.name if holder else lanes[0]
    if args.after and not lanes and len(unfinished) > 1:
        raise UsageError(f"say after which lane, with --lanes: {format_names(unfinished)}")
    if args.after and lanes and lanes[0] not in [lane.name for lane in places.finished]:
        raise UsageError(f"there is no lane {lanes[0]} to add to")
    return unfinished[0] if args.after and unfinished and not lanes else None


def lanes_for_task(
    args: Namespace, repo_state: RepoState, places: Places, brief: Brief, lanes: list[str], *, private: bool
) -> tuple[Layout, list[str]]:
    """Return the layout and the lanes in which the brief begins a task, as `LoopInitializer` takes them."""
    layout = LAYOUTS[args.layout] if args.layout else layout_for(repo_state, lanes) if lanes or args.force else None
    if args.force and not lanes and len(repo_state.specs) > 1:
        raise UsageError(f"say which lane's task to replace, with --lanes: {format_names(list(repo_state.specs))}")
    if layout and (lanes or args.force):
        return layout, lanes
    if layout and layout is not DEFAULT_LAYOUT:
        if busy := next((lane.name for lane in places.unfinished if lane.spec.layout == layout.name), None):
            raise LoopError(f"nothing was written: lane {busy} is not finished; add --after, or leave out --layout")
        return layout, lanes
    free = None if args.beside else places.free_lane(private=private)
    return DEFAULT_LAYOUT, [free.name] if free else places.new_lanes(brief, private=private)


def default_workers(brief: Brief, layout: Layout, settings: EffectiveSettings) -> int | None:
    """Return the number of agents where the operator names none: one, if the brief is to be a plan of items."""
    has_plan = brief.backlog or (layout is DEFAULT_LAYOUT and not brief.is_plain_goal)
    return settings.workers or (1 if has_plan and settings.workspace_kind.allows_workers else None)


def add_to_plan(reader: RepoReader, lane: str, brief: Brief, choices: LaneChoices) -> int:
    """Add the brief to the lane's plan, print what became of it, and return the exit code."""
    with plan_lock(reader.repo):
        addition = PlanAddition(reader, lane, brief, choices)
        signal = addition.store()
        print_text(f"{lane}: {addition.summary}")
        for path in addition.settings:
            print_text(f"wrote {path}")
        if signal is None:
            if not addition.settings:
                print_text("Nothing was changed.")
            return 0
        is_at_work = any(each.open_runs for each in reader.read_named_worker(lane).worker_histories)
        wait = signal.name == "edit_task" and not is_at_work
        status = send_and_report(reader, [lane], signal, wait=wait, as_json=False)
    if not status and not reader.read_named_worker(lane).is_working:
        print_text(f"Next: loop-tui {'run' if signal.name == 'edit_task' else 'plan'} --lane {lane}")
    return status
