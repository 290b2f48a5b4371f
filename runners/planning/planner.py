"""Runs the planner: an agent that reads the repository in a throwaway clone, and answers with items."""

from contextlib import suppress

from msgspec import structs

from lanes.model.planning.plan_changes import PlanChanges
from lanes.model.spending.budget import METERED_DIMENSIONS
from lanes.model.types import OUTAGE_OUTCOMES, BlockRequest
from lanes.model.worker_names import review_clone_name_of
from lanes.record.facts import Receipt, ReceiptState, RunSettled, RunStarted
from lanes.record.histories.worker import HOLD_SIGNALS
from lanes.record.run import PLAN
from lanes.settings.agent import agent_name
from lanes.state.planning import find_proposal, needs_first_plan, planner_requests, planners_proposal, waiting_proposals
from lanes.util.errors import LoopError
from lanes.util.files import read_tail, write_text
from lanes.util.masking import mask
from lanes.util.text import format_count
from runners.agents import AGENTS
from runners.agents.base import AgentReport
from runners.budget.charge import charge_run, new_run_id
from runners.budget.grant import count_free_slots, lease_for
from runners.context.blocks import raise_block
from runners.context.services import WorkerServices
from runners.context.signal_watcher import Interrupted
from runners.execution.assignment import wait_for_lease
from runners.execution.hook_config import build_hook_config
from runners.execution.run_agent import run_agent
from runners.planning.answer import InvalidPlan, NoAnswer, answer_schema, read_answer
from runners.planning.current_plan import CurrentPlan
from runners.planning.prompt import Rejection, build_planner_prompt
from runners.planning.proposals import new_proposal, next_version
from runners.process.run_files import PROMPT, STDOUT
from runners.settlement.factory import settlement_of
from runners.signals.validate import why_not_plan
from runners.workspace.clones.clone import Clone

MAX_TRIES = 3
MAX_OUTPUT_BYTES = 2**22  # how much of the end of a run's output is searched for its answer


class _GivenUp(Exception):
    """The planner made no proposal, and another try would not help."""


class _Postponed(Exception):
    """The planner cannot go on now. The request stays, and admission says what it waits for."""


def make_proposal(services: WorkerServices) -> None:
    """Run the planner for the operator's requests or for a first plan, and record its proposal or why there is none."""
    _Planner(services).plan()


