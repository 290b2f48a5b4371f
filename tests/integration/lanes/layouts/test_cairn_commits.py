"""The cairn layout's journal, where it depends on git."""

from lanes.model.types import Commit
from tests.support.samples.cairn import LAYOUT, NINE, CairnLane


def test_what_is_uncommitted_is_not_shipped_and_is_warned_of(project):
    loop = CairnLane(project.root)
    loop.start()
    assert list(LAYOUT.doctor_warnings(loop.layout_context, loop.spec)) == []
    for name in ("post é.py", "rail.py"):
        project.commit({name: ""})
    project.write({"wip.py": ""})
    commits = tuple(Commit(sha, NINE, "Mend") for sha in project.git("rev-list", "-2", "HEAD").split())
    loop.finish(final_message="It stands.", commits=commits, changed_files=("post é.py", "rail.py", "wip.py"))
    assert loop.journal.sections_of_kind("entry")[0].text_under("What shipped") == "It stands.\n- post é.py\n- rail.py"
    (fault,) = LAYOUT.doctor_warnings(loop.layout_context, loop.spec)
    assert "uncommitted: wip.py;" in fault
