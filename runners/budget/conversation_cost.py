"""Reads what a conversation cost from the agent's own files, as its output went to the operator's terminal."""

from pathlib import Path

import msgspec
from msgspec import Struct, structs

from lanes.record.run import Run
from lanes.util.files import read_tail, write_text
from runners.agents import AGENTS
from runners.agents.base import AgentReport, Transcript, is_session_id
from runners.budget.usage import Billing
from runners.hooks.config import HookLog
from runners.process.run_files import HOOKS_DIR

_SOURCE_FILE = "conversation.json"  # in a run's folder


class TranscriptSource(Struct, frozen=True):
    """Where a conversation is kept. It is saved with the run, so that it can be charged after a crash too."""

    store: str
    resumed: str  # the session that was opened, or "" for a new one
    is_subscription: bool

    def save(self, folder: Path) -> None:
        write_text(folder / _SOURCE_FILE, msgspec.json.encode(self).decode())

    @classmethod
    def load(cls, folder: Path) -> "TranscriptSource | None":
        try:
            return msgspec.json.decode(read_tail(folder / _SOURCE_FILE, 2**16), type=cls)
        except msgspec.DecodeError:  # its agent never started here
            return None


def read_transcript(folder: Path, run: Run) -> Transcript | None:
    """Return what was said and spent in the run, or None if the agent's files do not tell."""
    source, conversations = TranscriptSource.load(folder), AGENTS[run.dialect].conversations
    if source is None or conversations is None:
        return None
    begun = (str(row.get("id")) for row in HookLog(folder / HOOKS_DIR).rows("session"))  # as by /clear
    sessions = list(dict.fromkeys(filter(is_session_id, (source.resumed, *begun))))
    prices = Billing.load(folder).prices
    transcript = conversations.read(Path(source.store), sessions, Path(run.workdir), run.started, prices)
    return transcript and structs.replace(transcript, remarks=sorted(transcript.remarks, key=lambda each: each.at))


def conversation_report(transcript: Transcript | None, folder: Path) -> AgentReport:
    """Return the report by which a conversation is charged. No CLI's files have its side calls, as for a title."""
    if transcript is None:
        return AgentReport("success")
    source = TranscriptSource.load(folder)
    return AgentReport(
        "success",
        tokens=transcript.tokens,
        usd=transcript.cost.usd,
        usd_estimated=bool(transcript.cost.usd),
        guesses=transcript.cost.guesses,
        subscription=source is not None and source.is_subscription,
        session=transcript.session,
    )