class _Planner:
    """One attempt to get a valid proposal, in up to MAX_TRIES runs."""

    def __init__(self, services: WorkerServices) -> None:
        self.services, self.context, self.recorder = services, services.context, services.recorder
        lane, requests = self.context.worker, planner_requests(self.context.worker)
        subject = requests[0].signal.proposal if requests else ""
        self.requests = [sent for sent in requests if sent.signal.proposal == subject]
        # A request that came while an earlier one was being answered is about that answer.
        self.earlier = find_proposal(lane, subject) or planners_proposal(lane)
        self.agent = lane.settings.agent
        self.clone = Clone(self.context.repo, review_clone_name_of(lane.name), self.context.sandbox)

    def plan(self) -> None:
        try:
            if reason := why_not_plan(self.context.worker):
                raise _GivenUp(reason)
            self._answer_requests("acknowledged", "the planner is at work")
            self._try_until_valid()
        except _Postponed:
            self._answer_requests("requested", "")
        except Interrupted as interruption:
            if not self.services.signals.terminated_by:
                self._answer_requests("refused", str(interruption))
            raise
        except LoopError as error:
            self._answer_requests("refused", str(error))
            raise
        except _GivenUp as error:
            self._give_up(str(error))
        finally:
            with suppress(OSError):  # `clean` removes what is left
                if self.clone.exists():
                    self.clone.remove()

    def _try_until_valid(self) -> None:
        context, rejection, reason = self.context, None, ""
        self.recorder.set_phase("waiting", "preparing the planner's copy")
        settlement = settlement_of(self.services)
        settlement.sync()  # which also finds the loop files that git does not have
        for _ in range(MAX_TRIES):
            self.clone.check_out_clean(settlement.base.tip(), ())
            settlement.workspace.copy_files_for_review(context.repo, context.name, self.clone.path)
            self.recorder.set_phase("waiting", "for the planner's turn")
            plan, run = CurrentPlan.read(context.reader, context.name, context.clock.now()), self._begin_run()
            report = self._run_agent(run, plan, rejection)
            if report.outcome != "success":
                reason = f"{report.outcome.replace('_', ' ')}: {report.detail}".rstrip(": ")
                self._settle(run, reason)
                self.services.signals.raise_if_cancelled()
                if report.outcome == "usage_limit" or self._is_withdrawn():
                    raise _Postponed
                if report.outcome not in ("failed", *OUTAGE_OUTCOMES):
                    raise _GivenUp(f"the planner did not finish ({reason})")
                continue
            try:
                self._propose(run, plan, self._read_changes(run, plan, report))
            except InvalidPlan as error:
                reason, rejection = str(error), Rejection(str(error), report.final_message)
                self._settle(run, f"its answer was refused: {reason}")
            else:
                return
        raise _GivenUp(f"the planner gave no valid plan in {MAX_TRIES} tries ({reason})")

    def _begin_run(self) -> str:
        """Wait for a lease, record the run and return its id."""
        run = new_run_id(self.context.clock.now())
        self.services.signals.raise_if_cancelled()
        wait_for_lease(self.services, lambda: self._admit(run))
        return run

    def _admit(self, run: str) -> RunStarted | None:
        """Return the fact that starts the run, or None while no slot or budget is free."""
        context, agent = self.context, self.agent
        lane = structs.replace(context.reader.read_named_worker(context.name), settings=context.worker.settings)
        is_held = not self.requests and lane.history.pending_signals(*HOLD_SIGNALS)
        if is_held or self._is_withdrawn() or any(x.exhausted_dimension(METERED_DIMENSIONS) for x in lane.balances):
            raise _Postponed
        if count_free_slots(context) <= 0 or (lease := lease_for(lane, is_attempt=False, agent=agent)) is None:
            return None
        number, folder = lane.lane_history.planning.runs + 1, str(self.clone.path)
        return RunStarted(run, number, 0, folder, agent_name(agent), agent.use, PLAN, lease=lease)

    def _is_withdrawn(self) -> bool:
        """Return whether the operator has stopped the planner."""
        history = self.context.history()
        pending = {sent.id for sent in history.pending_signals("replan")}
        if self.requests:
            return pending.isdisjoint(sent.id for sent in self.requests)
        return history.lane_history.planning.was_dropped

    def _run_agent(self, run: str, plan: CurrentPlan, rejection: Rejection | None) -> AgentReport:
        context, requests = self.context, [sent.signal.text for sent in self.requests]
        prompt = build_planner_prompt(plan, context.guidance(), requests, self.earlier, rejection)
        write_text(context.repo.run_dir(run) / PROMPT, mask(prompt))
        hooks = build_hook_config(context.reader, context.repo_state, context.worker, self.clone.path, None, None)
        self.recorder.set_phase("running", "the planner reads the repository")
        report, seconds = run_agent(
            self.services.processes,
            self.clone,
            run,
            self.agent,
            hooks.for_reviewer(()),
            role=PLAN,
            answer_schema=answer_schema(may_remove=bool(plan.items)),
        )
        charge_run(self.recorder, run, self.agent, report, seconds)
        return report

    def _read_changes(self, run: str, plan: CurrentPlan, report: AgentReport) -> PlanChanges:
        try:
            items, removed = read_answer(report.final_message)
        except NoAnswer:  # the meter of plain text keeps only its end, and a closing remark may follow the answer
            output = read_tail(self.context.repo.run_dir(run) / STDOUT, MAX_OUTPUT_BYTES).split("\n")
            events = (event for line in output for event in AGENTS[self.agent.use].parse_events(line.encode()))
            said = (each for each in events if each.kind == "text" and not each.nested)
            texts = (each.text if each.is_chunk else f"{each.text}\n" for each in said)
            items, removed = read_answer("".join(texts))
        return plan.changes_for(items, removed)

    def _propose(self, run: str, plan: CurrentPlan, changes: PlanChanges) -> None:
        earlier = self.earlier
        if not plan.items:
            summary = f"proposed a plan of {format_count(len(changes), 'item')}"
        else:
            summary = f"proposed changes: {changes.describe()}" if changes else "proposed no change"
        with self.context.record.transaction():
            if self._is_withdrawn():
                summary = "it was stopped, so its answer is not used"
            elif changes and earlier and earlier.id in self.context.lane_history().planning.proposals:
                self.recorder.add(next_version(earlier, changes, is_edited=False))
            elif changes:
                self.recorder.add(new_proposal(plan.lane, "replan" if plan.items else "first_plan", changes))
            self._settle(run, summary)
            self._answer_requests("in_effect", f"the planner {summary}")

    def _settle(self, run: str, reason: str) -> None:
        self.recorder.add(RunSettled(run, None, reason))
        self.recorder.note(run, "note", reason)

    def _answer_requests(self, state: ReceiptState, reason: str) -> None:
        own = {sent.id for sent in self.requests}
        for sent in self.context.history().pending_signals("replan"):
            if sent.id in own and sent.state != state:
                self.recorder.add(Receipt(sent.id, state, reason))

    def _give_up(self, reason: str) -> None:
        """Tell the operator. Also block a lane that has no plan, or every start would pay for the same failure."""
        self._answer_requests("refused", reason)
        lane = self.context.reload()
        if self.context.options.runs != 0 and needs_first_plan(lane) and not waiting_proposals(lane):
            question = f"{reason[0].upper()}{reason[1:]}. What should it do differently?"
            advice = f"You can also write the items into {lane.spec.paths.task} yourself, and resume the lane."
            raise_block(self.recorder, BlockRequest(question, "Try again.", f"{reason}\n\n{advice}"))
