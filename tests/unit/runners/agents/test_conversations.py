"""The command lines that open Codex's and opencode's sessions, and what is read from their files afterwards."""

import json
import sqlite3
from contextlib import closing

import pytest

from lanes.model.types import Price, Tokens
from lanes.settings.agent import AgentSettings
from lanes.settings.agent_programs import AGENT_PROGRAMS
from runners.agents import AGENTS
from runners.agents.prices import PriceList

PRICES = PriceList({"m": Price(1e6, 1e6, 0, 0)})  # a dollar for each token


def test_the_registry_names_the_agents_that_have_conversations():
    assert all(each.has_conversations == bool(AGENTS[name].conversations) for name, each in AGENT_PROGRAMS.items())


@pytest.mark.parametrize(
    ("use", "args", "start", "dropped"),
    [
        ("claude", ["--max-budget-usd=3"], ["claude"], {"-p", "stream-json", "dontAsk", "--max-budget-usd=3"}),
        ("codex", ["--color", "never"], ["codex", "resume", "ID"], {"exec", "--json", "-", "never"}),
        ("opencode", [], ["opencode", "{workspace}"], {"run", "json", "--dir", "ERROR"}),
    ],
)
def test_a_session_opens_with_a_runs_options_but_the_headless_ones(use, args, start, dropped):
    headless = [*AGENTS[use].command(AgentSettings(use=use, model="m"), skip_permissions=False), *args]
    words = AGENTS[use].conversations.command(headless, "ID")
    assert words[: len(start)] == start
    assert {"ID", "--model", "m"} <= set(words)
    assert not dropped & set(words)


def test_only_what_a_codex_thread_has_added_since_is_charged(tmp_path):
    def record(second, kind, **payload):
        return json.dumps({"timestamp": f"1970-01-01T00:00:{second}Z", "type": kind, "payload": payload})

    def said(second, text):
        item = {"type": "UserMessage", "content": [{"text": text}]}
        return record(second, "event_msg", type="item_completed", item=item)

    def spent(second, total):
        return record(second, "token_usage_record", model="m", thread_token_usage={"input_tokens": total})

    (folder := tmp_path / "1970/01/01").mkdir(parents=True)
    lines = [said(10, "The prompt"), spent(11, 100), "{broken", said(30, "Mine"), spent(31, 130), spent(32, 130)]
    (folder / "rollout-1-ID.jsonl").write_text("\n".join(lines))
    transcript = AGENTS["codex"].conversations.read(tmp_path, ["ID"], tmp_path, 20, PRICES)
    assert (transcript.tokens, transcript.cost.usd) == (Tokens(30), 30)
    assert list(map(str, transcript.remarks)) == ["Operator: Mine"]


def test_opencode_is_charged_for_the_workspaces_sessions_and_an_unknown_database_tells_nothing(tmp_path):
    conversations, file = AGENTS["opencode"].conversations, tmp_path / "opencode.db"
    step = {"type": "step-finish", "tokens": {"input": 5}, "cost": 0.5}
    parts = [
        *(("main", 10, step), ("main", 31, step), ("child", 32, step), ("other", 33, step)),
        *(("main", 30, {"type": "text", "text": "Mine"}), ("main", 30, {"type": "text", "synthetic": True})),
    ]
    with closing(sqlite3.connect(file, isolation_level=None)) as database:
        database.execute("CREATE TABLE session (id, parent_id, directory)")
        assert conversations.read(file, [], tmp_path, 20, PRICES) is None
        database.execute("""CREATE TABLE message AS SELECT 1 AS id, '{"role": "user"}' AS data""")
        database.execute("CREATE TABLE part (message_id, session_id, time_created, data)")
        sessions = [("main", None, str(tmp_path)), ("child", "main", str(tmp_path)), ("other", None, "/")]
        database.executemany("INSERT INTO session VALUES (?, ?, ?)", sessions)
        rows = [(session, second * 1000, json.dumps(data)) for session, second, data in parts]
        database.executemany("INSERT INTO part VALUES (1, ?, ?, ?)", rows)
    transcript = conversations.read(file, [], tmp_path, 20, PRICES)
    assert (transcript.session, transcript.tokens, transcript.cost.usd) == ("main", Tokens(10), 1)
    assert list(map(str, transcript.remarks)) == ["Operator: Mine"]
    assert (conversations.has_session(file, "main"), conversations.has_session(file, "gone")) == (True, False)
