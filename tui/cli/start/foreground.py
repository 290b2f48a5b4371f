"""Follows supervisors from a terminal. They stay detached, so losing the terminal does not affect them."""

import os
import select
import shutil
import signal
import sys
import termios
import time
import tty
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from msgspec import structs

from lanes.model.worker_names import worker_label
from lanes.reader.repo_reader import RepoReader
from lanes.record.facts import PhaseChanged, Signal, SignalName, SupervisorStopped
from lanes.record.histories.worker import WorkerHistory
from lanes.util.masking import mask
from lanes.util.text import clip, one_line, to_printable
from lanes.util.times import format_clock_time, format_duration
from lanes.views.wording import receipt_text
from runners.commands.launch import LaunchResult
from runners.remote.sync import flush_remote
from runners.signals.send import send_to_worker
from runners.snapshot.worker_views import signal_view
from tui.cli.report.transcript import LaneTranscript, time_of_day

POLL_SECONDS = 0.2
SIGNALS_BY_KEY: dict[str, SignalName] = {"q": "drain", "s": "drain", "h": "drain", "c": "run_now", "n": "run_now"}
KEY_HINT = "q stop after this run · n skip the wait · ctrl+c cancel"


class ForegroundFollower:
    """Prints the activity of some supervisors until they stop, and turns key presses into signals."""

    def __init__(
        self, reader: RepoReader, supervisor_ids: dict[str, str], transcripts: list[LaneTranscript], *, quiet: bool
    ) -> None:
        self.reader, self.supervisor_ids, self.quiet = reader, supervisor_ids, quiet
        self.live_transcripts = {transcript.lane: transcript for transcript in transcripts}
        self.name_width = max(map(len, supervisor_ids)) if len(supervisor_ids) > 1 else 0
        self.interactive = not quiet and _owns_terminal()
        self._started = time.monotonic()
        self._phases: dict[str, PhaseChanged | None] = {}
        self._receipts: dict[str, str] = {}  # the last state printed for each signal that we sent, by id
        self._footer = ""
        self._caught_os_signals: list[int] = []

    def follow(self) -> dict[str, LaunchResult]:
        """Follow the supervisors until all have stopped, and return each one's result by worker name."""
        if signal.getsignal(signal.SIGHUP) == signal.SIG_DFL:
            signal.signal(signal.SIGHUP, signal.SIG_IGN)
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda number, _: self._caught_os_signals.append(number))
        ended: dict[str, LaunchResult] = {}
        with self._cbreak_mode():
            while self.live_transcripts:
                for worker in list(self.live_transcripts):
                    if result := self._poll_worker(worker):
                        ended[worker] = result
                        del self.live_transcripts[worker]
                if self.live_transcripts:
                    self._show_footer()
                    self._handle_input()
        if error := flush_remote(self.reader):
            self._print_lines("", [f"warning: {error}; all is kept here, and sent at the next contact"])
            return {worker: structs.replace(each, failed=True) for worker, each in ended.items()}
        return ended

    def _poll_worker(self, worker: str) -> LaunchResult | None:
        """Print a worker's new activity. Return its result once its supervisor has stopped, otherwise None."""
        transcript, history = self.live_transcripts[worker], self.reader.record.history(worker)
        our_supervisor = (
            history.supervisor if history.supervisor and history.supervisor.id == self.supervisor_ids[worker] else None
        )
        died = our_supervisor is not None and self.reader.has_died(worker, our_supervisor)
        self._report_receipts(worker, history)
        if not self.quiet:
            for source, event in transcript.read():
                self._print_lines(worker, source.format_event(event), source.item)
            if transcript.has_more:
                return None
        if our_supervisor and not died:
            self._report_phase(worker, history)
            return None
        if not died and self._is_flushing_to_remote(worker, history):
            return None
        stop = None if died else history.last_stop
        if history.displaced_supervisor and history.displaced_supervisor.id == self.supervisor_ids[worker]:
            stop = SupervisorStopped(f"{history.host} has taken the lane; its work here is kept", failed=True)
        reason = stop.reason if stop else f"its loop-tui process died; see {self.reader.repo.supervisor_log}"
        self._print_lines("", [f"{worker}: stopped: {reason}"])
        return LaunchResult(worker, self.supervisor_ids[worker], reason, failed=stop is None or stop.failed)

    def _is_flushing_to_remote(self, worker: str, history: WorkerHistory) -> bool:
        """Return whether a stopped supervisor may still be pushing its last facts and its lock to the remote."""
        has_successor = history.supervisor is not None and not history.supervisor.host
        return (
            bool(self.reader.settings().remote) and not has_successor and self.reader.supervisor_lock(worker).is_held()
        )

    def _report_phase(self, worker: str, history: WorkerHistory) -> None:
        """Print the worker's phase if it changed between runs. During a run, the transcript shows what happens."""
        phase, now = history.phase, time.time()
        in_a_run = history.open_runs or (
            phase and phase.state == "verifying" and history.supervisor and history.supervisor.runs
        )
        if in_a_run:
            self._phases[worker] = None  # otherwise the footer would keep counting down a skipped wait
        elif phase and phase != self._phases.get(worker):
            self._phases[worker] = phase
            text = f"{phase.state}: {phase.reason}"
            if phase.until and phase.state != "stopping":
                text += f" · next run at {format_clock_time(phase.until, now)}"
            self._print_lines(worker, [f"{time_of_day(now)}  · {one_line(text)}"])

    def _handle_input(self) -> None:
        """Wait briefly for a key press, then act on it and on any SIGINT or SIGTERM that was caught."""
        pause = (
            0
            if not self.quiet and any(transcript.has_more for transcript in self.live_transcripts.values())
            else POLL_SECONDS
        )
        if select.select([0] if self.interactive else [], [], [], pause)[0]:
            try:
                keys = os.read(0, 64)
            except OSError:
                keys = b""
            self.interactive = bool(keys)
            # Use only the first byte, because an arrow key's escape sequence ends in a letter.
            if name := SIGNALS_BY_KEY.get(keys[:1].decode("ascii", "ignore").lower()):
                self._send(name)
        while self._caught_os_signals:
            if self._caught_os_signals.pop() == signal.SIGINT:
                self._send("cancel")
            else:
                self._terminate_supervisors()

    def _send(self, name: SignalName) -> None:
        for worker in self.live_transcripts:
            self._receipts[send_to_worker(self.reader, worker, Signal(name), time.time()).id] = ""

    def _report_receipts(self, worker: str, history: WorkerHistory) -> None:
        """Print a receipt for each signal that we sent whose state has changed."""
        for sent in history.sent_signals:
            if self._receipts.get(sent.id, sent.state) != sent.state:
                self._receipts[sent.id] = sent.state
                self._print_lines("", [receipt_text(worker, signal_view(sent))])

    def _terminate_supervisors(self) -> None:
        """Send SIGTERM to our supervisors.

        This is used instead of `cancel`, because a scheduler's timeout must end the run without blocking the next
        start.
        """
        supervisors = (self.reader.record.history(worker).supervisor for worker in self.live_transcripts)
        for process in {each.process for each in supervisors if each and each.id in self.supervisor_ids.values()}:
            if process.is_alive():
                os.kill(process.pid, signal.SIGTERM)

    def _print_lines(self, lane: str, lines: list[str], item: str = "") -> None:
        if lines and not self.quiet:
            if item:
                self.name_width = max(self.name_width, len(worker_label(lane, item)))
            prefix = f"{worker_label(lane, item):{self.name_width}}  " if lane and self.name_width else ""
            self._clear_footer()
            _write("".join(to_printable(prefix + line) + "\n" for line in lines))

    def _show_footer(self) -> None:
        elapsed = int(time.monotonic() - self._started)
        waits = [phase.until for worker in self.live_transcripts if (phase := self._phases.get(worker)) and phase.until]
        remaining = [until - time.time() for until in waits if until > time.time()]
        countdown = (
            f" · next run in {format_duration(min(remaining))}" if remaining and len(self.live_transcripts) == 1 else ""
        )
        footer = f"{elapsed // 3600}:{elapsed // 60 % 60:02}:{elapsed % 60:02}{countdown} · {KEY_HINT}"
        if self.interactive and footer != self._footer:
            self._footer = footer
            _write(f"\r\x1b[K{clip(footer, shutil.get_terminal_size().columns - 1)}")

    def _clear_footer(self) -> None:
        if self._footer:
            self._footer = ""
            _write("\r\x1b[K")

    @contextmanager
    def _cbreak_mode(self) -> Iterator[None]:
        """Put the terminal in cbreak mode, so that keys arrive without Enter, and restore it afterwards."""
        modes = termios.tcgetattr(0) if self.interactive else None
        if modes:
            tty.setcbreak(0)
        try:
            yield
        finally:
            self._clear_footer()
            if modes:
                with suppress(termios.error):
                    termios.tcsetattr(0, termios.TCSADRAIN, modes)


def _owns_terminal() -> bool:
    """Return whether we run in a terminal's foreground. In the background, using it would stop this process."""
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        return False
    try:
        return os.tcgetpgrp(0) == os.getpgrp()
    except OSError:
        return True  # a terminal, though not our controlling one


def _write(text: str) -> None:
    """Write to stdout, and discard all further output if that fails."""
    try:
        sys.stdout.write(mask(text))
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # the terminal or the pipe is gone
