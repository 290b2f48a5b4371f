"""Turns the rows that an agent has added to the task file into a proposal. They never enter the plan by themselves."""

from collections.abc import Sequence
from contextlib import suppress

from msgspec import structs

from lanes.model.planning.new_item import NewItem
from lanes.model.planning.plan_changes import PlanChanges
from lanes.model.types import Item
from lanes.state.planning import waiting_proposals
from lanes.util.errors import FileError
from lanes.util.files import decode, read_bytes
from lanes.util.text import alnum_key, clip, format_count
from runners.context.worker_context import WorkerContext
from runners.planning.answer import InvalidPlan
from runners.planning.current_plan import MAX_CHECK_CHARS, MAX_DETAILS_CHARS, MAX_PROPOSED, MAX_TITLE_CHARS, CurrentPlan
from runners.planning.proposals import new_proposal
from runners.planning.rows import read_written_row
from runners.settlement.base import Settlement
from runners.workspace.done_claims import withdraw_claim

MAX_FOLLOW_UPS = 10  # from one run of an item


def propose_added_items(settlement: Settlement, run: str, before: bytes) -> bool:
    """Propose the open items that the run added, and return whether there were any new ones.

    `before` is the task file as the agent found it. A last run's edits of that file can land, so its rows are taken
    out again, with any claim to be done.
    """
    context, workspace = settlement.context, settlement.workspace
    worker, item, path = context.worker, context.history().item, context.spec.paths.task
    after = read_bytes(workspace.path, path)
    is_last_run = not (context.spec.is_item or item or worker.settings.triggers)
    if not (worker.checklist and after and (item or is_last_run)):
        return False
    planned = {(each.id, each.title) for each in worker.checklist}
    if is_last_run and any((each.id, each.title) not in planned for each in _rows(context, before)):
        before = workspace.file_before_work(settlement.base.tip(), path) or before  # a lost run left its rows there
    earlier = _rows(context, before)
    rows = _rows(context, after) if after != before else []
    if not (added := _added_rows(rows, earlier)):
        return False
    with context.record.transaction():
        changes = _propose(context, [each for each in added if not (each.done or each.candidate)], item)
    if changes:
        count = format_count(len(changes), "item")
        settlement.recorder.note(run, "note", f"it suggested {count}; only your approval adds to the plan")
        settlement.recorder.wake_other_workers()
    if is_last_run:
        workspace.save_work()
        with workspace.edit_files("Take the suggested items out of the plan") as editor:
            editor.write_bytes(path, before)
        if changes:
            withdraw_claim(workspace, settlement.base.tip())
    return bool(changes)


def _rows(context: WorkerContext, task: bytes) -> Sequence[Item]:
    """Return the file's items, even if an agent has repeated an id or named an unknown one."""
    with suppress(FileError):
        return context.layout.parse_items(decode(task), "")
    with suppress(FileError):
        return list(context.layout.all_rows(task))
    return ()


def _added_rows(rows: Sequence[Item], earlier: Sequence[Item]) -> list[Item]:
    """Return the rows that are new. One with a known id is new only if that item's own row is still there."""
    known, present = {each.id: each.title for each in earlier}, {(each.id, each.title) for each in rows}
    titles = {*known.values()}
    return [
        each
        for each in rows
        if (each.id not in known and not (each.title in titles and len(rows) <= len(earlier)))
        or (each.id in known and each.title != known[each.id] and (each.id, known[each.id]) in present)
    ]


def _propose(context: WorkerContext, rows: Sequence[Item], item: str) -> PlanChanges:
    """Record a proposal of the rows that are in neither the plan nor another proposal, and were not declined."""
    lane = context.reader.read_named_worker(context.spec.lane)
    base_text = context.repo.git.read_file(f"refs/heads/{context.repo_state.base}", lane.spec.paths.task)
    is_in_checkout = context.repo_state.on_base or lane.settings.opens_pull_requests  # whose ticks are in no commit
    text = read_bytes(context.repo.root, lane.spec.paths.task) if is_in_checkout or not base_text else base_text
    if lane.lane_history.frozen or lane.files.problem or not text:
        return PlanChanges()
    plan = CurrentPlan(lane, text, context.clock.now())
    proposed = (each.title for proposal in waiting_proposals(lane) for each in proposal.fact.changes.added)
    titles = (*(each.title for each in plan.items.values() if item or not each.done), *proposed)
    known = {alnum_key(each) for each in (*titles, *lane.lane_history.planning.declined)}
    fresh = {key: each for each in map(read_written_row, rows) if (key := alnum_key(each.title)) not in known}
    new_ids: dict[str, str] = {}  # of the rows so far, by the id that the agent gave
    free_ids, added = plan.free_ids(), list[NewItem]()
    for given in list(fresh.values())[: MAX_FOLLOW_UPS if item else MAX_PROPOSED]:
        needed = (new_ids.get(each, each) for each in (item, *given.depends) if each in new_ids or each in plan.items)
        suggestion = _within_limits(structs.replace(given, id=next(free_ids), depends=tuple(dict.fromkeys(needed))))
        with suppress(InvalidPlan):
            added = list(plan.changes_for([*added, suggestion], ()).added)
            if given.id and given.id not in plan.items:
                new_ids[given.id] = suggestion.id
    if changes := PlanChanges(tuple(added)):
        context.record.add(lane.name, new_proposal(lane, "item" if item else "last_run", changes, item=item))
    return changes


def _within_limits(item: NewItem) -> NewItem:
    """Return the item cut to size. Unlike the planner, its author cannot be asked again."""
    details = f"{item.title}\n{item.details}" if len(item.title) > MAX_TITLE_CHARS else item.details
    check = item.check if len(item.check) <= MAX_CHECK_CHARS else ""
    title = clip(item.title, MAX_TITLE_CHARS)
    return structs.replace(item, title=title, details=clip(details, MAX_DETAILS_CHARS), check=check)
