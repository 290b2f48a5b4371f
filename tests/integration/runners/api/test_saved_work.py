"""Which saved work is listed, and why it was saved."""

import pytest

from lanes.record import facts
from runners.api.work.saved_work import ListSavedWork

LINES = "".join(f"{number}\n" for number in range(20))


def test_only_work_that_is_nowhere_else_is_listed_with_why_it_was_saved(project):
    def save(files, subject, on="main"):
        project.git("switch", "--quiet", "--detach", on)
        project.commit(files, subject)
        commit = project.git("rev-parse", "HEAD")
        project.git("update-ref", f"refs/loop/saved/main/{commit[:12]}", commit)
        project.git("switch", "--quiet", "main")
        return commit

    def reject(commit, more=""):
        record.add(
            "main",
            facts.RunSettled("", "rejected", f"rejected (No); saved as refs/loop/saved/main/{commit[:12]}{more}"),
        )

    project.loop().commit({"long.txt": LINES})
    record = project.reader().record
    half = save({"a b.txt": "half\n"}, "Half")
    reject(save({"a b.txt": "whole\n"}, "Whole", on=half))
    save({"a b.txt": "whole\n", ".ai/task.md": "other notes"}, "The same again")
    cancelled = save({"c.txt": "c\n"}, "Cut off")
    record.add("main", facts.RunStarted("r", 7, 0, "", "claude", "claude"))
    record.add("main", facts.RunSettled("r", None, "cancelled; its work is kept on loop/main/0", (cancelled,)))
    rebased = save({"long.txt": LINES + "end\n"}, "Lands after a rebase")
    project.commit({"long.txt": "start\n" + LINES})
    project.git("cherry-pick", rebased)
    in_place = save({"d.txt": "d\n"}, "In place")
    project.git("merge", "--ff-only", in_place)
    project.git("revert", "--no-edit", in_place)
    reject(in_place, "; reverted by 1234")

    assert {each.subject: each.reason for each in ListSavedWork("").answer(project.reader(), 0)} == {
        "Whole": "rejected (No)",
        "Cut off": "run 7: cancelled",
        "In place": "rejected (No)",
    }


@pytest.mark.long
@pytest.mark.parametrize("taken_back_by", ["undo", "git revert"])
def test_rejected_work_is_listed_although_the_same_change_once_landed(project, taken_back_by):
    # The base is searched only from the date of the saved work on.
    project.loop().agent("export GIT_AUTHOR_DATE=2020-01-01T00:00:0$N; commit a.txt same").cli("run", "--once")
    if taken_back_by == "undo":
        project.cli("undo", "--run", project.runs()[0]["id"])
    else:
        project.git("revert", "--no-edit", project.git("rev-list", "-1", "main", "--", "a.txt"))
    project.configure(land="review").cli("run", "--once", code=None)
    project.cli("reject", "--reason", "No")
    assert not project.landed("a.txt")
    assert [each.reason for each in ListSavedWork("").answer(project.reader(), 0)] == ["rejected (No)"]
