"""Implements `attach`: a run in which the operator talks with the agent, and then says what becomes of the work.

The supervisor runs it, and the operator's command only relays a terminal. So a lost connection is no crash.
"""

from contextlib import suppress

import msgspec
from msgspec import structs

from lanes.model.conversation import IN_CONVERSATION, Parting, Remark
from lanes.model.events import Event
from lanes.model.spending.budget import Lease
from lanes.record.facts import (
    ConversationClosed,
    EvidenceRecorded,
    ItemOffered,
    OperatorTerminal,
    Receipt,
    RunSettled,
    RunStarted,
    Signal,
)
from lanes.record.histories.worker import SentSignal, WorkerHistory
from lanes.repo.git import GitAborted
from lanes.settings.agent import agent_name
from lanes.util.errors import LoopError
from lanes.util.files import read_bytes, read_tail
from lanes.util.masking import knows_secrets
from lanes.util.text import clip, format_usd
from lanes.views.work.items import title_of
from runners.admission.attach import why_not_attach
from runners.budget.charge import new_run_id, record_run_end
from runners.budget.conversation_cost import conversation_report, read_transcript
from runners.context.blocks import raise_block
from runners.context.signal_watcher import Interrupted
from runners.decisions.revise import take_back_held_work
from runners.execution.conversation import TERMINAL_GONE, conversation_hooks, run_conversation
from runners.gates.known_secrets import note_secrets_in_work
from runners.landing.items.checklist_items import record_item_report
from runners.landing.rewards.evidence import RunEffects
from runners.landing.submission import Submission
from runners.logs.activity import add_note
from runners.planning.suggestions import propose_added_items
from runners.process.run_files import PARTING
from runners.settlement.base import Settlement
from runners.settlement.bookkeeping import land_bookkeeping
from runners.signals.block_file import extend_spent_run_budget, lift_block
from runners.signals.send import go_on_after_conversation
from runners.workspace.done_claims import withdraw_claim

MAX_OPERATOR_CHARS, MAX_AGENT_CHARS, MAX_DIALOGUE_CHARS, MAX_FILES = 3000, 600, 9000, 50


def hold_conversation(settlement: Settlement, sent: SentSignal, history: WorkerHistory) -> Receipt:
    """Carry out an `attach` signal, and return its receipt."""
    context, terminal = settlement.context, sent.signal.terminal
    if history.last_run and history.last_run.attach == sent.id:  # its supervisor died
        return Receipt(sent.id, "in_effect", "the conversation was cut short; its work is kept")
    if terminal is None or not terminal.process.is_alive():
        return Receipt(sent.id, "refused", f"{TERMINAL_GONE} before the conversation began")
    if reason := why_not_attach(context.worker, context.clock.now()):
        return Receipt(sent.id, "refused", reason)
    return _Conversation(settlement, sent.id, terminal).hold()


