"""Records that landed work has left the base, or has come back."""

from lanes.model.worker_names import lane_of
from lanes.record.facts import LandingRemoved
from runners.context.worker_context import WorkerContext
from runners.landing.rewards.recording import withdraw_reward


def record_removed_work(context: WorkerContext) -> None:
    """Add the facts about the lane's work that readers have only derived so far, and withdraw that work's rewards.

    Call it before a run starts or a claim is tested, which must not rest on work that is gone.
    """
    reader, record = context.reader, context.record
    if any(lane_of(worker) == context.spec.lane for worker, _ in reader.unrecorded_facts(context.repo_state)):
        with record.transaction():  # another worker of the lane may be doing the same
            for worker, fact in reader.unrecorded_facts(context.repo_state):
                if lane_of(worker) == context.spec.lane:
                    record.add(worker, fact)
                    if isinstance(fact, LandingRemoved) and (run := record.run(fact.run)):
                        withdraw_reward(context, run)
    reader.tracer.save()
