"""Tracks a worker's item in a shared checklist: the worker offers it as finished, and only a landing ticks it."""

from lanes.checklist import DONE, OFFERED, marks_in
from lanes.facts import Offered
from lanes.files import read_bytes
from lanes.globs import matches
from runners.duty import Duty
from runners.workplace import Workplace


def take_offer(duty: Duty, workspace: Workplace, run: str) -> None:
    """Record that the worker offers its item as finished, if the agent marked it so in the task file.

    The mark itself is bookkeeping, which the next rebase drops.
    """
    item = duty.history().item
    if not (duty.spec.shares_checklist and item):
        return
    mark = marks_in(read_bytes(workspace.path, duty.spec.paths.task) or b"").get(item)
    if mark in (OFFERED, DONE):
        duty.add(Offered(run, item))
    if mark == DONE:
        duty.note(run, "retry", f"it marked {item} as accepted itself; that is taken as an offer")


def item_to_tick(duty: Duty, onto: str, source: str) -> str:
    """Return the id of the item that landing `source` should tick, or "" if there is none.

    The item must have been offered, there must be work beyond the notes, and its dependencies must be done. The commit
    with the tick must then still pass the checks and the gates.
    """
    history, git, paths = duty.history(), duty.repo.git, duty.spec.paths
    item = next((each for each in duty.lane.checklist if each.id == history.item), None)
    if item is None or not history.item_offered:
        return ""
    marks = marks_in(git.file(onto, paths.task) or b"")
    changed = git.changed_paths(git("merge-base", onto, source), source)
    has_work = any(path != paths.task and not matches(path, paths.notes) for path in changed)
    has_work |= marks.get(item.id) == OFFERED  # another controller's offer, whose work is on the base already
    return item.id if has_work and all(marks.get(needed) == DONE for needed in item.needs) else ""
