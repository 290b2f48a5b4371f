"""The inbox. No supervisor is started: what is checked is what each decision leaves in the record."""

import re
from unittest.mock import Mock

import pytest

from lanes.model.spending.budget import REVIEW_MINUTES
from lanes.model.types import MarkerFile
from lanes.record import facts
from lanes.repo.paths import Repo
from lanes.state.worker import claim_digest
from lanes.views.inbox import inbox_rows
from runners.api.control import LocalControl
from runners.api.work.changes import GetRunChanges
from runners.client.multi_repo import MultiRepo
from tests.support.project import Project
from tests.support.samples.history import HOUR, MINUTE, NOW, costly_history, sample_history
from tests.support.screen import drive, row, text_of, until
from tui.review_timer import IDLE_SECONDS


@pytest.fixture(autouse=True)
def spawn(monkeypatch):
    monkeypatch.setattr("runners.signals.send.DetachedSupervisor", started := Mock())
    return started


@pytest.fixture
def sample(project):
    with sample_history(project) as sample:
        yield sample


def offer(sample, ago, number, *commits):
    """A further candidate of `search`, on top of its first."""
    project = sample.project
    project.git("switch", "--quiet", "--detach", "loop/search/0")
    for files in commits:
        for name, content in files.items():
            path = project.root / name
            path.unlink() if content is None else path.write_bytes(content)
        project.git("add", "--", *(f":(literal){name}" for name in files))
        project.git("commit", "--quiet", "-m", "Rank the results")
    candidate = facts.Candidate(project.git("rev-parse", "HEAD").strip(), "autonomy L1: every change waits for you")
    project.git("switch", "--quiet", "main")
    return sample.run("search", ago, number, 1, "candidate", candidate.reason, candidate=candidate)


def troubles(sample):
    offer(sample, 2 * HOUR, 7, {"src/search/rank.py": b"def rank(hits):\n    return sorted(hits)  # by name\n"})
    sample.start("export", HOUR, 4109)
    sample.begin_run("export", HOUR, 1)
    sample.add(
        "ingest", 30 * MINUTE, facts.EnginePaused("checkpoint", "checkpoint at 5 commits; approve with `resume`")
    )
    sample.add("ingest", 30 * MINUTE, facts.PhaseChanged("paused", "checkpoint at 5 commits", needs_you=True))
    claim = MarkerFile(".ai/lanes/docs/DONE.md", "The manual covers refunds too.\n")
    sample.file(claim.path, claim.text, 10 * MINUTE)
    failed = facts.CheckResult("mkdocs build", "done check", "failed", "exit 1", 2, "refunds.md is missing")
    disproof = facts.ClaimVerified(claim_digest(claim), "false done claim: mkdocs build fails", "It fails.")
    sample.add("docs", 9 * MINUTE, facts.EvidenceRecorded("", (failed,)), disproof)


def recorded(sample, kind):
    """The made-up nights have signals of their own for two lanes."""
    return [(each.lane, each.fact) for each in sample.record.facts_of_kind(kind) if each.lane not in ("billing", "old")]


def selected(text):
    return next((line for line in text.split("\n") if line.startswith("▌")), "")


async def on(pilot, wanted):
    return await until(pilot, lambda text: wanted in selected(text))


async def typed(pilot, prompt, *keys):
    await until(pilot, prompt)
    await pilot.press(*keys)


