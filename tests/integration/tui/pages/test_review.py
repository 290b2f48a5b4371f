"""Reviewing held and landed work in the Inbox."""

import re
from contextlib import ExitStack
from pathlib import Path
from unittest.mock import Mock

import pytest
from msgspec import structs

from lanes.model.review import ChangeSummary
from lanes.record import facts
from runners.api.control import LocalControl
from runners.api.work.changes import GetLandedChanges
from runners.api.work.review import SaveDraft
from runners.signals.review_drafts import read_draft
from tests.support.plans import item_agent, prompts, states, write_plan
from tests.support.samples.history import HOUR, SampleHistory
from tests.support.screen import drive, text_of, until
from tests.support.ssh_hosts import ssh_control, ssh_servers, use_piped_ssh, wait_for_snapshot, write_script

DAY = 24 * HOUR


@pytest.fixture
def sample(project, monkeypatch):
    monkeypatch.setattr("runners.signals.send.DetachedSupervisor", Mock())
    write_plan(project, {number: [] for number in range(1, 11)}).configure(workers=2)
    with ExitStack() as cleanup:
        yield SampleHistory(project, cleanup)


def add_work(sample, number, *, lines=3, held=True, ago=HOUR, proof=None, changes_tests=False):
    """Commit a file for the item, and record that as held or as landed."""
    project, item, worker = sample.project, f"W-{number}", f"main@W-{number}"
    if held:
        project.git("switch", "--quiet", "--detach", "main")
    project.commit({f"part{number}.py": "".join(f"line_{number}_{each} = 1\n" for each in range(1, lines + 1))})
    commit, run = project.git("rev-parse", "HEAD"), sample.begin_run(worker, ago, 1, item)
    change = ChangeSummary(f"Part {number}", 1, lines, 0, changes_tests)
    candidate = facts.Candidate(commit, "ready for review") if held else None
    sample.add(
        worker,
        ago - number,
        facts.RunEnded(run, "success", "", None, 1, summary=f"I doubt part {number}."),
        facts.ItemOffered(run, item),
        facts.EvidenceRecorded(run, proof=proof),
        facts.RunSettled(run, "candidate" if held else "accepted", "", (commit,), candidate=candidate, change=change),
    )
    project.git("switch", "--quiet", "main")
    return run


def use_editor(project, monkeypatch, script):
    editor = write_script(project.scratch / "editor", f'echo "$@" > "{project.scratch}/opened"; {script}')
    monkeypatch.setenv("VISUAL", str(editor))


@pytest.mark.long
def test_ten_held_changes_are_read_and_decided_in_at_most_30_keys(sample):
    for number in range(1, 11):
        add_work(sample, number, lines=14 if number == 4 else 3)
    pressed, read = [], []

    async def script(pilot):
        async def press(*keys):
            pressed.extend(keys)
            await pilot.press(*keys)
            read.append(text_of(pilot.app))

        await press("2")
        for number in range(1, 11):
            read.append(await until(pilot, f"I doubt part {number}."))
            while re.search(r"↓ \d+ more", read[-1]):
                await press("pagedown")
            if number == 7:
                await press("R")
                await pilot.press(*"no")  # a reason is a comment
                await press("enter")
            else:
                await press("A", "y")
        await until(pilot, lambda _: len(sample.record.facts_of_kind(facts.Signal)) == 10)

    drive(sample.control(), script)
    assert len(pressed) <= 30
    assert len(set(re.findall(r"line_\d+_\d+ = 1", "".join(read)))) == 9 * 3 + 14
    decided = {each.lane: each.fact.name for each in sample.record.facts_of_kind(facts.Signal)}
    assert decided == {f"main@W-{number}": "reject" if number == 7 else "accept" for number in range(1, 11)}


def test_landed_work_comes_riskiest_first_however_old_and_stays_seen(sample, monkeypatch):
    proof = facts.Proof(1, 1)
    add_work(sample, 1, held=False, proof=proof)
    add_work(sample, 2, held=False, proof=proof, lines=30)
    add_work(sample, 3, held=False, proof=proof, changes_tests=True)
    add_work(sample, 4, held=False, ago=90 * DAY)
    use_editor(sample.project, monkeypatch, "true")

    async def script(pilot):
        await until(pilot, "4 landed changes to read")
        await pilot.press("2")
        text = await until(pilot, "I doubt part 4.")
        assert re.findall(r"^.Part (\d)", text, re.MULTILINE) == list("4321")
        await pilot.press("enter", "j", "e", "escape", "s")
        assert "3 landed changes to read" in await until(pilot, "I doubt part 3.")
        await pilot.press("u")
        await until(pilot, "Undo run 1 of main W-3?")
        await pilot.press("escape", "g", "enter", "G")
        await until(pilot, "line_1_3")
        await pilot.press("s", "y")

    drive(sample.control(), script, size=(100, 30))
    assert (sample.project.scratch / "opened").read_text() == f"+2 {sample.project.root}/part4.py\n"
    snapshot = sample.control().snapshot(since=sample.control().now() - DAY)
    assert (snapshot.unseen, len(snapshot.landed)) == (0, 3)


@pytest.mark.long
def test_a_read_only_screen_keeps_an_edited_copy_and_names_it(sample, monkeypatch):
    run = add_work(sample, 1)
    use_editor(sample.project, monkeypatch, 'echo mine >> "$2"')
    monkeypatch.setattr("tempfile.tempdir", str(sample.project.scratch))

    async def script(pilot):
        await pilot.press("2", "enter", "c")
        await until(pilot, "Cannot comment: this screen is read-only")
        await pilot.press("e")
        await until(pilot, "Your edited copy is kept in")

    drive(sample.control(read_only=True), script)
    assert Path((sample.project.scratch / "opened").read_text().split()[1]).read_text().endswith("mine\n")
    assert not read_draft(sample.repo, run)


