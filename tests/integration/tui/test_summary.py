"""What the operator is told of the night: on the first frame, by `brief`, and from afar."""

import re
import time
from contextlib import ExitStack
from datetime import UTC, datetime
from unittest.mock import Mock

import pytest
from markdown_it import MarkdownIt

from lanes.record import facts
from lanes.repo.paths import Repo
from runners.api.control import LocalControl
from tests.support.programs import without_sandbox_notice
from tests.support.project import LOOP_TUI, Project
from tests.support.samples.history import HOUR, MINUTE, NOW, SampleHistory, sample_history
from tests.support.screen import drive, row, text_of, until
from tests.support.terminal import Pty, Terminal
from tests.support.waiting import wait_for
from tui.cli.main import main
from tui.last_seen import SESSION_GAP_SECONDS, ViewingSession, save_session

QUESTION = "Use *[this](x)* ![or](y) <b>that</b> port?"


def first_frame(control, *keys, size=(80, 24)):
    frames = []

    async def script(pilot):
        frames.append(text_of(pilot.app))
        await pilot.press(*keys)

    drive(control, script, size)
    return frames[0]


def said(project, capsys, *args):
    main(["-C", str(project.root), *args])
    return capsys.readouterr().out


def looked_at(project, moment):
    save_session(Repo(project.root).common_dir, ViewingSession(moment - HOUR, moment))


def test_the_first_frame_tells_a_night_of_eight_hours(project):
    with sample_history(project) as sample:
        looked_at(project, NOW - 9 * HOUR)
        frame, small = first_frame(sample.control()), first_frame(sample.control(), size=(60, 15))
    assert small.split("\n")[2].split(maxsplit=2)[2].strip() == "24 landed · 1 failed run · +5 more"
    runs = {"billing": 8, "auth": 4, "search": 6, "ingest": 6, "docs": 4}  # one each is red, going, asking and held
    usd = 7 * 1.31 + (3 * 1.52 + 1.54) + (5 * 1.64 + 1.6) + 6 * 1.23 + (3 * 1.22 + 1.24)
    assert f"2 need you · 1 running · 1 waiting · ~${usd:.2f} of $60/week" in frame
    assert (
        f"{sum(runs.values())} runs · {sum(runs.values()) - 4} landed · 1 lane done · 1 to review · 1 failed" in frame
    )
    assert f"~${usd:.2f} spent" in frame
    assert "41m lost to limits" in frame
    assert row(frame, "auth").split()[2:4] == ["question", "5h50m"]
    assert "Postgres or SQLite for logins?" in frame
    assert "pytest -q" in row(frame, "billing")


def test_only_what_happened_since_the_last_key_is_counted_and_one_key_looks_further_back(project):
    async def script(pilot):
        assert "since 07:02" in (frame := text_of(pilot.app))
        assert "1 run · 1 landed · $2.00 spent" in frame
        await pilot.press("w")
        await until(pilot, "2 runs · 2 landed · $3.00 spent")
        await pilot.press("w", "w", "w", "w")
        await until(pilot, "1 run · 1 landed")

    with ExitStack() as cleanup:
        sample = SampleHistory(project.loop(), cleanup)
        sample.run("main", 5 * HOUR, 1, 1)
        sample.run("main", 10 * MINUTE, 2, 2)
        looked_at(project, NOW - HOUR)
        drive(sample.control(), script)


@pytest.mark.long
def test_to_look_is_to_press_a_key_and_a_reconnect_keeps_the_window(project):
    def opened(later, *keys):
        return first_frame(LocalControl(sample.repo, now=lambda: NOW + later), *keys)

    with sample_history(project) as sample:
        looked_at(project, NOW - HOUR)
        assert "since 07:02" in opened(0)
        assert "since 07:02" in opened(HOUR, "j"), "nobody pressed a key the time before"
        assert "since 07:02" in opened(HOUR + SESSION_GAP_SECONDS - MINUTE)
        assert "since 09:02" in opened(HOUR + SESSION_GAP_SECONDS + MINUTE)


def test_a_claim_is_told_apart_from_what_landed_and_leftovers_are_named(project):
    with sample_history(project) as sample:
        sample.file(".ai/lanes/export/DONE.md", "All done.\n", HOUR)
        sample.file(".ai/lanes/docs/session.lock", datetime.fromtimestamp(NOW - 7 * HOUR, UTC).isoformat(), 7 * HOUR)
        sample.add("auth", HOUR, facts.WorkspaceSynced("/srv/loop/shop/auth-0", "old", 2, 0), facts.Signal("run_now"))
        frame = " ".join(first_frame(sample.control()).split())
    assert "1 lane done · 1 only claimed done" in frame
    assert "not landed: auth" in frame
    assert "request waiting: auth" in frame
    assert "stale lock: docs" in frame


