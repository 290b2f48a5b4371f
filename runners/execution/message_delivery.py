"""Delivers the operator's messages to a run, in its prompt or through its hooks, and records their receipts."""

from collections.abc import Sequence

from lanes.record.facts import Receipt
from lanes.record.histories.worker import SentSignal
from lanes.util.text import one_line
from lanes.util.times import format_clock_time
from runners.context.recorder import Recorder
from runners.execution.prompts.text import fenced
from runners.hooks.config import HookLog
from runners.hooks.mailbox import MAX_REPLY_CHARS, Mailbox
from runners.process.run_files import HOOKS_DIR

EARLY_FAILURE_SECONDS = 300  # seconds; a run that fails sooner than this may not have acted on its prompt
_MESSAGE_INTRO = "The operator has just sent you a message, which outranks the plan. Act on it in this run:"


class MessageDelivery:
    """Delivers messages to one run.

    Its state is kept in the run's folder, so a new instance can finish the job after a crash.
    """

    def __init__(self, recorder: Recorder, run: str, number: int) -> None:
        self.context, self.recorder, self.run, self.number = recorder.context, recorder, run, number
        self.hook_log = HookLog(self.context.repo.run_dir(run) / HOOKS_DIR)
        self.mailbox = Mailbox(self.hook_log.folder)
        self._record_position = 0  # the record's latest position at the last poll

    def acknowledge_in_prompt(self, messages: Sequence[SentSignal]) -> None:
        """Acknowledge the `steer` messages that are in the run's prompt."""
        for sent in messages:
            if sent.signal.name == "steer" and self._claim(sent):
                self.recorder.add(Receipt(sent.id, "acknowledged", f"in the prompt of run {self.number}"))
                self._log_delivery(sent, "in the prompt")

    def confirm_prompt_delivery(self, messages: Sequence[SentSignal], at: float, *, cut_short: bool) -> None:
        """Record the prompt's messages as in effect, except `steer` messages if the run was `cut_short`."""
        for sent in messages:
            if cut_short and sent.signal.name == "steer":
                continue  # `close` leaves it for the next prompt
            how = f" in its prompt, at {format_clock_time(at, at)}" if sent.signal.name == "steer" else ""
            self.recorder.add(Receipt(sent.id, "in_effect", f"given to run {self.number}{how}"))

    def poll(self) -> None:
        """Post new `steer` messages to the hooks' mailbox, and record those that the hooks have delivered.

        Call it repeatedly while an agent that has our hooks is running.
        """
        if (latest := self.context.record.last_sequence()) != self._record_position:
            self._record_position = latest
            for sent in self.context.history().pending_signals("steer"):
                if len(sent.signal.text) <= MAX_REPLY_CHARS and self._claim(sent):
                    self.mailbox.post(sent.id, f"{_MESSAGE_INTRO}\n{fenced(sent.signal.text)}")
                    self.recorder.add(Receipt(sent.id, "acknowledged", f"for the next tool call of run {self.number}"))
            if self.context.spec.is_item:
                self._post_lane_messages()
        self._record_deliveries()

    def _post_lane_messages(self) -> None:
        """Post the messages to the whole lane that came after the prompt. Later prompts have them anyway."""
        context = self.context
        in_prompt = {sent.id for sent in context.worker.history_of_lane.sent_signals if not sent.is_pending}
        for sent in context.record.history(context.spec.lane).sent_signals:
            is_new = sent.signal.for_all_items and sent.state != "refused" and sent.id not in in_prompt
            if is_new and len(sent.signal.text) <= MAX_REPLY_CHARS and self._claim(sent):
                self.mailbox.post(sent.id, f"{_MESSAGE_INTRO}\n{fenced(sent.signal.text)}")

    def close(self, *, succeeded: bool) -> None:
        """Requeue for the next prompt each message that the agent, which has ended, may not have read.

        A hook call after a delivery does not prove that it was read: the model may have asked for that tool before the
        message arrived.
        """
        if not self.hook_log.is_marked("mail") or self.hook_log.is_marked("mail-closed"):
            return
        self._record_deliveries()
        unread = {each.signal for each in self.mailbox.deliveries() if not succeeded}
        why = f"for the next prompt: run {self.number} may not have acted on it"
        with self.context.record.transaction():
            for sent in self.context.history().sent_signals:
                if sent.id in unread or (sent.state == "acknowledged" and self.hook_log.is_marked(sent.id)):
                    self.recorder.add(Receipt(sent.id, "requested", why))
        self.hook_log.mark_once("mail-closed")

    def _claim(self, sent: SentSignal) -> bool:
        """Claim a message for this run. Return False if it has been claimed already."""
        self.hook_log.mark_once("mail")
        return self.hook_log.mark_once(sent.id)

    def _record_deliveries(self) -> None:
        for each in self.mailbox.deliveries():
            if self.hook_log.is_marked(marker := f"booked-{each.signal}"):
                continue
            if sent := self.context.history().find_signal(each.signal):
                how = "as it was about to stop" if each.at_stop else "at a tool call"
                text = f"delivered to run {self.number} {how}, at {format_clock_time(each.at, each.at)}"
                self.recorder.add(Receipt(sent.id, "in_effect", text))
                self._log_delivery(sent, how)
            self.hook_log.mark_once(marker)

    def _log_delivery(self, sent: SentSignal, how: str) -> None:
        self.recorder.note(self.run, "note", f"your message was delivered {how}: {one_line(sent.signal.text, 200)}")
