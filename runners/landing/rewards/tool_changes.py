"""Guards changes to a lane's own tools, the paths in its `instruments` setting.

A lane may report on its tools freely. Changing one needs evidence, a rollback ref and the operator's approval.
"""

from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from lanes.record.facts import CheckedCommit, NoteLogged, StoredFact, ToolChangeApproved
from lanes.record.run import IMPLEMENT, Run
from lanes.util.globs import matches
from lanes.util.text import alnum_key, format_names
from runners.landing.queues.merge_queue import MergeQueue
from runners.landing.rewards.evidence import MAX_EVIDENCE_FILES, changed_file_pairs
from runners.landing.rewards.recording import record_roi
from runners.logs.notes import accepted_note_ids, logged_notes, note_id

PROTECTED_OBJECTIVES = (
    "state_grammar",
    "master_only_acceptance",
    "evidence_traceability",
    "rollback_ability",
    "privacy_boundary",
    "resource_caps",
)

StoredNotes = Sequence[tuple[StoredFact, NoteLogged]]


class ToolChangeRefused(Exception):
    """The work changes one of the lane's tools, but does not meet the requirements for that."""


def tool_change_hold_reason(queue: MergeQueue, work: CheckedCommit) -> str | None:
    """Return a reason to hold the work if it changes one of the lane's tools, else None."""
    changed = _changed_tools(queue, work)
    return f"it changes an instrument: {format_names(changed)}" if changed else None


def approve_tool_changes(queue: MergeQueue, run: str, source: str) -> str | None:
    """Approve the tool changes in the work up to `source`, before the operator's `accept` lands it.

    Create the rollback ref, record the approval, and return text for the receipt, or None if no tool changes.
    Raise ToolChangeRefused if a requirement is not met.
    """
    context, record = queue.context, queue.context.record
    if not context.worker.settings.instruments:
        return None
    before = queue.starting_commit()
    changed = _changed_tools(queue, CheckedCommit(queue.git("merge-base", before, source), source))
    if not changed:
        return None
    runs, used_ids = record.runs(), accepted_note_ids(record)
    unused_notes = [(stored, note) for stored, note in logged_notes(record) if stored.id not in used_ids]
    rejected = {each.id for each in runs if each.verdict in ("rejected", "undone")}
    missing: dict[str, list[str]] = {}
    supporting_notes: dict[str, StoredFact] = {}
    for path in changed:
        logs = [
            (stored, note)
            for stored, note in unused_notes
            if _note_names_tool(note, path, context.worker.settings.instruments)
        ]
        earlier = {"", *(each.id for each in _runs_before_change(runs, context.name, run, path))}
        evidence = {stored.id: stored for stored, note in logs if note.evidence and note.run in earlier}
        supporting_notes |= evidence
        unmet = [] if evidence else ["a looper log with evidence, from a run before the one that changed it"]
        for requirement in (*unmet, *_unmet_pareto_requirements([log for log in logs if log[1].run not in rejected])):
            missing.setdefault(requirement, []).append(path)
    problems = [f"{requirement} ({format_names(paths)})" for requirement, paths in missing.items()]

    # Held work gets no ROI, so if this is the lane's first work, only a note from the operator can stand in for one.
    has_operator_note = any(stored.id in supporting_notes and not note.run for stored, note in unused_notes)
    if not (context.lane_history().latest_roi or has_operator_note):
        problems.append("a recorded ROI, which the lane gets with its first run that counts")
    if problems:
        note_options = f"--lane {context.spec.lane} --instrument PATH --evidence REF --improves WHAT --measured-by HOW"
        raise ToolChangeRefused(
            f"a change to an instrument lacks: {'; '.join(problems)}. "
            f"Reject it, or vouch for it with `loop-tui note {note_options} TEXT`"
        )
    rollback = f"refs/loop/rollback/{context.spec.lane}/{before[:12]}"
    if (result := queue.git.try_run("update-ref", rollback, before)).status:
        raise ToolChangeRefused(f"a change to an instrument lacks a rollback ref: {result.errors}")
    if context.lane_history().latest_roi is None:
        record_roi(context, run)
    queue.recorder.add(ToolChangeApproved(run, tuple(changed), tuple(supporting_notes), rollback))
    roi_fact = context.lane_history().latest_roi
    assert roi_fact
    logs_used = format_names([note_id(stored) for stored in supporting_notes.values()])
    return f"it changes {format_names(changed)} on {logs_used}, at an ROI of {roi_fact.roi:g}; roll back to {rollback}"


def _changed_tools(queue: MergeQueue, work: CheckedCommit) -> list[str]:
    globs = queue.context.worker.settings.instruments
    return (
        [path for path in changed_file_pairs(queue, work) if any(_covers(glob, path) for glob in globs)]
        if globs
        else []
    )


def _covers(glob: str, path: str) -> bool:
    return matches(path, (glob, f"{glob.rstrip('/')}/**"))


def _note_names_tool(note: NoteLogged, path: str, globs: Sequence[str]) -> bool:
    """Return whether the note names the tool at `path`: by path, folder, file name, or a glob from `instruments`."""
    name, file = note.instrument.rstrip("/"), PurePosixPath(path)
    is_glob = note.instrument in globs and _covers(note.instrument, path)
    return bool(name) and (is_glob or name in (path, file.name, file.stem) or path.startswith(f"{name}/"))


def _runs_before_change(runs: Sequence[Run], worker: str, last: str, path: str) -> Sequence[Run]:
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
        if path in files or not 0 < len(files) < MAX_EVIDENCE_FILES:  # an empty or cut list may leave the path out
            end = index
    return runs[:end]


def _unmet_pareto_requirements(logs: StoredNotes) -> Iterator[str]:
    """Yield each requirement of the Pareto gate that the notes do not meet.

    A note from the operator replaces all earlier notes about the change.
    """
    notes = [note for _, note in logs if note.improves or note.worsens or note.measured_by]
    notes = notes[max((index for index, note in enumerate(notes) if not note.run), default=0) :]
    if not any(note.improves for note in notes):
        yield "for the Pareto gate, an objective that it improves"
    if not any(note.measured_by for note in notes):
        yield "for the Pareto gate, how that is measured"
    worsened = [alnum_key(objective) for note in notes for objective in note.worsens]
    if harmed := [name for name in PROTECTED_OBJECTIVES if any(alnum_key(name) in each for each in worsened)]:
        yield f"a pass of the Pareto gate, as it worsens {', '.join(harmed)}"
