"""Opens Claude Code's sessions for the operator, and reads its transcripts."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from types import MappingProxyType

from lanes.model.conversation import Remark
from lanes.model.types import Tokens
from lanes.util.shell_paths import locate
from lanes.util.times import parse_iso
from runners.agents.base import Conversations, Transcript
from runners.agents.claude.account import STATE_FOLDER
from runners.agents.claude.meter import USAGE_KEYS
from runners.agents.json_fields import JsonFields, read_objects
from runners.agents.prices import PriceList

# The prefixes of the user entries that Claude Code writes itself.
_OWN_ENTRIES = ("<command-", "<local-command-", "<bash-std", "<task-notification", "[Request interrupted")


class ClaudeConversations(Conversations):
    """Claude Code's sessions, each of which is a file in a folder for its project."""

    # Background sessions belong to a daemon, which may be outside our sandbox.
    variables = MappingProxyType({"CLAUDE_CODE_DISABLE_AGENT_VIEW": "1"})
    headless_options = MappingProxyType(
        {
            **dict.fromkeys(("-p", "--verbose", "--include-partial-messages", "--include-hook-events"), 0),
            **dict.fromkeys(("--no-session-persistence", "--forward-subagent-text"), 0),
            **dict.fromkeys(("--output-format", "--max-turns", "--max-budget-usd", "--permission-prompts"), 1),
        }
    )

    def command(self, headless: Sequence[str], session: str | None) -> list[str]:
        # Ask the operator about the calls that an unattended run would be denied.
        words = ["default" if word == "dontAsk" else word for word in self.without_headless_options(headless)]
        return [*words, *(["--resume", session] if session else [])]

    def store(self, env: Mapping[str, str]) -> Path:
        return locate(STATE_FOLDER, env)[0] / "projects"

    def has_session(self, store: Path, session: str) -> bool:
        return any(store.glob(f"*/{session}.jsonl"))

    def read(
        self, store: Path, sessions: Sequence[str], workspace: Path, since: float, prices: PriceList
    ) -> Transcript | None:
        transcript, calls = Transcript(), dict[str, JsonFields]()
        for session in sessions:
            for file in store.glob(f"*/{session}.jsonl"):
                transcript.session = session
                for path in (file, *file.with_suffix("").glob("subagents/**/*.jsonl")):
                    for entry in read_objects(path):
                        if (at := parse_iso(entry.text("timestamp")) or 0) < since:
                            continue
                        if (message := entry["message"])["usage"] and message.text("model") != "<synthetic>":
                            calls[message.text("id")] = message  # each of a message's entries repeats its usage
                        if path == file and (text := _spoken_text(entry)):
                            transcript.remarks.append(Remark(entry.text("type") != "assistant", text, at))
        for message in calls.values():
            tokens = Tokens(*map(message["usage"].count, USAGE_KEYS))
            transcript.add_call(tokens, prices.estimate(message.text("model"), tokens))
        return transcript if sessions else None


def _spoken_text(entry: JsonFields) -> str:
    message, attachment = entry["message"], entry["attachment"]
    if any(map(entry.flag, ("isMeta", "isSidechain", "isCompactSummary"))) or message.text("model") == "<synthetic>":
        return ""
    blocks = (block.text("text") for block in message.objects("content"))
    queued = attachment.text("prompt") if attachment.text("type") == "queued_command" else ""  # typed during a turn
    text = (queued or message.text("content") or "\n".join(blocks)).strip()
    return "" if text.startswith(_OWN_ENTRIES) else text
