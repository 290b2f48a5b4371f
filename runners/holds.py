"""Finds reasons why work that has passed the checks and the gates must still wait for the operator."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from msgspec import structs

from lanes.facts import Checked
from lanes.files import FileCache, decode, read_bytes, write_bytes
from lanes.globs import matches
from lanes.model import Item
from lanes.text import counted, listed, one_line
from runners.duty import Duty
from runners.evidence import changes_in, deltas_in
from runners.instruments import why_instruments_hold
from runners.merge_queue import MergeQueue


def reasons_to_hold(queue: MergeQueue, run: str, work: Checked) -> Iterator[str]:
    """Yield each reason to hold the work for the operator's decision."""
    duty, account, known = queue.duty, queue.duty.account(), queue.duty.record.run(run)
    yield from queue.reasons_to_hold(work)
    if reason := why_instruments_hold(queue, work):
        yield reason
    if account.escalated:
        yield "checks pass; you asked to see the next candidate"
    changed = changes_in(queue, work) if known and known.plan_only else {}
    if beyond := [path for path in changed if not matches(path, duty.spec.paths.notes)]:
        yield f"it was to change only the plan, and changes {listed(beyond)}"
    if account.frozen and (growth := _scope_change(queue, work)):
        yield f"the scope is frozen, and it {growth}"
    if identity := {name: each for name, each in duty.lane.surfaces.items() if each.level == "identity"}:
        for delta in deltas_in(changes_in(queue, work), identity):
            yield f"it moves {delta.surface}, an identity-level surface: {delta.after_ref.rpartition('@')[0]}"
    if known and known.lease and (most := known.lease.max_diff_kib):
        diffs = (
            queue.git.attempt("diff-tree", "-p", "--binary", *each) for each in queue.stretches(work.old, work.new)
        )
        if (size := sum(len(diff.output) for diff in diffs) / 1024) > most:
            yield f"its diff of {size:,.1f} KiB is over its lease of {most:g} KiB"


def _scope_change(queue: MergeQueue, work: Checked) -> str:
    """Describe how the work adds items or changes the contract, or return "" if it does neither."""
    duty, task = queue.duty, queue.duty.spec.paths.task
    before = queue.git.file(queue.found() or work.old, task)
    after = read_bytes(duty.repo.root, task) if duty.lane.policy.in_place else queue.git.file(work.new, task)
    if after is None:
        return ""
    # git has no earlier version of a plan that it ignores.
    found = duty.lane.files.task.items if before is None and duty.lane.files.task else _items_in(duty, before or b"")
    known = set(map(_words, found))
    if added := [item for item in _items_in(duty, after) if _words(item) not in known]:
        return f"adds {counted(len(added), 'item')}: {one_line(added[0].text, 80)}"
    old, new = (duty.layout.contract_terms(decode(side)) for side in (before or after, after))
    return "" if old == new else "changes the contract"


def _items_in(duty: Duty, task: bytes) -> tuple[Item, ...]:
    """Parse the contents of a task file with the lane's layout, and return all its items."""
    paths = structs.replace(duty.spec.paths, scope=None)
    with tempfile.TemporaryDirectory() as folder:
        write_bytes(Path(folder, paths.task), task)
        found = duty.layout.read(Path(folder), paths, FileCache()).task
    return found.items if found else ()


def _words(item: Item) -> str:
    """Return what identifies an item: its id, or else its text with white space normalised."""
    return item.id or " ".join(item.text.split())
