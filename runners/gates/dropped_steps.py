"""Finds work that takes unfinished steps out of its own plan. Only the operator may decide that they are not needed."""

import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from lanes.layouts import LAYOUTS
from lanes.model.types import LaneSpec
from lanes.state.worker import Worker
from lanes.util.files import FileCache, write_bytes
from lanes.util.text import first_line, format_count, format_names
from runners.gates.blueprint import GATE
from runners.gates.commit_range import CommitDiff
from runners.gates.findings import GateContext, GateFinding


class _Plan:
    """The texts of the open and the done steps in one version of a task file."""

    def __init__(self, spec: LaneSpec, task: str | None) -> None:
        layout, data = LAYOUTS[spec.layout], (task or "").encode(errors="replace")
        with tempfile.TemporaryDirectory() as folder:
            write_bytes(Path(folder, spec.paths.task), data)
            files = layout.read_lane_files(Path(folder), spec.paths, FileCache())
        steps = files.task.items if files.task else ()
        self.has_claim = files.claim is not None
        self.rows = Counter(step.text for step in steps)  # also boxes that are no steps, such as the contract's
        self.done = Counter(step.text for step in steps if step.done)
        # A claim passes over steps that are struck out or set aside, so those are not open.
        still_open = layout.open_items(data) if spec.paths.done or files.claim else steps
        self.open = Counter(step.text for step in still_open if not step.done)


def check_dropped_steps(context: GateContext, diff: CommitDiff) -> Iterator[GateFinding]:
    """Yield a finding if open steps are deleted, struck out or set aside, and fewer take their place.

    So a step may be reworded or split. With `workers`, an agent's edits of the plan never land.
    """
    commit_range, spec = context.commit_range, context.worker.spec
    is_written = any(change.after and change.path == spec.paths.task for change in diff.changes)
    if not is_written or spec.shares_checklist or spec.is_control_lane or _was_told_to_replan(context.worker):
        return
    after = _Plan(spec, commit_range.text_at(diff.commit, spec.paths.task))
    # Where ticks alone say that a task is done, some prompts have the agent delete each step that it finishes.
    if not (spec.paths.done or after.has_claim):
        return
    earlier = [commit_range.operator_commit] if commit_range.operator_commit else [commit_range.old, f"{diff.commit}^"]
    for text in dict.fromkeys(commit_range.text_at(commit, spec.paths.task) for commit in earlier):
        if dropped := _dropped(_Plan(spec, text), after):
            names = format_names([first_line(step, 40) for step in dropped])
            yield context.finding(GATE, f"takes {format_count(len(dropped), 'open step')} out of the plan: {names}")
            return


def _was_told_to_replan(worker: Worker) -> bool:
    return bool(worker.history.pending_signals("replan")) or any(
        run.plan_only for run in worker.history.open_runs.values()
    )


def _dropped(before: _Plan, after: _Plan) -> list[str]:
    """Return the open steps that are gone, or none if at least as many steps are new."""
    gone = before.open - after.open - (after.done - before.done)
    newly_open = after.open - before.rows
    # A step that was done before is not new because a note has been added to it.
    newly_done = (after.done - before.rows).total() - (before.done - after.rows).total()
    return list(gone.elements()) if gone.total() > newly_open.total() + max(0, newly_done) else []
