"""Searching, filtering, expanding, copying and merging the activity."""

import base64
import json
import os
import re
import threading

import pytest

from lanes.repo.paths import Repo
from runners.agents import AGENTS
from runners.api.control import LocalControl
from runners.api.work import logs
from runners.client.log_source import LogSource
from runners.client.multi_repo import MultiRepo
from tests.support.project import LOOP_TUI, Project
from tests.support.samples.history import sample_history, text, tool
from tests.support.screen import drive, text_of, until
from tests.support.sshd import Sshd
from tests.support.terminal import Pty, Terminal
from tests.support.waiting import wait_for
from tui.terminal import clipboard

FAILURE = "collected 12 items\nE   assert 1999 == 2000\n1 failed, 11 passed"
LONG = "The table has " + "many " * 20 + "rates in it, up to Zanzibar."


@pytest.fixture
def sample(project):
    with sample_history(project) as sample:
        sample.stream(
            "20270309-billing-2",
            text(19_800, "A Quokka at the start.")
            + tool(19_790, 2, "Bash", "pytest -x", FAILURE, failed=True)
            + [line for number in range(900) for line in text(19_780 - number / 2, f"step {number}")]
            + text(19_300, "A quokka at the end."),
        )
        yield sample


def append(sample, run, lines):
    with (sample.repo.run_dir(run) / "stdout").open("a") as file:
        file.writelines(json.dumps(line) + "\n" for line in lines)


def cursor(screen):
    return next((line for line in screen.split("\n") if line.startswith("▌")), "")


async def cursor_on(pilot, words):
    return await until(pilot, lambda screen: words in cursor(screen) and "searching" not in screen)


async def zoom_billing(pilot):
    page = pilot.app.main_screen.pages["lanes"]
    await until(pilot, "billing")
    while page.table.selected.name != "billing":
        page.move(1)
    await pilot.press("enter")
    await until(pilot, "rounding test fails")
    return page


async def search(pilot, words, **options):
    await pilot.press("/")
    pilot.app.focused.value = words
    await pilot.press("enter", **options)


def highlighted(app):
    strips = app.screen._compositor.render_strips()
    return [segment.text for strip in strips for segment in strip if segment.style and segment.style.reverse]


def test_a_search_reaches_earlier_runs_and_outputs_and_goes_round(sample, monkeypatch):
    monkeypatch.setattr(logs, "MAX_PARSED_BYTES", 0)

    async def script(pilot):
        await zoom_billing(pilot)
        await search(pilot, "quokka")
        assert "/quokka" in await cursor_on(pilot, "quokka at the end")
        await pilot.press("N")
        await cursor_on(pilot, "Quokka at the start")
        assert highlighted(pilot.app) == ["Quokka"]
        await pilot.press("N")
        assert "going on from the end" in await cursor_on(pilot, "quokka at the end")
        await pilot.press("n")
        await cursor_on(pilot, "Quokka at the start")
        await search(pilot, "1999 ==")
        assert "│ collected 12 items" in await cursor_on(pilot, "│ E   assert 1999 == 2000")
        await search(pilot, "wombat")
        await until(pilot, "No match for wombat in this log")
        await pilot.press("escape")
        assert "/wombat" not in text_of(pilot.app)
        await pilot.press("escape", "/", "d", "o")
        await until(pilot, lambda screen: "/do" in screen and "ingest" not in screen)

    drive(sample.control(), script)


def test_keys_work_during_a_search_and_escape_stops_it(sample, monkeypatch):
    answer, steps, gate = logs.SearchLog.answer, [], threading.Event()

    def held(query, *args):
        steps.append(query)
        assert len(steps) < 3 or gate.wait(60)
        return answer(query, *args)

    monkeypatch.setattr(logs, "STEP_SECONDS", 0)
    monkeypatch.setattr(logs.SearchLog, "answer", held)

    async def script(pilot):
        await zoom_billing(pilot)
        await search(pilot, "wombat", wait_for_queries=False)
        await until(pilot, lambda screen: re.search(r"searching \d+%, Esc stops", screen) and len(steps) == 3)
        await pilot.press("k", wait_for_queries=False)
        assert "Edit" in cursor(text_of(pilot.app))
        await pilot.press("escape", wait_for_queries=False)
        gate.set()
        assert "searching" not in await cursor_on(pilot, "Edit")

    drive(sample.control(), script)
    assert len(steps) == 3


