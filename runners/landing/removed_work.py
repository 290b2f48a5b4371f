"""Records that landed work has left the base, or has come back."""

from contextlib import suppress

from lanes.formats.plans.checklist import DONE, OPEN
from lanes.model.worker_names import lane_of
from lanes.record.facts import LandingRemoved, LandingRestored
from lanes.repo.own_writes import logging_writes
from lanes.util.errors import FileError
from lanes.util.files import decode, read_bytes, write_bytes
from lanes.views.work.items import title_of
from runners.context.worker_context import WorkerContext
from runners.landing.items.backlog_ticks import mark_source_in_checkout
from runners.landing.queues.landed_tasks import load_landed_task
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
                    if isinstance(fact, LandingRemoved | LandingRestored) and context.spec.shares_checklist:
                        _update_carried_plan(context, worker, fact)  # first, since a crash then only repeats it
                        _update_backlog(context, fact)
                    record.add(worker, fact)
                    if isinstance(fact, LandingRemoved) and (run := record.run(fact.run)):
                        withdraw_reward(context, run)
    reader.tracer.save()


def _update_carried_plan(context: WorkerContext, worker: str, fact: LandingRemoved | LandingRestored) -> None:
    """Open a removed run's item again in a plan that git does not track, or tick it if the work has come back.

    A committed plan needs no such help: its ticks leave the base and come back together with the work.
    """
    root, path, layout = context.repo.root, context.spec.paths.task, context.layout
    if not ((landed := load_landed_task(context.repo, worker, fact.run)) and (task := read_bytes(root, path))):
        return
    with suppress(FileError):  # the lane reports a plan that cannot be read
        before, after, now = (layout.parse_items(decode(each), path) for each in (*landed, task))
        ticked = {each.text for each in after if each.done} - {each.text for each in before if each.done}
        is_done = isinstance(fact, LandingRestored)
        # Items are matched by their text, since a later task may use the same ids.
        if ids := [each.id for each in now if each.text in ticked and each.done != is_done]:
            with logging_writes(root, path):
                write_bytes(root / path, layout.with_item_marks(task, dict.fromkeys(ids, DONE if is_done else OPEN)))


def _update_backlog(context: WorkerContext, fact: LandingRemoved | LandingRestored) -> None:
    """Have the backlog from which the run's item came follow the plan. A reset does not change an uncommitted one."""
    run, path, is_done = context.record.run(fact.run), context.spec.paths.task, isinstance(fact, LandingRestored)
    with suppress(FileError):
        for item in context.layout.parse_items(decode(read_bytes(context.repo.root, path) or b""), path):
            if run and (item.id, title_of(item), item.done) == (run.item, run.title, is_done):
                mark_source_in_checkout(context, done=is_done, item=item)
