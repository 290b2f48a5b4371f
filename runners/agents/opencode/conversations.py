"""Opens opencode's sessions for the operator, and reads them from its database."""

import sqlite3
from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path
from types import MappingProxyType
from typing import Any

from lanes.model.conversation import Remark
from lanes.settings.agent_programs import AGENT_PROGRAMS
from lanes.util.shell_paths import locate
from runners.agents.base import Conversations, Transcript
from runners.agents.json_fields import JsonFields
from runners.agents.opencode.meter import parse_tokens
from runners.agents.prices import Estimate, PriceList

_PARTS = """
    SELECT session.id, session.parent_id IS NULL, part.time_created / 1000.0,
        CAST(message.data AS BLOB), CAST(part.data AS BLOB)
    FROM session JOIN part ON part.session_id = session.id JOIN message ON message.id = part.message_id
    WHERE session.directory = ? AND part.time_created >= ? ORDER BY part.time_created
"""


class OpencodeConversations(Conversations):
    """opencode's sessions. Those of a workspace include the ones that its sub-agents had."""

    asks_trust = False
    headless_options = MappingProxyType(
        {
            **dict.fromkeys(("--thinking", "--print-logs", "--share"), 0),
            **dict.fromkeys(("--format", "--dir", "--title", "--log-level", "--variant"), 1),
        }
    )

    def command(self, headless: Sequence[str], session: str | None) -> list[str]:
        program, _, *options = self.without_headless_options(headless)
        return [program, "{workspace}", *options, *(["--session", session] if session else [])]

    def store(self, env: Mapping[str, str]) -> Path:
        return locate(AGENT_PROGRAMS["opencode"].state.folders[0], env)[0] / "opencode.db"

    def has_session(self, store: Path, session: str) -> bool:
        # If we cannot read its database, opencode still can.
        return store.exists() and _query(store, "SELECT 1 FROM session WHERE id = ?", session) != []

    def read(
        self, store: Path, sessions: Sequence[str], workspace: Path, since: float, prices: PriceList
    ) -> Transcript | None:
        if (rows := _query(store, _PARTS, str(workspace.resolve()), since * 1000)) is None:
            return None
        transcript = Transcript()
        for session, is_main, at, message_data, part_data in rows:
            message, part = JsonFields.parse(message_data), JsonFields.parse(part_data)
            if part.text("type") == "step-finish":
                tokens, usd = parse_tokens(part["tokens"]), part.number("cost")
                transcript.add_call(tokens, Estimate(usd) if usd else prices.estimate(message.text("modelID"), tokens))
            elif is_main and part.text("type") == "text" and not part.flag("synthetic"):
                transcript.session = session
                transcript.remarks.append(Remark(message.text("role") == "user", part.text("text"), at))
        return transcript


def _query(database: Path, statement: str, *values: object) -> list[Any] | None:
    """Return the statement's rows, or None if the database is missing or has other tables."""
    try:
        with closing(sqlite3.connect(f"{database.as_uri()}?mode=ro", uri=True)) as connection:
            return connection.execute(statement, values).fetchall()
    except sqlite3.Error:
        return None