@pytest.fixture
def asked(project):
    """One run has landed, and the next has asked."""
    script = f"if [ $N = 1 ]; then commit a; else echo '{QUESTION}' > BLOCKED.md; fi; result 0.25"
    project.loop().agent(script, format="claude", budget={"usd": 10}).cli("run", code=None)
    return project


def test_brief_prints_the_same_as_text_markdown_and_json(asked):
    text = asked.cli("brief").stdout
    assert "2 runs · 1 landed · $0.50 spent\nBudget: $0.50 of $10" in text
    assert QUESTION in text.partition("Needs you\n  main, blocked")[2]
    assert "What was built\n  Write a · +1 −0 · no new tests · landed on main (main, run 1)" in text

    markdown = asked.cli("brief", "--markdown").stdout
    assert markdown.startswith("# shop, since ")
    assert "## Needs you\n\n- main, blocked" in markdown
    assert "Use *[this](x)* ![or](y) &lt;b&gt;that&lt;/b&gt; port?</li>" in MarkdownIt().render(markdown)

    told = asked.report("brief")
    assert (told["runs"], len(told["landed"]), told["usd"]) == (2, 1, 0.5)
    assert [(each["lane"], each["state"]) for each in told["needs_you"]] == [("main", "blocked")]

    looked_at(asked, time.time() - 3 * HOUR)
    assert datetime.fromisoformat(asked.report("brief")["since"]).timestamp() == pytest.approx(
        time.time() - 3 * HOUR, abs=10 * MINUTE
    )
    asked.cli("brief", "--since", "2999-01-01", code=2)
    later = asked.report("brief", "--since", datetime.now(UTC).isoformat())
    assert (later["runs"], later["landed"], len(later["needs_you"])) == (0, [], 1)
    assert asked.report("brief", "--since", "8h")["runs"] == 2
    assert "expected a length such as 8h" in asked.cli("brief", "--since", "soon", code=2).stderr

    assert without_sandbox_notice(asked.cli("status", "--short").stdout) == "1 needs you | $0.50 of $10\n"


def test_the_viewer_rings_and_sets_the_title_when_a_lane_comes_to_need_you(project):
    project.loop()
    with Pty([LOOP_TUI], project.env, project.root) as pty:
        pty.wait_for("\x1b]2;idle - shop")
        rings = pty.output().count("\a")
        project.write({"BLOCKED.md": "Which port?"})
        pty.wait_for("\x1b]2;1 needs you - shop")
        wait_for(lambda: pty.output().count("\a") == rings + 2, "the bell, beside the one that ends the title")
        pty.send("q")
        pty.wait_for("\x1b[23;0t")


@pytest.mark.long
def test_two_repositories_share_a_screen_and_marked_lanes_take_one_signal(project):
    project.loop("api", "web")
    other = Project(project.folder / "second")
    other.root = other.root.rename(other.folder / "blog")
    other.loop("web")
    with Terminal([LOOP_TUI, str(project.root), str(other.root)], project.env, project.folder) as terminal:
        screen = terminal.wait_for("q quit")
        assert "2 repositories" in screen
        names = [line[1:].split()[0] for line in screen.splitlines() if " idle " in line and "/" in line[:12]]
        assert sorted(names) == ["blog/web", "shop/api", "shop/web"]
        for name in names:
            terminal.press("Space" if name.endswith("web") else "j")
        terminal.press("p")
        terminal.wait_for(lambda screen: screen.count("‖ paused") >= 2)
    assert [each.lane("web")["state"] for each in (project, other)] == ["paused", "paused"]
    assert project.lane("api")["state"] == "idle"


def test_a_lane_that_works_on_above_a_candidate_needs_you(project, capsys, monkeypatch):
    monkeypatch.setattr("tui.cli.report.status.time", Mock(time=lambda: NOW))
    with sample_history(project) as sample:
        sample.add(
            "billing",
            MINUTE,
            facts.RunSettled("held", "candidate", "a gate", candidate=facts.Candidate("main", "a gate")),
        )
        assert "3 need you · 1 running" in first_frame(sample.control())
        assert said(project, capsys, "status", "--short").startswith("3 need you | 1 running")
        assert re.search(r"billing +running ! .* a gate · ", said(project, capsys, "status"))


def test_marks_are_named_and_those_that_the_filter_hides_take_no_signal(project):
    async def script(pilot):
        await pilot.press("space", "space")
        await until(pilot, "2 marked: api, web")
        await pilot.press("/", "z", "enter")
        await until(pilot, lambda text: "marked" not in text)
        await pilot.press("m")
        await until(pilot, "Message zed")

    drive(LocalControl(Repo(project.loop("api", "web", "zed").root)), script)