@pytest.mark.long
def test_comments_outlast_the_connection_and_the_revision_is_accepted_with_what_needs_it(project, monkeypatch):
    project.commit({"W-1.py": "".join(f"line{number}\n" for number in range(1, 21))})
    agent = """
        case $I-$TRY in
            W-1-1) sed -i 's/line10/ten/; s/line11/eleven/' W-1.py; git commit -qam Spell; offer;;
            W-1-2) sed -i s/eleven/ELEVEN/ W-1.py; git commit -qam Shout;;
            *) finish;;
        esac
    """
    item_agent(write_plan(project, {1: [], 2: [1], 3: [2]}), agent, workers=1, land="review")
    project.cli("run", "--once", code=None)
    use_piped_ssh(project, monkeypatch)
    use_editor(project, monkeypatch, 'sed -i s/line20/twenty/ "$2"')

    async def write(pilot):
        await pilot.press("2", "enter")
        assert "line4" not in await until(pilot, "11 + eleven")
        await pilot.press("+")
        await until(pilot, "line4")
        await pilot.press("k", "k", "v", "j", "c", *"Why", "enter", "j", "j", "j", "e")
        await until(pilot, "Your edit is now 1 comment")
        await pilot.press("c", *"Half a")

    async def send(pilot):
        await pilot.press("2", "enter")
        assert "on removed lines 10-11" in await until(pilot, "Half a")
        await pilot.press("N", "d", "n", "n", "c", *"ll", "enter", "C", *"Go", "enter")
        await until(pilot, "! revised")
        text = await until(pilot, "Only what changed since your review")
        assert all(each in text for each in ("- eleven", "+ ELEVEN", "You asked", "Half all"))
        assert "- line10" not in text
        await pilot.press("w")
        await until(pilot, "- line10")

    async def accept(pilot):
        await pilot.press("2", "j")
        await until(pilot, "W-1, which must be accepted first")
        await pilot.press("space", "space", "A")
        await until(pilot, "Accept 2 changes?")
        await pilot.press("y")
        await until(pilot, lambda text: text.count("landed, seen") >= 2)

    for script in (write, send):
        with ssh_control(f"box:{project.root}") as there:
            wait_for_snapshot(there)
            drive(there, script, size=(100, 44))
    prompt = prompts(project, "W-1")[1]
    assert all(text in prompt for text in ("W-1.py:11\n> eleven\nHalf all", "W-1.py:20\n> line20", "twenty", "\nGo\n"))
    assert "Why" not in prompt.partition("The review of your work")[2].partition("twenty")[0]
    assert not list((project.reader().repo.state_dir / "reviews").iterdir())

    project.wait_stopped()
    project.cli("run", "--once", code=None)
    drive(LocalControl(project.reader().repo), accept, size=(100, 44))
    project.wait_stopped()
    assert [states(project)[item] for item in ("W-1", "W-2")] == ["landed", "landed"]


@pytest.mark.long
def test_a_comment_that_is_typed_while_the_host_is_out_of_reach_outlasts_the_screen(sample, monkeypatch):
    project, run = sample.project, add_work(sample, 1)
    use_piped_ssh(project, monkeypatch)

    async def write(pilot):
        await pilot.press("2", "enter", "c", *"Half")
        (project.scratch / "rc").write_text("exit 255")
        project.kill(*(each.pid for each in ssh_servers(project)))
        await pilot.press(*" a thought")
        await pilot.press("enter")
        await until(pilot, "kept on this machine")

    async def come_back(pilot):
        await until(pilot, lambda _: read_draft(sample.repo, run).comments[0].text == "Half a thought")
        await pilot.press("2")
        await until(pilot, "Half a thought")

    for script in (write, come_back):
        with ssh_control(f"box:{project.root}") as there:
            wait_for_snapshot(there)
            drive(there, script)
        if script is write:
            (project.scratch / "rc").unlink()
            LocalControl(sample.repo).execute(
                SaveDraft("", run, structs.replace(read_draft(sample.repo, run), note="Go"))
            )

    draft = read_draft(sample.repo, run)
    assert (draft.note, [each.text for each in draft.comments]) == ("Go", ["Half a thought"])
    assert not list(project.folder.glob("state/loop-tui/unsent/*/*"))


def test_as_one_diff_a_file_stands_once_unless_someone_else_edited_it_in_between(sample):
    project, runs = sample.project, []
    project.commit({"a": "0\n", "b": "0\n"})
    for number in (1, 2, 3):
        project.commit({"a": f"{number}\n", "b": f"{number}\n"})
        runs.append(run := sample.begin_run(f"main@W-{number}", HOUR, 1, f"W-{number}"))
        sample.add(f"main@W-{number}", 1, facts.RunSettled(run, "accepted", "", (project.git("rev-parse", "HEAD"),)))
        if number == 2:
            project.commit({"b": "mine\n"})

    works = sample.control().query(GetLandedChanges("", (runs[1], runs[2], runs[0])))
    edits = [{file.path: file.patch.split("\n")[-2:] for file in work.files} for work in works]
    assert edits == [{"a": ["-0", "+3"], "b": ["-0", "+2"]}, {"b": ["-mine", "+3"]}, {}]
    assert [work.run for work in works] == [runs[1], runs[2], runs[0]]