class _Conversation:
    """One conversation. It is a run that takes no slot, reserves no money and counts against no limit of runs."""

    def __init__(self, settlement: Settlement, signal: str, terminal: OperatorTerminal) -> None:
        self.settlement, self.signal, self.terminal = settlement, signal, terminal
        self.context, self.recorder, self.workspace = settlement.context, settlement.recorder, settlement.workspace
        self.run = new_run_id(self.context.clock.now())
        self.folder = self.context.repo.run_dir(self.run)

    def hold(self) -> Receipt:
        context, settlement, workspace = self.context, self.settlement, self.workspace
        self.recorder.set_phase("waiting", "preparing the workspace")
        fix_first = "\n\n".join(filter(None, (context.history().failure, settlement.prepare())))
        if settlement.services.coordinator.grant_run(self._start) is None:
            return Receipt(self.signal, "refused", "another machine has taken it")
        self.recorder.add(Receipt(self.signal, "acknowledged", IN_CONVERSATION))
        before, evidence = settlement.before_agent(self.run), self._evidence_on_held_work()
        inherited = settlement.queue.own_commits(settlement.queue.starting_commit(), before)
        task_before = read_bytes(workspace.path, context.spec.paths.task) or b""
        remarks, problem = self._talk(fix_first)

        parting = Parting() if problem else self._await_parting()
        settlement.after_agent()
        propose_added_items(settlement, self.run, task_before)
        files = workspace.changed_since(before)
        if knows_secrets():
            note_secrets_in_work(context.repo, before, workspace.make_work_commit())
        record_item_report(self.recorder, workspace, self.run, task_before, may_offer=False)
        was_held = _is_all_held(context.history())
        self._act_on(parting, is_changed=bool(files), was_held=was_held)
        self.recorder.add(ConversationClosed(self.run, parting, tuple(files[:MAX_FILES]), _dialogue(remarks)))
        tampering = settlement.detect_tampering(self.run, inherited)
        try:
            settled = self._settle(parting, is_changed=bool(files), was_held=was_held, evidence=evidence)
        except (Interrupted, GitAborted) as interruption:
            settled = settlement.keep_unchecked(self.run, str(interruption))
        is_sound = parting.choice == "check" and settled.verdict in ("accepted", "candidate")
        effects = RunEffects(tuple(files), bool(files), tampered=tampering is not None)
        settlement.record_verdict(structs.replace(settled, progress=is_sound), effects)
        settlement.sync()
        land_bookkeeping(settlement)
        if tampering:
            raise_block(self.recorder, tampering, even_if_blocked=True)
        if problem:
            last = context.history().last_run
            has_opened = last is not None and last.process is not None
            return Receipt(self.signal, "in_effect" if has_opened else "refused", f"{problem}; {settled.reason}")
        receipt = Receipt(self.signal, "in_effect", settled.reason)
        if parting.choice == "hand_back" or (parting.choice == "check" and settled.verdict != "unchanged"):
            return go_on_after_conversation(context.reader, context.name, receipt, context.clock.now())
        return receipt

    def _start(self) -> RunStarted:
        worker, last = self.context.worker, self.context.history().last_run
        agent, item = worker.settings.agent, worker.item if worker.item and not worker.item.done else None
        return RunStarted(
            *(self.run, last.number if last else 1, last.slot if last else 0, str(self.workspace.path)),
            *(agent_name(agent), agent.use),
            lease=Lease(),
            item=item.id if item else "",
            title=title_of(item) if item else "",
            attach=self.signal,
        )

    def _talk(self, fix_first: str) -> tuple[list[Remark], str | None]:
        """Run the agent's interface, then log and charge it. Return what was said, and what cut it short."""
        context, has_started = self.context, True
        hooks = conversation_hooks(context, self.workspace, self.run, fix_first)
        try:
            problem = run_conversation(
                self.settlement.services.processes, self.workspace, self.run, hooks, self.terminal
            )
        except LoopError as error:
            problem, has_started = str(error), False
        transcript = read_transcript(self.folder, context.history().open_runs[self.run])
        remarks = transcript.remarks if transcript else []
        for each in remarks:
            event = Event("note", f"you: {each.text}") if each.is_operators else Event("text", each.text)
            add_note(context.repo, self.run, structs.replace(event, at=each.at))
        report = conversation_report(transcript, self.folder)
        if problem:
            report = structs.replace(report, outcome="cancelled" if has_started else "launch_error", detail=problem)
        record_run_end(context.record, context.name, self.run, report, 0)
        cost = "its cost is not known" if report.usd is None else f"{format_usd(report.usd)} estimated"
        self.recorder.note(self.run, "note", f"{problem or 'you left the conversation'} · {cost}")
        return remarks, problem

    def _await_parting(self) -> Parting:
        """Wait for the operator's choice. Without one, the work is left as it is."""
        file = self.folder / PARTING
        self.recorder.set_phase("running", IN_CONVERSATION)
        with suppress(Interrupted, msgspec.DecodeError):
            self.settlement.services.signals.wait_for(
                lambda: file.exists() or not self.terminal.process.is_alive(), 0.1
            )
            return msgspec.json.decode(read_tail(file, 2**20), type=Parting)
        return Parting()

    def _act_on(self, parting: Parting, *, is_changed: bool, was_held: bool) -> None:
        """Lift a block that the conversation has answered, and take held work out of the Inbox if it is out of date."""
        context, settlement, is_handed_back = self.context, self.settlement, parting.choice == "hand_back"
        worker = context.reload()
        if parting.choice != "leave" and worker.block:
            extend_spent_run_budget(context.record, worker)
            lift_block(context.record, worker)
        elif is_handed_back:
            extend_spent_run_budget(context.record, worker)
        settlement.collect_question()
        goes_on = is_handed_back or (is_changed and parting.choice == "leave" and not was_held)
        if goes_on or context.spec.is_item:
            withdraw_claim(self.workspace, settlement.base.tip())
        if worker.history.candidates and (is_changed or is_handed_back):
            request = Signal("revise")  # the operator wrote no comment
            take_back_held_work(
                settlement, worker.history, self.signal, request, "you took it up in a conversation; its work is kept"
            )

    def _evidence_on_held_work(self) -> EvidenceRecorded | None:
        """Return the evidence on the latest held work, which includes any held before it."""
        held = next(reversed(self.context.history().candidates), None)
        run = self.context.record.run(held) if held else None
        return run.evidence if run else None

    def _settle(
        self, parting: Parting, *, is_changed: bool, was_held: bool, evidence: EvidenceRecorded | None
    ) -> RunSettled:
        settlement, run, history = self.settlement, self.run, self.context.history()
        if parting.choice == "leave" and was_held and is_changed:
            return self._hold_again(evidence)
        if parting.choice != "check":
            reason = "handed back to its agent" if parting.choice == "hand_back" else "left as it is"
            return settlement.keep_unchecked(run, reason) if is_changed else RunSettled(run, "unchanged", reason)
        if was_held and not is_changed:
            return RunSettled(run, "unchanged", "nothing changed, so it is still ready for review")
        if not (is_changed or history.has_unlanded_work):
            return RunSettled(run, "unchanged", "there is no work to check")
        if history.item and not settlement.has_nested_work():
            self.recorder.add(ItemOffered(run, history.item))
        self.recorder.set_phase("verifying", "looking at the work")
        return settlement.handle_uncommitted(run) or settlement.submit(run, self.workspace.head())

    def _hold_again(self, evidence: EvidenceRecorded | None) -> RunSettled:
        """Put edited work back into the Inbox, so that no agent starts on it and nothing lands or is pushed."""
        if failed := self.settlement.handle_uncommitted(self.run):
            return failed
        submission = Submission(self.settlement.queue, self.workspace, self.run, self.workspace.head(), waived=False)
        return submission.hold_unchecked("edited in your conversation, and not checked since", evidence)


def _is_all_held(history: WorkerHistory) -> bool:
    """Return whether the worker's work is finished, and all of it waits for a decision."""
    return bool(history.candidates) and not history.has_unheld_work and (history.item_offered or not history.item)


def _dialogue(remarks: list[Remark]) -> str:
    """Return the end of the conversation for a prompt. Of each of the agent's turns it has only the last message."""
    lines: list[str] = []
    for each, following in zip(remarks, [*remarks[1:], None], strict=False):
        if each.is_operators or following is None or following.is_operators:
            lines.append(clip(str(each), MAX_OPERATOR_CHARS if each.is_operators else MAX_AGENT_CHARS))
    text = "\n".join(lines)
    return text if len(text) <= MAX_DIALOGUE_CHARS else "…" + text[-MAX_DIALOGUE_CHARS:]
