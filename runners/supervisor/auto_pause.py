"""Pauses a worker between runs when it reaches a checkpoint, stops earning rewards or has all its work held."""

from lanes.model.spending.reward import dimension_at_threshold
from runners.admission import held_work, no_reward
from runners.admission.checkpoints import commit_count_start, counted_commits, due_pause
from runners.context.services import WorkerServices
from runners.git.commits import describe_commits
from runners.settlement.factory import settlement_of
from runners.settlement.write_back import write_stop_summary


def pause_if_no_reward(services: WorkerServices) -> None:
    """Pause the worker if the lane's spending since its last reward has reached the `no_reward` threshold."""
    context = services.context
    if not dimension_at_threshold(context.lane_history().spend_since_reward, context.worker.settings.no_reward):
        return
    with context.record.transaction():  # a refund may come at any moment
        worker = context.reload()
        if no_reward.is_pause_due(worker) and worker.is_working and not (worker.history.hold or worker.files.claim):
            unrewarded_runs = list(filter(None, map(context.record.run, worker.lane_history.unrewarded_runs)))
            services.recorder.add(no_reward.build_pause(worker, unrewarded_runs, context.base.tip()))


def pause_if_work_is_held(services: WorkerServices) -> None:
    """Pause the worker if too many of its runs are held, and the operator did not ask for that."""
    context = services.context
    if not context.history().candidates:
        return
    with context.record.transaction():  # a resume may come at any moment
        worker = context.reload()
        held_runs = list(filter(None, map(context.record.run, worker.history.candidates)))
        if pause := held_work.due_pause(worker, held_runs):
            services.recorder.add(pause)


def pause_at_checkpoint(services: WorkerServices) -> bool:
    """Pause the worker if a `checkpoint` or `stop_on` condition is met, and return whether it was paused.

    The layout writes its summary first, so the caller need not write another.
    """
    context = services.context
    if not (context.worker.settings.checkpoint or context.worker.settings.stop_on):
        return False
    worker, now = context.reload(), context.clock.now()
    since, names = commit_count_start(worker.history, now), () if context.spec.is_item else worker.histories
    commits = [commit for name in names for commit in counted_commits(context.record.runs_since(name, since))]
    pause = due_pause(worker, len(describe_commits(context.repo.git, commits)), now)
    if pause and not worker.history_of_lane.hold:
        if not context.spec.is_item:
            write_stop_summary(settlement_of(services), pause.summary, pause.fact)
        context.record.add(context.spec.lane, pause.fact)  # `stop_on` stops the whole lane, whichever item met it
    return pause is not None
