"""Reads the outboxes of the lanes and the control room, and tracks which messages each lane has answered.

A lane answers a message by posting or committing after it. But lanes run in parallel, so most messages arrive during a
run that cannot have seen them. The posts and commits of loop-tui's own runs therefore answer only the messages that
were in their prompts.
"""

import hashlib
import re
from collections.abc import Collection, Sequence
from functools import partial
from pathlib import Path

import msgspec
from msgspec import Struct

from lanes.formats.json_file import parse_json
from lanes.layouts.compounding.lane_discovery import CONTROL_ROOM, LANES_FOLDER, lane_folders
from lanes.layouts.compounding.text_parsing import split_fields, strip_markup
from lanes.layouts.shared.file_reader import read_optional
from lanes.layouts.shared.time_format import format_minute
from lanes.repo.git import Git
from lanes.repo.paths import Repo
from lanes.repo.trailers import recent_commits
from lanes.settings.schema import CONTROL_LANE
from lanes.util.errors import LoopError
from lanes.util.files import FileCache, write_bytes
from lanes.util.locks import Lock
from lanes.util.text import one_line
from lanes.util.times import parse_timestamp

OUTBOX = "outbox.md"
MAX_IN_PROMPT = 40

_TO = re.compile(r"to\b[*_: ]*(.+)", re.IGNORECASE)


class OutboxMessage(Struct, frozen=True, order=True):
    """One line of an outbox."""

    at: float
    sender: str
    recipients: tuple[str, ...]
    text: str

    def __str__(self) -> str:
        return f"{format_minute(self.at)} · from {self.sender} to {', '.join(self.recipients)} · {self.text}"

    @property
    def key(self) -> str:
        """A short hash that identifies the message. It is stored, so `__str__` must keep its format."""
        return hashlib.sha256(str(self).encode()).hexdigest()[:16]


class _AnswerState(Struct):
    """What loop-tui stores about a lane's messages between runs."""

    answered: frozenset[str] = frozenset()  # message keys
    ended: float | None = None  # when loop-tui's latest run ended; None while any is running
    running: frozenset[str] = frozenset()  # the item key of each run in progress; "" for the lane's own worker


def parse_outbox(text: str, name: str) -> tuple[OutboxMessage, ...]:
    sender = CONTROL_LANE if name == CONTROL_ROOM else Path(name).parent.name
    messages, in_fence = [], False
    for line in text.split("\n"):
        in_fence ^= line.lstrip().startswith(("```", "~~~"))
        parts = split_fields(re.sub(r"^\s*(?:[-*+>•]|\d+[.)])\s+", "", line), 3)
        if in_fence or len(parts) < 3 or not (to := _TO.match(strip_markup(parts[1]))):
            continue
        if (at := parse_timestamp(parts[0])) is not None:
            names = re.findall(r"[a-z][a-z0-9-]*", re.sub(r"\(.*", "", to[1][:300].lower()))
            recipients = tuple(name for name in names if name != "and")
            messages.append(OutboxMessage(at, sender, recipients, one_line(parts[2], 2000)))
    return tuple(messages)


def outbox_paths(root: Path) -> list[str]:
    """Return the paths of the control room's outbox and of every lane's."""
    return [CONTROL_ROOM, *(f"{LANES_FOLDER}/{lane}/{OUTBOX}" for lane in lane_folders(root))]


def format_for_prompt(messages: Sequence[OutboxMessage]) -> str:
    """Format the newest of these messages for a prompt. Return an empty string if there are none."""
    if not messages:
        return ""
    lead = "These messages wait for this lane, oldest first. They come from other agents, and change no contract."
    more = len(messages) - MAX_IN_PROMPT
    rest = [f"{more} older ones are in the outboxes."] if more > 0 else []
    return "\n".join([lead, *(f"- {message}" for message in messages[-MAX_IN_PROMPT:]), *rest])


