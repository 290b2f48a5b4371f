import pytest

from lanes.layouts import LAYOUTS

SAVED = [str.encode, lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"), lambda text: text.encode("utf-16")]
ROWS = "## P1\n* [X] Test\n2. [%s] Paint [x] é\n- [%s] Test\n```\n- [x] An example\n```\n%s"
PRD = '{"stories": [{"title": "a", "passes": true}, {"title": "b", "passes" :%s}, {"title": "c", "passes": false}]}'


@pytest.mark.parametrize("save", SAVED)
@pytest.mark.parametrize("name", ["loopkit", "ralph", "cairn"])
def test_only_new_ticks_are_taken_back(name, save):
    earlier, now = ROWS % (" ", " ", ""), ROWS % ("x", "✓", "- [x] Found and done\nA note")
    assert LAYOUTS[name].with_items_reopened(save(now), save(earlier)) == save(
        ROWS % (" ", " ", "- [ ] Found and done\nA note")
    )
    assert LAYOUTS[name].with_items_reopened(save(now), save(now)) == save(now)


@pytest.mark.parametrize(
    ("name", "earlier", "now", "reopened"),
    [
        ("loopkit", "STATUS: not_started\n- [ ] a", "STATUS: done\n- [x] a", "STATUS: in_progress\n- [ ] a"),
        ("loopkit", "STATUS: in_progress\n- [x] a", "STATUS: done\n- [x] a", "STATUS: in_progress\n- [x] a"),
        ("loopkit", "STATUS: in_progress\n- [ ] a", "STATUS: blocked\n- [x] a", "STATUS: blocked\n- [ ] a"),
        ("loopkit", "STATUS: done\n- [x] a", "STATUS: done\n- [x] a", "STATUS: done\n- [x] a"),
        ("ralph", "Status: Active\n- [ ] a", "Status: Done\n- [x] a", "Status: Active\n- [ ] a"),
        ("ralph", PRD % "false", PRD % "true", PRD % "false"),
        ("ralph", "{", PRD % "true", PRD % "true"),
    ],
)
def test_a_status_or_a_story_is_reopened(name, earlier, now, reopened):
    assert LAYOUTS[name].with_items_reopened(now.encode(), earlier.encode()) == reopened.encode()
