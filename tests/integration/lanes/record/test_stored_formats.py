"""What an earlier version stored must open whole. The fixtures were written by it, and never change."""

import json
import sqlite3
from contextlib import closing

from lanes.record.database import MIGRATIONS
from tests import ROOT

FORMAT_1 = ROOT / "tests/fixtures/format-1"


def test_a_record_and_settings_of_format_1_are_read_untouched_and_migrated_by_a_write(project):
    project.loop("api", "web").commit({".ai/loop.yaml": (FORMAT_1 / "loop.yaml").read_text()})
    path = project.root / ".git/loop-tui/record.db"
    path.parent.mkdir()
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript((FORMAT_1 / "record.sql").read_text())
    reported = json.loads((FORMAT_1 / "runs.json").read_text())
    for run in reported:  # a gate's `detail` came later, and is empty for what format 1 stored
        run["gates"] = [gate | {"detail": ""} for gate in run["gates"]]

    def stored():
        with closing(sqlite3.connect(path)) as connection:
            facts = connection.execute("SELECT * FROM facts ORDER BY seq").fetchall()
            return connection.execute("PRAGMA user_version").fetchone()[0], facts

    def is_whole():
        runs = [{field: run[field] for field in reported[0]} for run in project.runs()]
        lanes = {lane["name"]: (lane["state"], lane["spent"]["usd"]) for lane in project.status()["lanes"]}
        return runs == reported and lanes == {"api": ("paused", 1.0), "web": ("review", 0.75)}

    _, facts = stored()
    assert is_whole()
    assert project.status()["problems"] == []
    assert stored() == (1, facts)

    project.signal("freeze_scope", lane="web")
    version, migrated = stored()
    assert (version, migrated[: len(facts)]) == (len(MIGRATIONS), facts)
    assert is_whole()
    web = project.reader().read_named_worker("web")
    assert [sent.signal.text for sent in web.history.pending_signals()] == ["Use the new logo"]
    assert (web.settings.land, web.settings.fail_wait, web.settings.agent.model) == ("review", 5400, "opus")
