"""The `items` command: lists the items of the lanes that have `workers`."""

import time
from argparse import Namespace

from msgspec import to_builtins

from lanes.model.worker_names import lane_of
from lanes.util.errors import LoopError
from lanes.util.text import one_line
from lanes.views.wording import next_run_text
from lanes.views.work.change_text import joined
from lanes.views.work.items import ItemView
from runners.snapshot.items import item_views
from tui.cli.common import open_synced_reader, print_json, print_table, print_text


def items(args: Namespace) -> int:
    """Print the items in the plan's order, as a table or as JSON."""
    reader = open_synced_reader(args)
    repo_state = reader.read_repo()
    repo_state.raise_if_errors()
    lanes = [
        reader.read_named_worker(name) for name in dict.fromkeys(map(lane_of, repo_state.select_lanes(args.lanes)))
    ]
    if problem := next(
        (each.files.problem for each in lanes if each.spec.shares_checklist and each.files.problem), None
    ):
        raise LoopError(problem)
    found = [view for lane in lanes for view in item_views(lane, time.time())]
    if args.json:
        print_json(items=list(map(_as_json, found)))
    elif found:
        header = ["TITLE", "ITEM", "LANE", "STATE", "RUNS", "COST", "DETAILS"]
        running = {lane.name for lane in lanes if lane.is_working}
        rows = (_as_row(item, is_lane_running=lane_of(item.worker) in running) for item in found)
        print_table([header, *rows], right_aligned=(4, 5))
    else:
        print_text("No lane here has items of its own. A lane needs a plan and the `workers` setting for that.")
    return 0


def _as_row(item: ItemView, *, is_lane_running: bool) -> list[str]:
    names = one_line(item.title, 60), one_line(item.id, 24), lane_of(item.worker)
    pull, reason = item.pull_request, one_line(item.reason, 100) if item.shown_state == item.state else ""
    wait = next_run_text(item.until, time.time()) if is_lane_running and item.state == "waiting" else ""
    details = joined(pull.text if pull else "", item.figures, reason, wait, pull.url if pull and pull.is_open else "")
    return [*names, item.shown_state, str(item.runs or ""), item.cost_text, details]


def _as_json(item: ItemView) -> dict[str, object]:
    return {
        "id": item.id,
        "lane": lane_of(item.worker),
        "title": item.title,
        "state": item.state,
        "reason": item.reason or None,
        "depends": item.depends,
        "branch": item.branch,
        "runs": item.runs,
        "usd": item.cost.known_usd,
        "summary": item.summary or None,
        "change": to_builtins(item.change),
        "short_proof": item.short_proof or None,
        "pull_request": to_builtins(item.pull_request),
    }