@pytest.mark.long
def test_a_morning_is_cleared_in_a_few_keys(sample, spawn):
    troubles(sample)

    async def script(pilot):
        await until(pilot, "Inbox 6")
        await pilot.press("2")
        text = await until(pilot, "SQLite: the shop runs on one server.")
        assert row(text, "auth").split()[-2:] == ["?", "question"]
        await pilot.press("b")
        text = await until(pilot, "+ CREATE INDEX products_by_name")
        assert "! held by a gate" in selected(text)
        assert "pytest -q: flaky" in text
        await pilot.press("j", "R")
        text = await until(pilot, "Reject run 7 of search?")
        await pilot.press("n", "o", "enter")
        await on(pilot, "crash")
        await pilot.press("r")
        await on(pilot, "checkpoint")
        await pilot.press("r")
        text = await on(pilot, "not really done")
        assert "refunds.md is missing" in await until(pilot, "Not done")
        await pilot.press("o")
        await typed(pilot, "Reopen docs?", "y")
        await on(pilot, "Index products by name")
        await pilot.press("A")
        await typed(pilot, "Accept run 6 of search?", "y")
        text = await until(pilot, lambda text: "accepting" in text and len(recorded(sample, facts.Signal)) == 6)
        assert "rejecting" in text
        await until(pilot, lambda _: not pilot.app.workers)
        for _ in range(20):  # a late receipt may take the refusal's place
            await pilot.press("g", "A")
            if "Cannot accept: search is accepting already" in text_of(pilot.app):
                return
        pytest.fail(f"a second accept was not refused:\n{text_of(pilot.app)}")

    drive(sample.control(), script)
    assert sorted((lane, each.name, each.run, each.text) for lane, each in recorded(sample, facts.Signal)) == [
        ("auth", "answer", "", "SQLite: the shop runs on one server."),
        ("docs", "reopen", "", ""),
        ("export", "resume", "", ""),
        ("ingest", "resume", "", ""),
        ("search", "accept", "20270309-search-6", ""),
        ("search", "reject", "20270309-search-7", "no"),
    ]
    assert not (sample.project.root / ".ai/lanes/auth/BLOCKED.md").exists()
    assert any("export" in call.args[1] for call in spawn.call_args_list)


def test_a_question_has_its_log_on_a_tall_screen_and_a_stray_key_names_those_that_work(sample):
    async def script(pilot):
        await pilot.press("2")
        text = await until(pilot, "asked a question")
        assert (
            text.index("take the best guess") < text.index("What the agent did last") < text.index("asked a question")
        )
        await pilot.press("y")
        assert "Try a (answer) or b (take best guess)" in await until(pilot, "The key y (copy")

    drive(sample.control(), script, (160, 48))


def test_every_kind_is_listed_oldest_first_and_a_refusal_is_told(sample):
    troubles(sample)
    sent = sample.add("search", MINUTE, facts.Signal("accept", "20270309-search-7"))

    def inbox():
        return inbox_rows(sample.control().snapshot())

    assert [(each.owner, each.item.kind, each.item.pending_signal) for each in inbox()] == [
        ("auth", "question", ""),
        ("search", "candidate", "accept"),
        ("search", "candidate", "accept"),
        ("export", "crash", ""),
        ("ingest", "checkpoint", ""),
        ("docs", "claim", ""),
    ]
    sample.add("search", 0, facts.Receipt(sent.id, "refused", "pytest -q failed"))
    sample.file(".ai/lanes/docs/DONE.md", "Now it is done.\n", 0)
    *_, second, _, _, claim = inbox()
    assert (second.item.pending_signal, second.item.refusal) == ("", "accept: pytest -q failed")
    assert claim.item.summary.endswith("not verified")
    assert not claim.item.report


@pytest.mark.long
def test_refunds_in_a_second_repository(sample, tmp_path):
    (tmp_path / "other").mkdir()
    with costly_history(Project(tmp_path / "other")) as costly:

        async def script(pilot):
            await pilot.press("2", "j")
            await until(pilot, "CREATE INDEX")
            await pilot.press("|")
            assert re.search(r"CREATE TABLE .*│ 1   CREATE TABLE", text_of(pilot.app)), "side by side"
            await pilot.press("}")
            await until(pilot, "1 + def find(db, text):")
            await pilot.press("j")
            await until(pilot, "changed only its notes")
            await pilot.press("r")
            await typed(pilot, "feeds made no progress", "x", "enter")
            await on(pilot, "its budget is spent")
            await pilot.press("r")
            await typed(pilot, "how much more it may spend", "3", "enter")
            await until(pilot, lambda text: len(recorded(costly, facts.Signal)) == 2)

        drive(sample.control(), script, size=(160, 48), others=[costly.control()])
        assert [(lane, each.refund, each.strategy) for lane, each in recorded(costly, facts.Signal)] == [
            ("feeds", {}, "x"),
            ("mail", {"usd": 3}, ""),
        ]
    assert not recorded(sample, facts.Signal)