def test_errors_only_expanding_and_wrapping(sample):
    append(sample, "20270309-billing-8", text(2, LONG))

    async def script(pilot):
        await zoom_billing(pilot)
        await until(pilot, "Zanzibar")
        await pilot.press("W")
        assert "Zanzibar" not in await until(pilot, "no wrap")
        await pilot.press("E")
        screen = await until(pilot, "pytest -x")
        assert re.findall(r"run (\d) ·", screen) == ["2", "8"]
        assert "errors only · no wrap" in screen
        assert "retry 1/10" in screen
        assert "48 passed" not in screen
        await pilot.press("g")
        await cursor_on(pilot, "run 2")
        await pilot.press("j", "O")
        await until(pilot, "│ E   assert 1999 == 2000")
        await pilot.press("O")
        await until(pilot, lambda screen: "collected" not in screen)

    drive(sample.control(), script)


@pytest.mark.long
def test_the_merged_feed_is_live_and_searched_across_repositories(sample, tmp_path):
    (tmp_path / "other").mkdir()
    other = Project(tmp_path / "other")
    with sample_history(other) as second:
        repos = MultiRepo([sample.control(), second.control()])
        lanes = tuple(lane.name for lane in repos.snapshot().workers)
        source = LogSource(repos, lanes, merged=True)
        page = source.read(None, 20, earlier=True)
        feed, end = page.positioned, page.end
        while page.more_before:
            page = source.read(page.start, 20, earlier=True)
            feed[:0] = page.positioned
        assert [spot.at for _, spot in feed] == sorted(spot.at for _, spot in feed)
        for lane in lanes:
            own = repos.read_before(lane, None, 10**6).events
            assert tuple(event for event, spot in feed if spot.lane == lane) == own
        assert len({spot.lane for _, spot in feed}) == 10

        append(second, "20270309-billing-8", text(1, "fresh"))
        ((event, spot),) = source.read(end, 20, earlier=False).positioned
        assert (event.text, spot.lane) == ("fresh", list(repos.controls)[1] + "billing")

        first = list(source.search("need a store", None, earlier=False))[-1].hit
        twin = list(source.search("need a store", first, earlier=False))[-1].hit
        assert {first.lane, twin.lane} == {prefix + "auth" for prefix in repos.controls}
        assert list(source.search("need a store", twin, earlier=False))[-1].hit is None
    other.close()


@pytest.mark.long
def test_the_merged_feed_names_each_line_s_lane(sample):
    async def script(pilot):
        await zoom_billing(pilot)
        await pilot.press("M")
        await until(pilot, lambda screen: "all lanes ─" in screen and re.search(r"billing +Edit", screen))
        await search(pilot, "need a store")
        screen = await cursor_on(pilot, "need a store")
        assert re.search(r"auth +Sessions", screen)
        assert re.search(r"\d\d +(billing|search|ingest) ", screen)

    drive(sample.control(), script)


@pytest.mark.long
def test_a_search_sees_into_coloured_text_a_huge_line_and_a_check_s_output(project):
    project.loop(limit=1).agent(
        r"""
        seq -f %0200g 400; printf 'an \033[1mE\033[0mmu\n'; seq -f %0200g 400
        head -c 3000000 /dev/zero | tr '\0' x; echo ' numbat'; seq -f %0200g 400; echo work > work.txt
        """,
        checks=["printf 'bil%s\\nok\\n' by"],
    )
    project.cli("run", code=None)

    source = LogSource(MultiRepo([LocalControl(Repo(project.root))]), ("main",))
    for words in ("emu", "numbat", "bilby"):
        hit = list(source.search(words, None, earlier=True))[-1].hit
        assert words in source.full_event(hit, words).text.lower()


