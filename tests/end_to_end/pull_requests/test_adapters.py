"""What each forge's adapter must do, without a supervisor. The forges' pages have three rows."""

import pytest

from runners.forges.base import ForgeRefused
from tests.support.forges.base import BOT, MAINTAINER, STRANGER


def test_a_pull_request_from_its_opening_to_its_merge(project, each_forge, adapter):
    team, forge = each_forge(), adapter()
    team.require_approval()
    pull = team.open_pull(forge)
    assert (forge.is_protected("main"), forge.is_protected("work")) == (True, False)
    with pytest.raises(AssertionError, match=r"(?i)protected branch"):
        project.git("push", "origin", "work:main")
    with pytest.raises(ForgeRefused, match="already exists"):
        forge.open_pull_request("work", "main", "Again", "")
    with pytest.raises(ForgeRefused, match=r"says: .*approv"):
        forge.merge(pull.number, pull.head)

    for number in range(4):
        team.comment(pull, f"Whole {number}", by=STRANGER if number == 3 else MAINTAINER)
        team.comment(pull, f"Line {number}", by=STRANGER if number == 3 else MAINTAINER, path="work.txt", line=2)
        team.report_ci(pull, passed=0 < number < 3, job=f"job {number}")
    team.approve(pull)
    status = forge.read_pull_request(pull.number)
    assert (status.state, status.head, status.review, status.ci) == ("open", pull.head, "approved", "failed")
    assert sorted(each.name for each in status.failed_jobs) == ["job 0", "job 3"]
    assert sorted((it.text, it.line, it.may_write, it.asks_nothing) for it in status.comments) == [
        *((f"Line {number}", 2, number < 3, False) for number in range(4)),
        ("Looks good", 0, True, True),
        *((f"Whole {number}", 0, number < 3, False) for number in range(4)),
    ]

    with pytest.raises(ForgeRefused, match=r"(?i)says: head (out of date|branch was modified)"):
        forge.merge(pull.number, project.git("rev-parse", "main"))
    forge.merge(pull.number, pull.head)
    status = forge.read_pull_request(pull.number)
    assert (status.state, status.merged_as) == ("merged", project.git("ls-remote", "origin", "main").split()[0])
    assert [forge.find_pull_request("work", mark) for mark in ("<!-- work -->", "<!-- other -->")] == [
        pull.number,
        None,
    ]


def test_issues_are_those_with_exactly_that_label_in_any_case(each_forge, adapter):
    team, forge = each_forge(), adapter()
    wanted = [team.open_issue("Wanted", by=author) for author in (MAINTAINER, STRANGER, BOT, MAINTAINER)]
    with_comma = team.open_issue("Other", label="loop, later")

    found = forge.list_issues("LOOP")
    assert [(each.number, each.may_write) for each in found] == [(each, each != wanted[1]) for each in wanted]
    assert [each.number for each in forge.list_issues("loop, later")] == [with_comma]
    assert forge.list_issues("unknown") == []
