"""Finds reasons why work that has passed the checks and the gates must still wait for the operator."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from msgspec import structs

from lanes.model.types import Item
from lanes.record.facts import CheckedCommit
from lanes.util.files import FileCache, decode, write_bytes
from lanes.util.globs import matches
from lanes.util.text import format_count, format_names, one_line
from runners.context.worker_context import WorkerContext
from runners.landing.queues.merge_queue import MergeQueue
from runners.landing.rewards.evidence import changed_file_pairs
from runners.landing.rewards.tool_changes import tool_change_hold_reason


def reasons_to_hold(queue: MergeQueue, run: str, work: CheckedCommit) -> Iterator[str]:
    """Yield each reason to hold the work for the operator's decision."""
    context, lane_history, recorded_run = queue.context, queue.context.lane_history(), queue.context.record.run(run)
    yield from queue.reasons_to_hold(work)
    if reason := tool_change_hold_reason(queue, work):
        yield reason
    if lane_history.escalated:
        yield "checks pass; you asked to review its next change"
    changed = changed_file_pairs(queue, work) if recorded_run and recorded_run.plan_only else {}
    if non_plan_paths := [path for path in changed if not matches(path, context.spec.paths.notes)]:
        yield f"it was to change only the plan, and changes {format_names(non_plan_paths)}"
    if lane_history.frozen and (scope_change := _describe_scope_change(queue, work)):
        yield f"the scope is frozen, and it {scope_change}"
    identity = {name: each for name, each in context.worker.surfaces.items() if each.level == "identity"}
    changed = changed_file_pairs(queue, work) if identity else {}
    for name, surface in identity.items():
        if path := next((path for path in changed if matches(path, surface.paths)), None):
            yield f"it moves {name}, an identity-level surface: {path}"
    if recorded_run and recorded_run.lease and (max_kib := recorded_run.lease.max_diff_kib):
        diffs = (
            queue.git.try_run("diff-tree", "-p", "--binary", *each) for each in queue.own_ranges(work.old, work.new)
        )
        if (size := sum(len(diff.output) for diff in diffs) / 1024) > max_kib:
            yield f"its diff of {size:,.1f} KiB is over this run's limit of {max_kib:g} KiB"


def _describe_scope_change(queue: MergeQueue, work: CheckedCommit) -> str | None:
    """Describe how the work adds items or changes the contract, or return None if it does neither."""
    context = queue.context
    before = queue.read_task_before(work.old)
    after = queue.read_task(work)
    if after is None:
        return None
    # git has no earlier version of a plan that it ignores.
    old_items = (
        context.worker.files.task.items
        if before is None and context.worker.files.task
        else _parse_items(context, before or b"")
    )
    old_keys = set(map(_item_key, old_items))
    if added := [item for item in _parse_items(context, after) if _item_key(item) not in old_keys]:
        return f"adds {format_count(len(added), 'item')}: {one_line(added[0].text, 80)}"
    old, new = (context.layout.contract_terms(decode(side)) for side in (before or after, after))
    return None if old == new else "changes the contract"


def _parse_items(context: WorkerContext, task: bytes) -> tuple[Item, ...]:
    """Parse the contents of a task file with the lane's layout, and return all its items."""
    paths = structs.replace(context.spec.paths, scope=None)
    with tempfile.TemporaryDirectory() as folder:
        write_bytes(Path(folder, paths.task), task)
        parsed = context.layout.read_lane_files(Path(folder), paths, FileCache()).task
    return parsed.items if parsed else ()


def _item_key(item: Item) -> str:
    """Return what identifies an item: its id, or else its text with white space normalised."""
    return item.id or " ".join(item.text.split())