@pytest.mark.parametrize(
    ("dialect", "message"),
    [
        ("codex", {"type": "item.completed", "item": {"type": "command_execution", "aggregated_output": FAILURE}}),
        ("opencode", {"type": "tool_use", "part": {"state": {"output": FAILURE}}}),
        ("gemini", {"type": "tool_result", "output": FAILURE}),
        ("cursor", {"type": "tool_call", "tool_call": {"shellToolCall": {"result": {"failure": {"stdout": FAILURE}}}}}),
    ],
)
def test_each_agent_s_reader_keeps_the_whole_output(dialect, message):
    assert AGENTS[dialect].parse_events(json.dumps(message).encode())[-1].output == FAILURE


def copied(output):
    return [base64.b64decode(each).decode() for each in re.findall(r"\x1b\]52;c;([^\a]*)\a", output)]


@pytest.fixture
def failed(project):
    project.loop(limit=1).agent("echo reading; echo 'error: no such table: café'; echo bye")
    project.cli("run", code=None)
    return project


@pytest.mark.long
def test_copy_an_error_line_over_ssh_with_no_xclip(failed):
    with Sshd() as sshd, Pty(sshd.command([LOOP_TUI], failed.env, failed.root), {"PATH": os.defpath}) as pty:
        pty.wait_for("bye")
        pty.send("\rE")
        pty.wait_for("errors only")
        pty.send("/")
        pty.wait_for("earch the whole log")
        pty.send("table\r")
        pty.wait_for("/table")
        wait_for(lambda: pty.send("y") or copied(pty.output()), "the copy")
        pty.wait_for("Copied 1 line: error: no such table: café")
        pty.wait_for("/stdout")
        assert copied(pty.output())[-1] == "error: no such table: café"


def test_a_copy_gets_through_a_tmux_that_is_not_set_up_for_it(monkeypatch):
    with Terminal(["cat"], {}) as terminal:
        monkeypatch.setenv("TMUX", terminal._tmux("display", "-p", "#{socket_path},#{pid},0").strip())
        with Pty([*terminal._prefix, "attach"], {"PATH": os.defpath}) as outer:
            wait_for(lambda: terminal._tmux("list-clients"), "the client")
            clipboard.copy_with_tmux("café")
            outer.wait_for(base64.b64encode("café".encode()).decode())
        assert "\x1bPtmux;\x1b\x1b]52;c;" in clipboard.copy_sequence("café")


@pytest.mark.long
def test_the_entry_is_copied_whole_and_a_long_one_says_that_it_was_cut(sample, monkeypatch):
    sent = []
    monkeypatch.setattr(clipboard, "copy_with_tmux", sent.append)
    append(
        sample, "20270309-billing-8", tool(3, 1, "Bash", "make", FAILURE) + tool(2, 1, "Bash", "yes", "é\n" * 30_000)
    )

    async def script(pilot):
        await zoom_billing(pilot)
        await pilot.press("Y")
        await until(pilot, "Copied the first 49,334 of 60,003 characters")
        await pilot.press("k", "Y")
        await until(pilot, "Copied 4 lines")
        assert sent[-1] == f"make\n{FAILURE}"
        append(sample, "20270309-billing-8", tool(1, 1, "Bash", "cat <<X\n\tcc\nX", "all:\n\tcc -o it"))
        await pilot.press("G")
        await cursor_on(pilot, "cat <<X cc X")
        await pilot.press("Y")
        await until(pilot, "Copied 5 lines")
        assert sent[-1] == "cat <<X\n\tcc\nX\nall:\n\tcc -o it"
        await pilot.press("O")
        await until(pilot, "│     cc -o it")
        await pilot.press("G", "y")
        await until(pilot, lambda _: sent[-1] == "\tcc -o it")

    drive(sample.control(), script)