def test_what_all_workers_wait_for_is_one_entry(project):
    with costly_history(project) as sample:
        sample.file(".ai/lanes/api/BLOCKED.md", "## Question\nREST or RPC?\n", 0)
        sample.add("mail", 0, facts.CostCharged({"usd": 40}))
        entries = inbox_rows(sample.control().snapshot())
    assert [each.owner for each in entries if each.item.kind == "question"] == ["api"]
    assert [each.owner for each in entries if each.item.kind == "no_reward"] == ["feeds"]


def test_huge_binary_renamed_and_passing_files(sample):
    first = {"logo.png": b"\0\1" * 50, "big.txt": b"x\n" * 21_000, "key*.env": b"TOKEN=1\n", "a\tb.txt": b"\x1b[2Jhi\n"}
    first[".ai/lanes/search/task.md"] = b"# Lane: Search\n"
    moved = (sample.project.root / "db/migrations/004.sql").read_bytes()
    run = offer(sample, HOUR, 7, first, {"key*.env": None, "db/migrations/004.sql": None, "moved.sql": moved})
    repos = MultiRepo([sample.control()])
    [changes] = repos.query(GetRunChanges("search", run))
    files = {each.path: each for each in changes.files}

    def patch(path):
        return files[path].patch

    assert changes.files[-1].path == ".ai/lanes/search/task.md"
    assert patch("logo.png") == "A binary file of 100 bytes."
    assert patch("big.txt").startswith("Too large to show: 21,000 changed lines, 42,000 bytes.")
    assert files["key*.env"].change == "passing"
    assert "+TOKEN=1" in patch("key*.env")
    assert (files["moved.sql"].change, files["moved.sql"].old_path) == ("renamed", "db/migrations/004.sql")
    assert files["a\tb.txt"].added == 1
    assert "hi" in patch("a\tb.txt")


@pytest.mark.long
@pytest.mark.parametrize("read_only", [False, True])
def test_time_on_an_entry_is_booked_as_review_minutes(sample, read_only):
    clock = [NOW]

    async def script(pilot):
        async def after(seconds, key):
            clock[0] += seconds
            await pilot.press(key)

        await after(HOUR, "2")  # on another screen
        await after(30, "j")
        await after(HOUR, "}")  # away from the desk
        await after(60, "1")
        await after(HOUR, "2")
        assert ("A accept" in text_of(pilot.app)) != read_only
        await after(15, "q")

    drive(LocalControl(sample.repo, now=lambda: clock[0], read_only=read_only), script)
    booked = [(lane, each.run, each.amounts[REVIEW_MINUTES]) for lane, each in recorded(sample, facts.CostCharged)]
    run = "20270309-search-6"
    expected = [("auth", "", 0.5), ("search", run, 0.25), ("search", run, IDLE_SECONDS / 60 + 1)]
    assert sorted(booked) == ([] if read_only else expected)


def test_an_empty_inbox_says_what_to_do(project):
    project.loop("api")

    async def script(pilot):
        await pilot.press("2", "b", "A", "r", "}", "enter")
        await until(pilot, "Nothing needs you. Press 3")

    drive(LocalControl(Repo(project.root)), script)


def test_a_decision_never_goes_to_a_question_that_the_operator_has_not_seen(sample):
    async def script(pilot):
        await pilot.press("2")
        await on(pilot, "Postgres or SQLite")
        await pilot.press("a")
        await until(pilot, "Your answer")
        sample.file(".ai/lanes/auth/BLOCKED.md", "## Question\nDrop the table?\n\n## Best guess\nYes\n", 6 * HOUR)
        await pilot.press("y", "enter")
        await until(pilot, "asks something else")

        await until(pilot, "auth · Drop the table?")
        await pilot.press("g")
        await on(pilot, "Drop the table?")
        (sample.project.root / ".ai/lanes/auth/BLOCKED.md").unlink()
        await on(pilot, "Which columns?")
        await pilot.press("b")
        await until(pilot, "press again if you mean export")
        assert "export" not in dict(recorded(sample, facts.Signal))
        await pilot.press("b")
        await until(pilot, lambda _: "export" in dict(recorded(sample, facts.Signal)))

    sample.file(".ai/lanes/export/BLOCKED.md", "## Question\nWhich columns?\n\n## Best guess\nAll\n", 5 * HOUR)
    drive(sample.control(), script)
