"""Takes one worker's pull request through its steps, from the first push to the merge."""

from contextlib import suppress

from msgspec import structs

from lanes.model.pull_request import MergedPullRequest, PullRequest, PullRequestStatus
from lanes.model.types import BlockRequest
from lanes.record.facts import CheckedCommit, PullRequestChanged, RunSettled
from lanes.record.histories.worker import WorkerHistory
from lanes.state.items import LaneItems
from lanes.state.pull_requests import Step, next_step, run_to_deliver
from lanes.state.worker import Worker
from lanes.views.work.items import title_of
from lanes.views.work.pull_request_reading import pull_request_of
from runners.context.blocks import raise_block
from runners.context.services import WorkerServices
from runners.decisions.delivery import DecisionResult, Delivery
from runners.decisions.discard import discard_work
from runners.decisions.pull_requests.branch import PullRequestBranch, PushRefused
from runners.decisions.pull_requests.description import body_of_work, start_mark, title_of_work
from runners.decisions.pull_requests.feedback import reply_to_comments, send_back
from runners.decisions.pull_requests.polling import ForgeConnection
from runners.decisions.pull_requests.work_versions import find_merged_work, has_landed_with_parent
from runners.forges.base import ForgeError, ForgeRefused
from runners.landing.queues.pull_request_queue import PullRequestQueue
from runners.landing.submission import accepted_verdict
from runners.settlement.clone import CloneSettlement

_BEFORE_A_MERGE = frozenset(Step) - {Step.REVISE}


