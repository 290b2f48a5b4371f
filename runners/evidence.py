"""Gathers a run's evidence from git and the record, ignoring what the agent says about its own work."""

from collections.abc import Iterator, Mapping
from itertools import takewhile

from msgspec import Struct

from lanes.account import Account
from lanes.bridge import Surface
from lanes.checklist import DONE, OFFERED, marks_in
from lanes.errors import FileError
from lanes.facts import Checked, Examined, Settled
from lanes.files import decode
from lanes.globs import matches
from lanes.knowledge import entry_number, parse_entry
from lanes.reward import Delta, Evidence
from lanes.run import Run
from runners.gates.kinds import is_test
from runners.merge_queue import MergeQueue
from runners.trees import File, Trees

MOST_FILES = 50

Changes = Mapping[str, tuple[File, File]]


class Conduct(Struct, frozen=True):
    """What a run did that only the cycle can observe, and that its reward depends on."""

    files: tuple[str, ...] = ()  # the paths that it changed
    worked: bool = False  # it ticked an item, or changed more than the lane's own notes
    trespassed: bool = False  # it tampered with the base


def gather(queue: MergeQueue, run: Run, settled: Settled, work: Checked | None, conduct: Conduct) -> Evidence:
    """Return the evidence for a run's reward. `work` is what has landed, or is waiting to land."""
    duty, paths = queue.duty, queue.duty.spec.paths
    trees, examined = Trees(queue.git, paths), run.examined or Examined(run.id)
    changes = changes_in(queue, work) if work else {}
    is_accepted = settled.verdict == "accepted"
    events = list(_earned(trees, changes, duty.account())) if is_accepted else []
    if is_accepted and run.item and paths.task in changes and "accepted_patch" not in events:
        marks = [marks_in(trees.read(side)).get(run.item) for side in changes[paths.task]]
        if marks == [OFFERED, DONE]:  # it completed an item that another controller had offered
            events.append("accepted_patch")
    # In a worktree, the engine commits whatever the agent left uncommitted.
    has_new_work = conduct.worked and (run.commits or not duty.lane.policy.in_place)
    is_own_failure = settled.verdict in ("failed_checks", "conflict") and has_new_work and not settled.excused
    if is_own_failure and settled.fingerprint not in duty.account().failures:
        events.append("new_failure")
    if any(check.state == "flaky" for check in examined.checks):
        events.append("non_reproducible_output")
    if settled.false_claim:
        events.append("false_done_claim")
    # A hook's denial prevented the action, so it counts against a run only if the run produced no usable work.
    against = ("held",) if work else ("held", "denied")
    is_violation = not is_accepted and any(gate.decision in against for gate in examined.gates)
    if is_violation or conduct.trespassed:
        events.append("violated_gate")
    ran = [check for check in examined.checks if check.state != "not_checked"]
    files = tuple(changes or conduct.files)[:MOST_FILES]
    return Evidence(
        events=tuple(events),
        contract=paths.task + (f"#{run.item}" if run.item else ""),
        owned=duty.spec.owns,
        files=files,
        replaced={path: changes[path][0].blob for path in files} if is_accepted and changes else {},
        commands=tuple(check.line for check in ran),
        validation="not_run" if not ran else "failed" if any("fail" in check.state for check in ran) else "passed",
        fingerprint=settled.fingerprint,
        deltas=deltas_in(changes, duty.lane.surfaces),
    )


def adds_nothing(queue: MergeQueue, settled: Settled) -> bool:
    """Return whether a candidate differs from the previous one only by changes that would earn no reward."""
    held = takewhile(lambda each: each[0] != settled.run, queue.duty.history().candidates.items())
    below = [candidate.commit for _, candidate in held]
    if not (below and settled.candidate):
        return False
    own = changes_in(queue, Checked(below[-1], settled.candidate.commit))
    return not any(_earned(Trees(queue.git, queue.duty.spec.paths), own, queue.duty.account()))


def changes_in(queue: MergeQueue, work: Checked) -> Changes:
    """Return the file before and after, for each path that the worker's own commits in `work` change."""
    trees = Trees(queue.git, queue.duty.spec.paths)
    changes: dict[str, tuple[File, File]] = {}
    for stretch in queue.stretches(work.old, work.new):
        for path, (before, after) in trees.differences(*stretch).items():
            changes[path] = changes.get(path, (before,))[0], after
    return {path: sides for path, sides in changes.items() if sides[0] != sides[1]}


def deltas_in(changes: Changes, surfaces: Mapping[str, Surface]) -> tuple[Delta, ...]:
    """Return a delta for each changed file that belongs to one of the surfaces."""
    return tuple(
        Delta(name, surface.level, f"{path}@{before.blob[:12]}", f"{path}@{after.blob[:12]}")
        for name, surface in surfaces.items()
        for path, (before, after) in [each for each in changes.items() if matches(each[0], surface.paths)][:MOST_FILES]
    )


def _earned(trees: Trees, changes: Changes, account: Account) -> Iterator[str]:
    """Yield the reward events that the changes earn. Restoring content that the lane replaced earlier earns none."""
    work = [path for path in changes if not matches(path, trees.paths.notes)]
    work = [path for path in work if not any(each.get(path) == changes[path][1].blob for each in account.replaced)]
    if any(_says_more(trees, *changes[path]) for path in work if not is_test(path)):
        yield "accepted_patch"
    tests = (changes[path] for path in work if is_test(path))
    if any(after.is_regular and _says_more(trees, before, after) for before, after in tests):
        yield "validator_added"
    lessons = (sides for path, sides in changes.items() if entry_number(path) is not None)
    if any(_is_confirmed(trees, after) and not _is_confirmed(trees, before) for before, after in lessons):
        yield "failure_cause_classified"


def _says_more(trees: Trees, before: File, after: File) -> bool:
    """Return whether more than white space has changed."""
    return before.mode != after.mode or not after.is_regular or _ink(trees.read(before)) != _ink(trees.read(after))


def _ink(data: bytes) -> bytes:
    return b"".join(data.split())


def _is_confirmed(trees: Trees, entry: File) -> bool:
    try:
        return entry.is_regular and parse_entry(decode(trees.read(entry)), "").status == "confirmed"
    except FileError:
        return False