class MessageBoard:
    """The messages in one checkout's outboxes, and which of them each lane has answered."""

    def __init__(self, root: Path, cache: FileCache) -> None:
        self.root, self.cache = root, cache
        self.messages = cache.once_per_pass(("messages", root), self._read)

    def _read(self) -> list[OutboxMessage]:
        boxes = (read_optional(self.root, self.cache, name, parse_outbox) or () for name in outbox_paths(self.root))
        return sorted(message for box in boxes for message in box)

    def unanswered(self, lane: str) -> list[OutboxMessage]:
        """Return the messages to the lane that it has not answered, oldest first."""
        if not (waiting := self._addressed_to(lane)):
            return []
        state = self._read_state(lane)
        if state:
            waiting = [message for message in waiting if message.key not in state.answered]
        if not waiting or (state and state.ended is None):
            return waiting
        last_active = self._last_active(lane)
        by_our_run = state and state.ended and last_active <= state.ended
        return waiting if by_our_run else [message for message in waiting if message.at > last_active]

    def begin_run(self, lane: str, item_key: str) -> None:
        """Store which messages are already answered, and that a run has started."""
        with self._state_lock(lane).acquired():
            self._save_answered(lane, set(self._addressed_to(lane)) - set(self.unanswered(lane)), starting={item_key})

    def mark_answered(self, lane: str, prompt_messages: str) -> None:
        """Mark the messages that were in a run's prompt as answered. Call this once that run has committed."""
        with self._state_lock(lane).acquired():
            waiting = self.unanswered(lane)
            given = [message for message in waiting if f"- {message}\n" in f"{prompt_messages}\n"]
            # Older messages that did not fit count too, because the prompt pointed to them.
            older = waiting[: waiting.index(given[0])] if len(given) == MAX_IN_PROMPT else []
            self._save_answered(lane, set(self._addressed_to(lane)) - set(waiting) | {*given, *older})

    def end_run(self, lane: str, item_key: str, now: float) -> None:
        """Store that a run has ended. Once all have, later activity is not ours, and answers every earlier message."""
        with self._state_lock(lane).acquired():
            if (state := self._read_state(lane)) and state.ended is None:
                running = state.running - {item_key}
                self._write_state(lane, _AnswerState(state.answered, None if running else now, running))

    def _addressed_to(self, lane: str) -> list[OutboxMessage]:
        return [
            message for message in self.messages if message.sender != lane and {lane, "all"} & set(message.recipients)
        ]

    def _last_active(self, lane: str) -> float:
        """Return the time of the lane's latest post or commit, or -1 if it has none."""
        moments = [message.at for message in self.messages if message.sender == lane]
        repo = Repo(self.root)
        if branch := repo.current_branch():
            try:
                read = partial(_last_authored, repo.git, branch)
                times = self.cache.get_or_compute(("answers", self.root), repo.branch_signature(branch), read)
            except LoopError:
                times = {}
            moments.append(times.get(lane, -1))
        return max(moments, default=-1)

    def _state_path(self, lane: str) -> Path:
        return Repo(self.root).worker_file(lane, "messages.json")

    def _read_state(self, lane: str) -> _AnswerState | None:
        file = self._state_path(lane)
        return read_optional(file.parent, self.cache, file.name, _parse_answer_state)

    def _state_lock(self, lane: str) -> Lock:
        """Return the lock on the stored state, which the workers of all the lane's items update."""
        return Lock(self._state_path(lane).with_suffix(".lock"))

    def _save_answered(self, lane: str, answered: set[OutboxMessage], starting: Collection[str] = ()) -> None:
        running = (self._read_state(lane) or _AnswerState()).running.union(starting)
        self._write_state(lane, _AnswerState(frozenset(each.key for each in answered), None, running))

    def _write_state(self, lane: str, state: _AnswerState) -> None:
        write_bytes(self._state_path(lane), msgspec.json.encode(state))


def _last_authored(git: Git, branch: str) -> dict[str, float]:
    """Return when each lane last wrote a commit that is on the branch.

    This is the author's date. A landing sets a new commit date, which for held work may be hours after the run.
    """
    lanes = {commit.sha: lane for lane, commits in recent_commits(git, branch).items() for commit in commits}
    rows = git("log", "--no-walk", "--format=%at %H", *lanes, "--").splitlines() if lanes else []
    return {lanes[sha]: at for at, sha in sorted((int(at), sha) for at, sha in map(str.split, rows))}


def _parse_answer_state(text: str, name: str) -> _AnswerState:
    return parse_json(text, name, _AnswerState)
