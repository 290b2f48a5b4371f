"""The uncommitted loop files of a lane that opens pull requests, as they travel between checkouts."""

import pytest

from runners.remote.sync import sync_before_start
from tests.support.machines import TOKEN
from tests.support.plans import TASK

LESSON = ".ai/knowledge/001-parts.md"


def exchange(*machines):
    for machine in machines:
        assert sync_before_start(machine.reader()) is None


def edit(machine, old, new):
    machine.write({TASK: machine.read(TASK).replace(old, new)})


@pytest.mark.long
def test_edits_from_several_checkouts_and_from_commits_arrive_once(machines):
    first = machines.set_up("true", land="pr")
    second, start = machines.clone(), first.git("rev-parse", "main")
    edit(first, "## Handoff\n", "## Handoff\n- [ ] One\n")
    edit(second, "not started", "begun")
    second.write({LESSON: "# Parts\n"})
    exchange(first, second, first)
    assert (first.read(TASK), first.read(LESSON)) == (second.read(TASK), "# Parts\n")

    first.commit({TASK: first.read(TASK).replace("## Decisions\n", "## Decisions\nCommitted\n")})
    first.git("push", "--quiet")
    edit(second, "[ ] One", "[x] One")
    (second.root / LESSON).unlink()
    exchange(second, fresh := machines.clone(), second)
    wanted = first.read(TASK).replace("[ ] One", "[x] One")
    assert (fresh.read(TASK), second.read(TASK), (fresh.root / LESSON).exists()) == (wanted, wanted, False)
    assert second.git("rev-parse", "main") == start

    second.git("restore", TASK)
    exchange(second)
    assert second.read(TASK) == wanted


def test_secrets_ignored_files_and_links_stay_on_their_machine(machines):
    first = machines.set_up("true", land="pr")
    (first.folder / "diary").write_text("Outside the repository\n")
    ignored = ".ai/knowledge/002-private.md"
    first.write({LESSON: f"Log in with {TOKEN}\n", ignored: "For my eyes\n", ".git/info/exclude": f"/{ignored}\n"})
    (first.root / ".ai/knowledge/003-link.md").symlink_to(first.folder / "diary")
    exchange(first, first)
    sent = machines.all_object_contents()
    assert [text in sent for text in ("Log in with", TOKEN, "For my eyes", "Outside")] == [True, False, False, False]
    assert TOKEN in first.read(LESSON)
