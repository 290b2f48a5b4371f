"""Finds the steps that leave a plan without being ticked, so that a lane cannot get to `done` by deleting them.

Such work lands as usual, and the history keeps the steps. Only the work that brings the done claim is held for them.
"""

import tempfile
from collections import Counter
from pathlib import Path

from lanes.layouts import LAYOUTS
from lanes.model.types import LaneSpec
from lanes.record.facts import CheckedCommit
from lanes.util.files import FileCache, write_bytes
from runners.landing.queues.merge_queue import MergeQueue
from runners.landing.unfinished_work import deleted_task


def steps_dropped_by(queue: MergeQueue, run: str, work: CheckedCommit, task: bytes | None = None) -> tuple[str, ...]:
    """Return the open steps that the run's work drops without the operator having asked for a new plan.

    With `workers` there are none, because an agent's edits of the plan never land. `task` is the task file of work
    that has not been rebased, which the queue cannot read yet.
    """
    context, spec = queue.context, queue.context.spec
    if not run or spec.shares_checklist or spec.is_control_lane:
        return ()
    if context.history().pending_signals("replan") or ((recorded := context.record.run(run)) and recorded.plan_only):
        return ()
    return compare_plans(spec, queue.read_task_before(work.old) or b"", task or _task_after(queue, work))


def steps_dropped_in_task(queue: MergeQueue, work: CheckedCommit) -> list[str]:
    """Return the steps that the work or an earlier landing of its task dropped, unless they are back and ticked."""
    steps = dict.fromkeys((*queue.context.history().dropped_steps, *work.dropped_steps))
    done = _Plan(queue.context.spec, _task_after(queue, work)).done if steps else Counter()
    return [step for step in steps if step in work.dropped_steps or step not in done]


def compare_plans(spec: LaneSpec, before: bytes, after: bytes) -> tuple[str, ...]:
    """Return the open steps that are deleted, struck out or set aside, or none if at least as many steps are new.

    So a step may be reworded or split.
    """
    if before == after:
        return ()
    old, new = _Plan(spec, before), _Plan(spec, after)
    # Where ticks alone say that a task is done, some prompts have the agent delete each step that it finishes.
    if not (spec.paths.done or new.has_claim):
        return ()
    gone = old.open - new.open - (new.done - old.done)
    newly_open = new.open - old.rows
    # A step that was done before is not new because a note has been added to it.
    newly_done = (new.done - old.rows).total() - (old.done - new.rows).total()
    return tuple(gone) if gone.total() > newly_open.total() + max(0, newly_done) else ()


def _task_after(queue: MergeQueue, work: CheckedCommit) -> bytes:
    task = queue.read_task(work)
    return (deleted_task(queue, work) or b"") if task is None else task


class _Plan:
    """The texts of the open and the done steps in one version of a task file."""

    def __init__(self, spec: LaneSpec, task: bytes) -> None:
        layout = LAYOUTS[spec.layout]
        with tempfile.TemporaryDirectory() as folder:
            write_bytes(Path(folder, spec.paths.task), task)
            files = layout.read_lane_files(Path(folder), spec.paths, FileCache())
        steps = files.task.items if files.task else ()
        self.has_claim = files.claim is not None
        self.rows = Counter(step.text for step in steps)  # also boxes that are no steps, such as the contract's
        self.done = Counter(step.text for step in steps if step.done)
        # A claim passes over steps that are struck out or set aside, so those are not open.
        still_open = layout.open_items(task) if spec.paths.done or files.claim else steps
        self.open = Counter(step.text for step in still_open if not step.done)
