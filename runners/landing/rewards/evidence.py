"""Gathers a run's evidence from git and the record, ignoring what the agent says about its own work."""

from collections.abc import Iterator, Mapping
from itertools import takewhile

from msgspec import Struct

from lanes.formats.plans.checklist import DONE, OFFERED
from lanes.knowledge.read import number_from_path, parse_lesson
from lanes.model.spending.metrics import Surface
from lanes.model.spending.reward import RewardEvidence, SurfaceDelta
from lanes.record.facts import CheckedCommit, EvidenceRecorded, RunSettled
from lanes.record.histories.lane import LaneHistory
from lanes.record.run import Run
from lanes.util.errors import FileError
from lanes.util.files import decode
from lanes.util.globs import matches
from runners.gates.file_kinds import is_test
from runners.git.trees import TreeEditor, TreeEntry
from runners.landing.queues.merge_queue import MergeQueue
from runners.workspace.factory import workspace_class

MAX_EVIDENCE_FILES = 50
_RED = ("failed", "fails_on_base")

FilePairs = Mapping[str, tuple[TreeEntry, TreeEntry]]


class RunEffects(Struct, frozen=True):
    """What a run did that only the cycle can observe, and that its reward depends on."""

    files: tuple[str, ...] = ()  # the paths that it changed
    did_work: bool = False  # it ticked an item, or changed more than the lane's own notes
    tampered: bool = False  # it tampered with the base


def gather_evidence(
    queue: MergeQueue, run: Run, settled: RunSettled, work: CheckedCommit | None, effects: RunEffects
) -> RewardEvidence:
    """Return the evidence for a run's reward. `work` is what has landed, or is waiting to land."""
    context, paths = queue.context, queue.context.spec.paths
    trees, recorded = TreeEditor(queue.git, paths), run.evidence or EvidenceRecorded(run.id)
    changes = changed_file_pairs(queue, work) if work else {}
    is_accepted = settled.verdict == "accepted"
    events = list(_reward_events(trees, changes, context.lane_history())) if is_accepted else []
    if is_accepted and run.item and paths.task in changes and "accepted_patch" not in events:
        marks = [context.layout.item_marks(trees.read(side)).get(run.item) for side in changes[paths.task]]
        if marks == [OFFERED, DONE]:  # it completed an item that another controller had offered
            events.append("accepted_patch")
    has_new_work = effects.did_work and workspace_class(context.worker.settings).is_work_submitted(run.commits)
    is_own_failure = settled.verdict in ("failed_checks", "conflict") and has_new_work
    is_own_failure = is_own_failure and not (settled.excused or settled.weakened_tests)
    if is_own_failure and settled.fingerprint not in context.lane_history().failure_fingerprints:
        events.append("new_failure")
    if recorded.flaky_checks:
        events.append("non_reproducible_output")
    if settled.false_claim:
        events.append("false_done_claim")
    # A hook's denial prevented the action, so it counts against a run only if the run produced no usable work.
    violations = ("held",) if work else ("held", "denied")
    is_violation = not is_accepted and any(gate.decision in violations for gate in recorded.gates)
    if is_violation or effects.tampered:
        events.append("violated_gate")
    ran = [check for check in recorded.checks if check.state != "not_checked"]
    files = tuple(changes or effects.files)[:MAX_EVIDENCE_FILES]
    return RewardEvidence(
        events=tuple(events),
        contract=paths.task + (f"#{run.item}" if run.item else ""),
        owned=context.spec.owns,
        files=files,
        replaced={path: changes[path][0].blob for path in files} if is_accepted and changes else {},
        commands=tuple(check.line for check in ran),
        validation="not_run" if not ran else "failed" if any(check.state in _RED for check in ran) else "passed",
        fingerprint=settled.fingerprint,
        deltas=surface_deltas(changes, context.worker.surfaces),
    )


def adds_nothing(queue: MergeQueue, settled: RunSettled) -> bool:
    """Return whether a candidate differs from the previous one only by changes that would earn no reward."""
    held = takewhile(lambda each: each[0] != settled.run, queue.context.history().candidates.items())
    earlier_commits = [candidate.commit for _, candidate in held]
    if not (earlier_commits and settled.candidate):
        return False
    own = changed_file_pairs(queue, CheckedCommit(earlier_commits[-1], settled.candidate.commit))
    return not any(_reward_events(TreeEditor(queue.git, queue.context.spec.paths), own, queue.context.lane_history()))


def changed_file_pairs(queue: MergeQueue, work: CheckedCommit) -> FilePairs:
    """Return the file before and after, for each path that the worker's own commits in `work` change."""
    trees = TreeEditor(queue.git, queue.context.spec.paths)
    changes: dict[str, tuple[TreeEntry, TreeEntry]] = {}
    for commit_range in queue.own_ranges(work.old, work.new):
        for path, (before, after) in trees.differences(*commit_range).items():
            changes[path] = changes.get(path, (before,))[0], after
    return {path: sides for path, sides in changes.items() if sides[0] != sides[1]}


def surface_deltas(changes: FilePairs, surfaces: Mapping[str, Surface]) -> tuple[SurfaceDelta, ...]:
    """Return a delta for each changed file that belongs to one of the surfaces."""
    return tuple(
        SurfaceDelta(name, surface.level, f"{path}@{before.blob[:12]}", f"{path}@{after.blob[:12]}")
        for name, surface in surfaces.items()
        for path, (before, after) in [each for each in changes.items() if matches(each[0], surface.paths)][
            :MAX_EVIDENCE_FILES
        ]
    )


def _reward_events(trees: TreeEditor, changes: FilePairs, lane_history: LaneHistory) -> Iterator[str]:
    """Yield the reward events that the changes earn. Restoring content that the lane replaced earlier earns none."""
    work = [path for path in changes if not matches(path, trees.paths.notes)]
    work = [
        path
        for path in work
        if not any(each.get(path) == changes[path][1].blob for each in lane_history.replaced_blobs)
    ]
    if any(_differs_beyond_whitespace(trees, *changes[path]) for path in work if not is_test(path)):
        yield "accepted_patch"
    tests = (changes[path] for path in work if is_test(path))
    if any(after.is_regular and _differs_beyond_whitespace(trees, before, after) for before, after in tests):
        yield "validator_added"
    lessons = (sides for path, sides in changes.items() if number_from_path(path) is not None)
    if any(_is_confirmed_lesson(trees, after) and not _is_confirmed_lesson(trees, before) for before, after in lessons):
        yield "failure_cause_classified"


def _differs_beyond_whitespace(trees: TreeEditor, before: TreeEntry, after: TreeEntry) -> bool:
    """Return whether more than white space has changed."""
    return (
        before.mode != after.mode
        or not after.is_regular
        or _without_whitespace(trees.read(before)) != _without_whitespace(trees.read(after))
    )


def _without_whitespace(data: bytes) -> bytes:
    return b"".join(data.split())


def _is_confirmed_lesson(trees: TreeEditor, file: TreeEntry) -> bool:
    try:
        return file.is_regular and parse_lesson(decode(trees.read(file)), "").status == "confirmed"
    except FileError:
        return False
