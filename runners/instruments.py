"""Guards changes to a lane's own tools, the paths in its `instruments` setting.

A lane may report on its tools freely. Changing one needs evidence, a rollback ref and the operator's approval.
"""

from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from lanes.facts import Checked, Entry, Noted, Retooled
from lanes.globs import matches
from lanes.run import IMPLEMENT, Run
from lanes.text import letters, listed
from runners.evidence import MOST_FILES, changes_in
from runners.looper_log import accepted_logs, log_id, logs_in
from runners.merge_queue import MergeQueue
from runners.rewards import appraise

PROTECTED = (
    "state_grammar",
    "master_only_acceptance",
    "evidence_traceability",
    "rollback_ability",
    "privacy_boundary",
    "resource_caps",
)

Logs = Sequence[tuple[Entry, Noted]]


class Unproven(Exception):
    """The work changes one of the lane's tools, but does not meet the requirements for that."""


def why_instruments_hold(queue: MergeQueue, work: Checked) -> str:
    """Return a reason to hold the work if it changes one of the lane's tools, else ""."""
    changed = _instruments_in(queue, work)
    return f"it changes an instrument: {listed(changed)}" if changed else ""


def clear_instruments(queue: MergeQueue, run: str, source: str) -> str:
    """Approve the tool changes in the work up to `source`, before the operator's `accept` lands it.

    Create the rollback ref, record the approval, and return text for the receipt, which is "" if no tool changes. Raise
    ToolChangeRefused if a requirement is not met.
    """
    duty, record = queue.duty, queue.duty.record
    if not duty.lane.policy.instruments:
        return ""
    before = queue.start()
    changed = _instruments_in(queue, Checked(queue.git("merge-base", before, source), source))
    if not changed:
        return ""
    runs, spent = record.runs(), accepted_logs(record)
    unspent = [(entry, note) for entry, note in logs_in(record) if entry.id not in spent]
    rejected = {each.id for each in runs if each.verdict in ("rejected", "undone")}
    missing: dict[str, list[str]] = {}
    grounds: dict[str, Entry] = {}
    for path in changed:
        logs = [(entry, note) for entry, note in unspent if _names(note, path, duty.lane.policy.instruments)]
        earlier = {"", *(each.id for each in _before_the_change(runs, duty.name, run, path))}
        evidence = {entry.id: entry for entry, note in logs if note.evidence and note.run in earlier}
        grounds |= evidence
        faults = [] if evidence else ["a looper log with evidence, from a run before the one that changed it"]
        for fault in (*faults, *_pareto_faults([log for log in logs if log[1].run not in rejected])):
            missing.setdefault(fault, []).append(path)
    lacks = [f"{fault} ({listed(paths)})" for fault, paths in missing.items()]

    # Held work gets no ROI, so if this is the lane's first work, only a note from the operator can stand in for one.
    is_vouched_for = any(entry.id in grounds and not note.run for entry, note in unspent)
    if not (duty.account().appraisal or is_vouched_for):
        lacks.append("a recorded ROI, which the lane gets with its first run that counts")
    if lacks:
        cure = f"--lane {duty.spec.lane} --instrument PATH --evidence REF --improves WHAT --measured-by HOW"
        raise Unproven(
            f"a change to an instrument lacks: {'; '.join(lacks)}. "
            f"Reject it, or vouch for it with `loop-tui note {cure} TEXT`"
        )
    rollback = f"refs/loop/rollback/{duty.spec.lane}/{before[:12]}"
    if (made := queue.git.attempt("update-ref", rollback, before)).status:
        raise Unproven(f"a change to an instrument lacks a rollback ref: {made.errors}")
    if duty.account().appraisal is None:
        appraise(duty, run)
    duty.add(Retooled(run, tuple(changed), tuple(grounds), rollback))
    appraisal = duty.account().appraisal
    assert appraisal
    logs_used = listed([log_id(entry) for entry in grounds.values()])
    return f"it changes {listed(changed)} on {logs_used}, at an ROI of {appraisal.roi:g}; roll back to {rollback}"


def _instruments_in(queue: MergeQueue, work: Checked) -> list[str]:
    globs = queue.duty.lane.policy.instruments
    return [path for path in changes_in(queue, work) if any(_covers(glob, path) for glob in globs)] if globs else []


def _covers(glob: str, path: str) -> bool:
    return matches(path, (glob, f"{glob.rstrip('/')}/**"))


def _names(note: Noted, path: str, globs: Sequence[str]) -> bool:
    """Return whether the note names the tool at `path`: by path, folder, file name, or a glob from `instruments`."""
    name, file = note.instrument.rstrip("/"), PurePosixPath(path)
    is_glob = note.instrument in globs and _covers(note.instrument, path)
    return bool(name) and (is_glob or name in (path, file.name, file.stem) or path.startswith(f"{name}/"))


def _before_the_change(runs: Sequence[Run], worker: str, last: str, path: str) -> Sequence[Run]:
    """Return the runs before the one that changed `path`.

    The unlanded work may come from several runs, ending with `last`. The first of them that touched the path counts.
    """
    end = next((index for index, run in enumerate(runs) if run.id == last), len(runs))
    for index in reversed(range(end)):
        run = runs[index]
        if run.lane != worker or run.role != IMPLEMENT or run.verdict in ("rejected", "unchanged", "undone"):
            continue
        if run.verdict == "accepted":
            break
        files = run.rewarded.evidence.files if run.rewarded else ()
        if path in files or not 0 < len(files) < MOST_FILES:  # or it is not known what it touched
            end = index
    return runs[:end]


def _pareto_faults(logs: Logs) -> Iterator[str]:
    """Yield each requirement of the Pareto gate that the notes do not meet.

    A note from the operator replaces all earlier notes about the change.
    """
    notes = [note for _, note in logs if note.improves or note.worsens or note.measured_by]
    notes = notes[max((index for index, note in enumerate(notes) if not note.run), default=0) :]
    if not any(note.improves for note in notes):
        yield "for the Pareto gate, an objective that it improves"
    if not any(note.measured_by for note in notes):
        yield "for the Pareto gate, how that is measured"
    worsened = [letters(objective) for note in notes for objective in note.worsens]
    if harmed := [name for name in PROTECTED if any(letters(name) in each for each in worsened)]:
        yield f"a pass of the Pareto gate, as it worsens {', '.join(harmed)}"