class PullRequestDelivery(Delivery):
    """Delivers work as a pull request.

    What is to be done follows from the record, and each step first asks the forge or git what has happened already.
    So a crash or an outage at any moment only means that a step is taken later.
    """

    def __init__(self, services: WorkerServices) -> None:
        super().__init__(services)
        self._context, self._recorder = services.context, services.recorder
        self._connection = ForgeConnection(services.context)

    def has_pending_step(self, lane: Worker, history: WorkerHistory) -> bool:
        if self._context.record.repo_history().forge_failure:  # until the lane's next poll succeeds
            return False
        return next_step(history, LaneItems(lane), self._context.base.name) is not None

    def catch_up(self) -> None:
        is_polling = not (self._context.spec.is_item or self._context.options.once)
        if is_polling and self._context.record.repo_history().forge_failure:  # or it would try every few seconds
            return
        with suppress(ForgeError):  # it is on the screen, and the step is taken at a later poll
            self._take_steps(frozenset(Step))

    def accept(self, run: str, *, only_if_ready: bool) -> DecisionResult | None:
        history = self._context.history()
        if not ((held := history.candidates.get(run)) and held.is_delivered):
            return None
        try:
            with self._connection.noting_failures():
                self._connection.poll(self._context.name)
            self._take_steps(_BEFORE_A_MERGE)
            return self._merge(run, only_if_ready=only_if_ready)
        except ForgeError as error:
            return DecisionResult(False, str(error))

    def _merge(self, run: str, *, only_if_ready: bool) -> DecisionResult:
        history = self._context.history()
        ours, held = history.forge.pull_request, history.candidates.get(run)
        if ours and ours.pushed and held and held.is_delivered:
            if ours.pushed.run != run:
                return DecisionResult(False, f"pull request #{ours.number} has later work too; accept that")
            if ours.base != self._context.base.name:
                return DecisionResult(False, f"pull request #{ours.number} is built on {ours.base}; merge that first")
            if only_if_ready and (pull := pull_request_of(history)) and not pull.is_ready:
                unready = f"pull request #{ours.number} is not ready: {pull.progress_text}"
                return DecisionResult(False, f"{unready}; to merge it anyway, add --yes")
            try:
                self._connection.forge.merge(ours.number, ours.pushed.head)
            except ForgeRefused as refusal:
                return DecisionResult(False, f"pull request #{ours.number} was not merged; {refusal}")
            self._connection.poll(self._context.name)
            self._take_steps(frozenset([Step.LAND]))
            if self._context.history().forge.pull_request:
                return DecisionResult(True, f"the forge is merging pull request #{ours.number}")
        recorded = self._context.record.run(run)
        assert recorded
        return DecisionResult(recorded.verdict == "accepted", recorded.reason)

    def _next_step(self) -> Step | None:
        """Return the step that is due. After a cancel, only those that the operator has asked for are taken."""
        if not (self._context.history().forge.pull_request or self._context.history().candidates):
            return None
        worker = self._context.reload()
        is_cancelled = any(
            each.hold and each.hold.state == "cancelled" for each in (worker.history, worker.history_of_lane)
        )
        step = next_step(worker.history, LaneItems(worker), self._context.base.name)
        is_asked_for = step is Step.CLOSE or worker.history.pending_signals("accept")
        return step if is_asked_for or not is_cancelled else None

    def _take_steps(self, allowed: frozenset[Step]) -> None:
        """Take each step that is due, once for each pull request. The forge is asked anew before each."""
        left = set(allowed)
        while self._next_step() in left:
            with self._connection.noting_failures():
                self._find_lost_number()
                status = self._connection.poll(self._context.name, whole=True)
                if (step := self._next_step()) is None or step not in left:
                    return
                left.remove(step)
                self._take(step, CloneSettlement(self.services), status)
            if step is Step.LAND:  # the work that the merge lacks needs a new pull request
                left |= allowed & {Step.PUBLISH}
            self._recorder.wake_other_workers()

    def _find_lost_number(self) -> None:
        """Look for a pull request that was opened just before a crash, or whose reply was lost."""
        ours = self._context.history().forge.pull_request
        if ours and ours.pushed and not ours.number:
            number = self._connection.forge.find_pull_request(ours.branch, start_mark(ours.key))
            if number:
                self._recorder.add(PullRequestChanged(structs.replace(ours, number=number)))

    def _take(self, step: Step, settlement: CloneSettlement, status: PullRequestStatus | None) -> None:
        if (work := self._context.history().workspace) and work.is_on_other_host:
            settlement.sync()
        ours, forge = self._context.history().forge.pull_request, self._connection.forge
        if step is Step.PUBLISH:
            self._publish(settlement, status)
        elif step is Step.TAKE_COMMITS:
            PullRequestBranch(settlement, self._connection.remote).take_pushed_commits()
        elif step is Step.CLOSE:
            if status and status.state == "open":
                forge.close(status.number)
                self._connection.poll(self._context.name)
            self._recorder.add(PullRequestChanged(None))
        elif ours and status:
            if step is Step.LAND:
                self._land(settlement, ours, status)
            elif step is Step.REJECT:
                self._reject(settlement, ours, status)
            elif step is Step.REPLY:
                reply_to_comments(settlement, forge, ours, status)
            else:
                settlement.sync()
                send_back(settlement, forge, ours, status)
                settlement.sync()

    def _publish(self, settlement: CloneSettlement, status: PullRequestStatus | None) -> None:
        """Check the work on the branch into which it is to be merged, push it, and open or update its pull request."""
        context, branch = self._context, PullRequestBranch(settlement, self._connection.remote)
        branch.take_pushed_commits()
        foundation = settlement.queue.foundation()
        if (base := settlement.base.name if foundation.is_base else foundation.branch) is None:
            return
        settlement.sync()
        if (run := run_to_deliver(context.history())) is None:
            return
        held = context.history().candidates[run]
        # The gates have passed this work, or the operator has accepted it.
        settled = settlement.submit(run, held.commit, waived=True, checked=held.checked)
        if settled.candidate is None or settled.candidate.checked is None:
            settlement.record_verdict(settled)
            settlement.sync()
            return
        if settlement.queue.foundation().branch != foundation.branch:  # it changed during the checks
            return
        if settled.candidate != held:  # so that a later try need not run the checks again
            self._recorder.add(structs.replace(settled, failure=context.history().failure))
        try:
            ours = branch.push(run, settled.candidate.checked, base)
            number = self._open_or_update(ours, base, status)
        except (PushRefused, ForgeRefused) as refusal:
            if isinstance(refusal, ForgeRefused) and refusal.is_about_login:  # the work waits for a new one
                raise
            self._hold_for_operator(run, str(refusal))
            return
        self._mark_as_delivered(run, f"pull request #{number} is open")
        self._connection.poll(context.name)

    def _open_or_update(self, ours: PullRequest, base: str, status: PullRequestStatus | None) -> int:
        context, forge = self._context, self._connection.forge
        assert ours.pushed
        run = context.record.run(ours.pushed.run)
        assert run
        body = body_of_work(context, run, ours.key, base, status.body if status else None)
        if status is None:
            number = self._open(ours, base, title_of_work(context, run), body)
        elif (number := status.number) and (status.base, status.body) != (base, body):
            forge.update_pull_request(number, base=None if status.base == base else base, body=body)
        self._recorder.add(PullRequestChanged(structs.replace(ours, number=number, base=base)))
        return number

    def _open(self, ours: PullRequest, base: str, title: str, body: str) -> int:
        forge = self._connection.forge
        try:
            return forge.open_pull_request(ours.branch, base, title, body)
        except ForgeRefused:  # as a duplicate, if a request from before a crash has been carried out since we looked
            if number := forge.find_pull_request(ours.branch, start_mark(ours.key)):
                return number
            raise

    def _mark_as_delivered(self, last_run: str, reason: str) -> None:
        runs = list(self._context.history().candidates)
        with self._context.record.transaction():
            for run in runs[: runs.index(last_run) + 1]:
                self._record_held_work(run, reason, is_delivered=True)
        self._recorder.note(last_run, "good", reason)

    def _hold_for_operator(self, run: str, reason: str) -> None:
        """Put work that the forge will not take into the Inbox. An `accept` tries again."""
        self._record_held_work(run, reason)
        self._recorder.note(run, "bad", reason)

    def _record_held_work(
        self, run_id: str, reason: str, *, is_delivered: bool = False, is_cleared: bool = False
    ) -> None:
        """Record why held work waits. Work that is neither delivered nor cleared waits for the operator."""
        history, run = self._context.history(), self._context.record.run(run_id)
        held = structs.replace(history.candidates[run_id], reason=reason, cleared=is_cleared, is_delivered=is_delivered)
        if held != history.candidates[run_id]:
            commits = run.commits if run else ()
            self._recorder.add(RunSettled(run_id, "candidate", reason, commits, history.failure, candidate=held))

    def _land(self, settlement: CloneSettlement, ours: PullRequest, status: PullRequestStatus) -> None:
        """Record the merged work as landed, once the base that later work will be built on has it."""
        context, queue, base = self._context, settlement.queue, settlement.base.name
        tip = self._connection.fetch_base()
        if status.base == base and not settlement.git.contains(tip, status.merged_as):
            raise ForgeError(f"pull request #{status.number} is merged, but {base} does not have it yet")
        commit = status.merged_as if status.base == base else tip
        work = find_merged_work(context, ours, status.head, commit)
        is_stacked = base not in (ours.base, status.base)
        if is_stacked and not has_landed_with_parent(context, work, status, tip):
            PullRequestBranch(settlement, self._connection.remote).take_pushed_commits()
            self._recorder.add(PullRequestChanged(None))
            text = f"pull request #{status.number} was merged into {status.base}, and never reached {base}"
            self._recorder.note(work.run, "retry", f"{text}; its work gets a new one")
            return
        assert isinstance(queue, PullRequestQueue)
        settlement.workspace.repair(tip)
        if work.run not in context.history().candidates or (context.spec.is_item and context.history().awaits_operator):
            self._set_later_work_aside(settlement, status)
        self._mark_later_work_as_undelivered(work.run, f"pull request #{status.number} was merged without this work")
        held, item = context.history().candidates.get(work.run), context.worker.item
        title = title_of(item) if item else ""
        merged = MergedPullRequest(status.number, status.url, commit, title)
        checked = CheckedCommit(work.onto, work.head, work.claim)
        queue.begin_merged_landing(work.run, held.commit if held else work.head, checked, item.id if item else "")
        landed = accepted_verdict(queue, work.run, checked)
        reason = f"merged as pull request #{status.number}"
        settlement.record_verdict(structs.replace(landed, reason=reason, merged=merged))
        settlement.sync()

    def _set_later_work_aside(self, settlement: CloneSettlement, status: PullRequestStatus) -> None:
        """Take back the verdicts on work that the merge lacks. An item is closed by the merge, so its work is saved."""
        context, history = self._context, self._context.history()
        reason = f"pull request #{status.number} was merged without this work"
        if context.spec.is_item and history.has_unlanded_work:
            reason += f"; {settlement.discard(None, reason)}"
            self._recorder.note(history.latest_run_id, "retry", reason)
        for run in context.record.runs_by_id(history.candidates):
            self._recorder.add(RunSettled(run.id, None, reason, run.commits))

    def _mark_later_work_as_undelivered(self, merged_run: str, reason: str) -> None:
        """Have the work that was pushed after the merge published again."""
        for run, held in reversed(list(self._context.history().candidates.items())):
            if run == merged_run:
                return
            if held.is_delivered:
                self._record_held_work(run, reason, is_cleared=True)

    def _reject(self, settlement: CloneSettlement, ours: PullRequest, status: PullRequestStatus) -> None:
        """Save the work of a pull request that somebody has closed, and ask before any more is spent on it."""
        if status.base != settlement.base.name and self._connection.remote.fetch(status.base) is None:
            # The forge closed it only because the branch below it was deleted, so it needs a new pull request.
            fresh = PullRequest(key=f"{ours.key}-{status.number}", branch=ours.branch, base=ours.base)
            kept = structs.replace(fresh, pushed=ours.pushed, has_other_commits=ours.has_other_commits)
            self._recorder.add(PullRequestChanged(kept))
            return
        why = f"pull request #{status.number} was closed without a merge"
        way_out = "skip the item" if self._context.spec.is_item else "leave the lane stopped"
        question = f"Its {why}. Say what is to be different and it is built anew, or {way_out}."
        raise_block(self._recorder, BlockRequest(question, "", status.url))
        settlement.sync()
        discard_work(settlement, "", why, f"Your {why}, and your work was undone.")
        settlement.sync()
        self._recorder.add(PullRequestChanged(None))
