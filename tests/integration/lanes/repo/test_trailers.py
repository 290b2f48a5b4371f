import pytest

from lanes.repo.git import Git
from lanes.repo.trailers import is_bookkeeping, recent_commits, with_trailer


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("fix: tax\n", "fix: tax\n\nLane: api\n"),
        ("Fix\n\nSigned-off-by: A\n", "Fix\n\nSigned-off-by: A\nLane: api\n"),
        ("Fix\n\nLane: web\n", "Fix\n\nLane: api\n"),
        ("Fix\n\nlane: API\n", "Fix\n\nlane: API\n"),
        ("", "Work without a message\n\nLane: api\n"),
    ],
)
def test_a_message_gets_one_trailer(message, expected):
    assert with_trailer(message, "api") == expected


def test_commits_belong_to_the_lane_of_their_last_trailer(project):
    for message in ("One\n\nLane: api", "Two\n\nLane: web\nLANE: Api\nRefs: 4", "Mention Lane: api"):
        project.git("commit", "--allow-empty", "-m", message)
    found = recent_commits(Git(project.root), "main")
    assert {lane: [commit.subject for commit in commits] for lane, commits in found.items()} == {"api": ["Two", "One"]}
    assert recent_commits(Git(project.root), "unborn") == {}


def test_a_squash_that_quotes_our_trailer_is_the_operators_commit():
    assert is_bookkeeping("Tick\n\nWritten-by: loop-tui\nLane: api\n")
    assert not is_bookkeeping("Squashed commit of the following:\n\n    Tick\n\n    Written-by: loop-tui\n")
