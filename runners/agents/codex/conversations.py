"""Opens Codex's threads for the operator, and reads their rollout files."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from types import MappingProxyType

from lanes.model.conversation import Remark
from lanes.util.times import parse_iso
from runners.agents.base import Conversations, Transcript
from runners.agents.codex.rollout import RolloutReader, find_rollout, sessions_folder, tokens_added
from runners.agents.json_fields import read_objects
from runners.agents.prices import PriceList


class CodexConversations(Conversations):
    """Codex's threads, each of which is a rollout file."""

    how_to_leave = "/quit"
    headless_options = MappingProxyType(
        {
            **dict.fromkeys(("--json", "-", "--skip-git-repo-check", "--ephemeral"), 0),
            **dict.fromkeys(("--color", "--output-schema", "--output-last-message", "-o"), 1),
        }
    )

    def command(self, headless: Sequence[str], session: str | None) -> list[str]:
        program, _, *options = self.without_headless_options(headless)
        # A shared daemon would run the tools outside our sandbox, and outlive the conversation.
        return [program, *(["resume", session] if session else []), "--no-daemon", *options]

    def store(self, env: Mapping[str, str]) -> Path:
        return sessions_folder(env)

    def has_session(self, store: Path, session: str) -> bool:
        return find_rollout(store, session) is not None

    def read(
        self, store: Path, sessions: Sequence[str], workspace: Path, since: float, prices: PriceList
    ) -> Transcript | None:
        transcript = Transcript()
        for session in sessions:
            if path := find_rollout(store, session):
                transcript.session = session
                _read_thread(path, since, prices, transcript)
        return transcript


def _read_thread(path: Path, since: float, prices: PriceList, transcript: Transcript) -> None:
    rollout = RolloutReader()
    for record in read_objects(path):
        before, at = rollout.tokens, parse_iso(record.text("timestamp")) or 0
        rollout.handle_record(record, prices)
        if at < since:
            continue
        if (added := tokens_added(before, rollout.tokens)).total:
            transcript.add_call(added, prices.estimate(rollout.model, added))
        item = record["payload"]["item"]
        if record["payload"].text("type") == "item_completed" and item.text("type") in ("UserMessage", "AgentMessage"):
            text = "\n".join(part.text("text") for part in item.objects("content"))
            transcript.remarks.append(Remark(item.text("type") == "UserMessage", text, at))
