"""The subject and the size that are recorded with a verdict."""

import pytest

from lanes.model.review import ChangeSummary
from lanes.record.facts import RunSettled


def changes(project):
    return [each.fact.change for each in project.reader().record.facts_of_kind(RunSettled) if each.fact.run]


@pytest.mark.long
@pytest.mark.parametrize("workspace", ["worktree", "in-place"])
def test_each_held_run_has_its_own_net_change_and_the_landing_has_all(project, workspace):
    script = """
        save() { git add -A; git commit -qm "$1"; }
        case $N in
            1) seq 5 > a.txt; save "Count to five"; seq 3 > a.txt; seq 40 > .ai/notes.md; save "Tidy up";;
            2) git mv a.txt "b\tc.txt"; printf '\\0' > image.bin; echo new > tests/old.txt; save "/ Rename it";;
        esac
    """
    project.loop().commit({"tests/old.txt": "one\ntwo\n"})
    project.agent(script, land="review", workspace=workspace, allow=["weakened_tests"])
    for _ in range(2):
        project.cli("run", "--once", code=1)
    first, second = ChangeSummary("Count to five", 1, 3, 0), ChangeSummary("/ Rename it", 3, 1, 2, changes_tests=True)
    assert changes(project) == [first, second]

    project.cli("accept")

    whole = ChangeSummary("/ Rename it", 3, 4, 2, changes_tests=True)
    assert changes(project)[2:] == [whole, None]
    assert [run.change for run in project.reader().record.runs("main")] == [first, whole]


def test_work_that_the_agent_did_not_commit_is_named_after_its_last_message(project):
    ending = r"""printf '%s\n' '{"type": "result", "subtype": "success", "result": "## Summary\nAdded a greeting."}'"""
    project.loop().agent(f"echo hello > a.txt; {ending}", format="claude").cli("run", "--once")
    assert changes(project) == [ChangeSummary("Added a greeting.", 1, 1, 0)]
