"""A night that the real engine worked, cleared by keyboard in a real terminal."""

import re

from lanes.record import facts
from tests.support.programs import without_sandbox_notice
from tests.support.project import LOOP_TUI
from tests.support.screen import row
from tests.support.terminal import Terminal
from tests.support.waiting import wait_for

# `hook` is what an agent's CLI does after each tool call.
AGENT = f"""
hook() {{ echo '{{"hook_event_name": "PostToolUse"}}' | {LOOP_TUI} _hook "$(dirname "$1")"; }}
case $LOOP_LANE-$N in
    auth-1) printf '## Question\\nPostgres or SQLite?\\n' > .ai/lanes/auth/BLOCKED.md;;
    risky-1) commit db/migrations/1.sql 'DROP TABLE orders;';;
    search-1) commit db/migrations/2.sql 'CREATE INDEX by_name;';;
    feeds-1) ;;
    billing-1) commit tax.py;;
    billing-2) barrier working; hook "$1" > "$SCRATCH/told"; barrier told;;
    *) barrier "$LOOP_LANE-again";;
esac
result 0.5
"""
NIGHT = ("auth", "risky", "search", "feeds")  # in the order in which they come to need the operator


def test_a_morning(project):
    project.commit({"db/migrations/1.sql": "-- orders\n", "db/migrations/2.sql": "-- products\n"})
    project.loop(*NIGHT, "billing")
    project.agent(AGENT, "claude", budget={"usd": 50}, lanes={"feeds": {"no_reward": {"usd": 0.5}}})
    project.settings["agent"]["command"].append("{hook_settings}")
    project.configure(lease={"max_usd": 5})  # or the lanes that start first may lease all that `feeds` could have
    for lane in NIGHT:
        project.cli("run", "--lane", lane, "--runs", "1", code=None)
    project.start("--lane", "billing")
    project.reach("working")

    with Terminal([LOOP_TUI], project.env, project.root) as terminal:

        def select(lane):
            return terminal.wait_for(lambda screen: row(screen, lane).startswith("▌"))

        def fill(title, *values):
            terminal.wait_for(title)
            terminal.type("\t".join(values))
            terminal.wait_for(values[-1])
            terminal.press("Enter")

        screen = terminal.wait_for("q quit")  # the last line, so the frame is whole
        assert "4 need you · 1 running · $2.50" in without_sandbox_notice(screen)
        assert "6 runs · 1 landed · 2 to review" in screen
        assert "Postgres or SQLite?" in row(screen, "auth")

        terminal.press("2")
        terminal.wait_for("? question")
        select("auth")
        terminal.press("a")
        fill("Answer auth", "SQLite will do")

        terminal.wait_for("+ DROP TABLE orders;")
        terminal.press("R")
        fill("Reject run 1 of risky?", "Keep the orders")

        terminal.wait_for("+ CREATE INDEX by_name;")
        terminal.press("A")
        terminal.wait_for("Accept run 1 of search?")
        terminal.press("y")

        select("feeds")
        terminal.press("r")
        fill("feeds made no progress", "Read the supplier's schema first")
        terminal.wait_for("nothing needs you")

        terminal.type("1/billinx\x7fg\rmRound per line\r")  # in one burst, as over a slow link
        terminal.wait_for("for the next tool call of run 2")
        project.open("working")
        project.reach("told")
        terminal.wait_for(lambda screen: re.search(r"delivered to run 2 at a tool call, at \d\d:\d\d", screen))
        terminal.press("q")
        assert terminal.exit_code() == 0

    assert "Round per line" in (project.scratch / "told").read_text()

    project.reach("auth-again")
    assert "SQLite will do" in project.prompt(2, "auth")
    assert not (project.root / ".ai/lanes/auth/BLOCKED.md").exists()

    project.reach("risky-again")
    assert "Keep the orders" in project.prompt(2, "risky")
    assert project.verdicts("risky")[0] == "rejected"
    assert project.git("show", "main:db/migrations/1.sql") == "-- orders"
    assert "DROP TABLE orders;" in project.saved("db/migrations/1.sql")

    wait_for(lambda: project.verdicts("search")[0] == "accepted", "the accepted work to land")
    assert project.git("show", "main:db/migrations/2.sql") == "CREATE INDEX by_name;"

    project.reach("feeds-again")
    assert "Read the supplier's schema first" in project.prompt(2, "feeds")
    signals = project.reader().record.facts_of_kind(facts.Signal)
    assert [each.fact.refund for each in signals if each.lane == "feeds"] == [{}]  # it has no budget of its own
