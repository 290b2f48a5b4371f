"""The Task tab."""

from runners.client.multi_repo import MultiRepo
from tests.support.samples.history import TASK, costly_history
from widgets.base.document import Document
from widgets.lanes.checklist import MAX_ITEMS
from widgets.lanes.tabs import task_tab

PLAN = """\
- [x] W-1: Orders
- [ ] W-5: Release (Depends: W-4, W-2)
- [x] W-2: Carts
- [ ] W-3: Refunds (Depends: W-1)
- [ ] W-4: Docs (Depends: W-3)
- [ ] W-6: Coupons (Depends: W-2)
"""


def task_with(plan):
    text = TASK.format(title="The API", status="under way", goal="Orders have an API.", plan=plan)
    return {".ai/lanes/api/task.md": text.replace("\n## Plan", "**Out of scope:**\n- README\n\n## Plan")}


def tab_of(sample, plan):
    sample.project.commit(task_with(plan))
    crew = tuple(each for each in MultiRepo([sample.control()]).snapshot().workers if each.lane == "api")
    lines = Document(task_tab(crew[0], 0, root="")).lay_out(100)
    return [" ".join(each.plain.split()) for each in lines]


def test_the_plan_is_layered_by_its_dependencies_and_a_huge_one_is_bounded(project):
    done = "".join(f"- [x] D-{number}: Done\n" for number in range(400))
    chain = "".join(f"- [ ] C-{number}: Link (Depends: C-{number - 1})\n" for number in range(1, 1500))
    with costly_history(project) as sample:
        lines = tab_of(sample, PLAN)
        huge = tab_of(sample, f"{done}- [ ] C-0: First (Depends: D-7)\n{chain}- [ ] W-3: Refunds\n")

    start = lines.index("Contract Out of scope:")
    assert lines[start + 1 : start + 3] == [
        "- README",
        "Progress ███▎░░░░░░ 2 of 6 landed · 1 running · 1 ready · 2 waiting",
    ]
    start = next(at for at, text in enumerate(lines) if text.startswith("Plan"))
    assert lines[start - 1].startswith("Handoff Reduced rates are in")
    assert lines[start : start + 6] == [
        "Plan 1 ┬ ✓ landed W-1: Orders",
        "└ ✓ landed W-2: Carts",
        "2 ┬ ● running W-3: Refunds · after W-1",
        "└ ○ ready W-6: Coupons · after W-2",
        "3 ─ ◷ waiting W-4: Docs · waits on W-3",
        "4 ─ ◷ waiting W-5: Release · waits on W-4 · after W-2",
    ]

    assert len(huge) < MAX_ITEMS + 25
    assert "└ ● running W-3: Refunds" in huge
    assert "2 ─ ○ ready C-0: First · after D-7" in huge
    assert "3 ─ ◷ waiting C-1: Link · waits on C-0" in huge
    assert "and 1849 more items" in huge
