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

from lanes.facts import Phase, Signal, SignalName, Stopped
from lanes.history import History
from lanes.survey import Survey
from lanes.text import clip, one_line, plain
from lanes.times import clock_time, span
from lanes.wording import receipt_text
from runners.contact import sign_off
from runners.dispatch import send
from runners.launch import Launch
from runners.snapshots import signal_view
from tui.cli.transcript import Transcript, time_of_day

POLL = 0.2
KEYS: dict[str, SignalName] = {"q": "drain", "s": "drain", "h": "drain", "c": "run_now", "n": "run_now"}
HINT = "q stop after this run · n skip the wait · ctrl+c cancel"


class Foreground:
    """Prints the activity of some supervisors until they stop, and turns key presses into signals."""

    def __init__(self, survey: Survey, shifts: dict[str, str], transcripts: list[Transcript], *, quiet: bool) -> None:
        self.survey, self.shifts, self.quiet = survey, shifts, quiet
        self.live = {transcript.lane: transcript for transcript in transcripts}
        self.width = max(map(len, shifts)) if len(shifts) > 1 else 0
        self.interactive = not quiet and _owns_terminal()
        self._began = time.monotonic()
        self._phases: dict[str, Phase | None] = {}
        self._receipts: dict[str, str] = {}  # the last state printed for each signal that we sent, by id
        self._footer = ""
        self._caught: list[int] = []

    def follow(self) -> dict[str, Launch]:
        """Follow the supervisors until all have stopped, and return each one's result by worker name."""
        if signal.getsignal(signal.SIGHUP) == signal.SIG_DFL:
            signal.signal(signal.SIGHUP, signal.SIG_IGN)
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda number, _: self._caught.append(number))
        ended: dict[str, Launch] = {}
        with self._single_keys():
            while self.live:
                for lane in list(self.live):
                    if result := self._catch_up(lane):
                        ended[lane] = result
                        del self.live[lane]
                if self.live:
                    self._show_footer()
                    self._listen()
        if trouble := sign_off(self.survey):
            self._say("", [f"warning: {trouble}; all is kept here, and sent at the next contact"])
            return {lane: structs.replace(each, failed=True) for lane, each in ended.items()}
        return ended

    def _catch_up(self, lane: str) -> Launch | None:
        """Print a worker's new activity. Return its result once its supervisor has stopped, otherwise None."""
        transcript, history = self.live[lane], self.survey.record.history(lane)
        ours = history.shift if history.shift and history.shift.id == self.shifts[lane] else None
        died = ours is not None and not ours.process.is_alive()
        self._report_receipts(lane, history)
        if not self.quiet:
            self._say(lane, [line for event in transcript.read() for line in transcript.lines(event)])
            if transcript.behind:
                return None
        if ours and not died:
            self._report_phase(lane, history)
            return None
        if died and self.survey.record.history(lane).shift != history.shift:
            return None  # it stopped normally after we read the history
        if not died and self._is_signing_off(lane, history):
            return None
        stop = None if died else history.stop
        if history.displaced and history.displaced.id == self.shifts[lane]:
            stop = Stopped(f"{history.host} has taken the lane; its work here is kept", failed=True)
        reason = (
            stop.reason if stop else f"its supervisor died; see {self.survey.repo.lane_file(lane, 'supervisor.log')}"
        )
        self._say("", [f"{lane}: stopped: {reason}"])
        return Launch(lane, self.shifts[lane], reason, failed=stop is None or stop.failed)

    def _is_signing_off(self, lane: str, history: History) -> bool:
        """Return whether a stopped supervisor may still be pushing its last facts and its lock to the remote."""
        has_successor = history.shift is not None and not history.shift.host
        return bool(self.survey.settings().remote) and not has_successor and self.survey.lock(lane).is_held()

    def _report_phase(self, lane: str, history: History) -> None:
        """Print the worker's phase if it changed between runs. During a run, the transcript shows what happens."""
        phase, now = history.phase, time.time()
        in_a_run = history.open_runs or (phase and phase.state == "verifying" and history.shift and history.shift.runs)
        if in_a_run:
            self._phases[lane] = None  # otherwise the footer would keep counting down a skipped wait
        elif phase and phase != self._phases.get(lane):
            self._phases[lane] = phase
            text = f"{phase.state}: {phase.reason}"
            if phase.until and phase.state != "stopping":
                text += f" · next run at {clock_time(phase.until, now)}"
            self._say(lane, [f"{time_of_day(now)}  · {one_line(text)}"])

    def _listen(self) -> None:
        """Wait briefly for a key press, then act on it and on any SIGINT or SIGTERM that was caught."""
        pause = 0 if not self.quiet and any(transcript.behind for transcript in self.live.values()) else POLL
        if select.select([0] if self.interactive else [], [], [], pause)[0]:
            try:
                keys = os.read(0, 64)
            except OSError:
                keys = b""
            self.interactive = bool(keys)
            # Use only the first byte, because an arrow key's escape sequence ends in a letter.
            if name := KEYS.get(keys[:1].decode("ascii", "ignore").lower()):
                self._send(name)
        while self._caught:
            if self._caught.pop() == signal.SIGINT:
                self._send("cancel")
            else:
                self._pass_on_termination()

    def _send(self, name: SignalName) -> None:
        for lane in self.live:
            self._receipts[send(self.survey, lane, Signal(name), time.time()).id] = ""

    def _report_receipts(self, lane: str, history: History) -> None:
        """Print a receipt for each signal that we sent whose state has changed."""
        for ticket in history.tickets:
            if self._receipts.get(ticket.id, ticket.state) != ticket.state:
                self._receipts[ticket.id] = ticket.state
                self._say("", [receipt_text(lane, signal_view(ticket))])

    def _pass_on_termination(self) -> None:
        """Send SIGTERM to our supervisors.

        This is used instead of `cancel`, because a scheduler's timeout must end the run without blocking the next
        start.
        """
        for lane in self.live:
            shift = self.survey.record.history(lane).shift
            if shift and shift.id == self.shifts[lane] and shift.process.is_alive():
                os.kill(shift.process.pid, signal.SIGTERM)

    def _say(self, lane: str, lines: list[str]) -> None:
        if lines and not self.quiet:
            prefix = f"{lane:{self.width}}  " if lane and self.width else ""
            self._clear_footer()
            _write("".join(plain(prefix + line) + "\n" for line in lines))

    def _show_footer(self) -> None:
        elapsed = int(time.monotonic() - self._began)
        waits = [phase.until for lane in self.live if (phase := self._phases.get(lane)) and phase.until]
        ahead = [until - time.time() for until in waits if until > time.time()]
        countdown = f" · next run in {span(min(ahead))}" if ahead and len(self.live) == 1 else ""
        footer = f"{elapsed // 3600}:{elapsed // 60 % 60:02}:{elapsed % 60:02}{countdown} · {HINT}"
        if self.interactive and footer != self._footer:
            self._footer = footer
            _write(f"\r\x1b[K{clip(footer, shutil.get_terminal_size().columns - 1)}")

    def _clear_footer(self) -> None:
        if self._footer:
            self._footer = ""
            _write("\r\x1b[K")

    @contextmanager
    def _single_keys(self) -> Iterator[None]:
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
        sys.stdout.write(text)
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # the terminal or the pipe is gone
