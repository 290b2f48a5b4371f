"""Reads and writes the `Lane:` trailer, which says which lane made a commit."""

import re

from lanes.model.types import Commit
from lanes.repo.git import Git

MAX_SCANNED_COMMITS = 2000
KEPT_PER_LANE = 30
BOOKKEEPING_TRAILER = "Written-by: loop-tui"  # the trailer of loop-tui's own commits

_TRAILER = r"(?mi)^Lane:[ \t]*(\S+)[ \t\r]*$"


def lane_in_trailer(message: str) -> str | None:
    """Return the lane named by the message's last `Lane:` trailer, in lower case, or None."""
    lanes = re.findall(_TRAILER, message)
    return lanes[-1].lower() if lanes else None


def is_bookkeeping(message: str) -> bool:
    """Return whether the message is that of one of loop-tui's own commits. One that only quotes it is not."""
    return BOOKKEEPING_TRAILER in message.split("\n")


def with_trailer(message: str, lane: str) -> str:
    """Return the message with a `Lane:` trailer for this lane, replacing any for another lane."""
    if lane_in_trailer(message) == lane:
        return message
    message = re.sub(_TRAILER, "", message).strip() or "Work without a message"
    body, _, last_paragraph = message.rpartition("\n\n")
    has_trailers = body and all(re.match(r"[\w-]+: |$", line) for line in last_paragraph.split("\n"))
    return message + ("\n" if has_trailers else "\n\n") + f"Lane: {lane}\n"


def read_log(git: Git, ref: str) -> list[tuple[Commit, str | None]]:
    """Return the ref's latest commits, newest first, each with its trailer's lane. Skips loop-tui's own commits."""
    listing = git.try_run("rev-list", f"--max-count={MAX_SCANNED_COMMITS}", ref, "--")
    if not (commits := listing.text.split()):
        return []
    from lanes.repo.objects import read_messages  # neither `status` nor the first screen waits for GitPython

    return [
        (Commit(message.sha, message.at, message.text.partition("\n")[0]), lane_in_trailer(message.text))
        for message in read_messages(git, commits)
        if not is_bookkeeping(message.text)
    ]


def recent_commits(git: Git, branch: str) -> dict[str, tuple[Commit, ...]]:
    """Return each lane's latest commits on the branch, newest first."""
    by_lane: dict[str, list[Commit]] = {}
    for commit, lane in read_log(git, f"refs/heads/{branch}"):
        if lane:
            by_lane.setdefault(lane, []).append(commit)
    return {lane: tuple(commits[:KEPT_PER_LANE]) for lane, commits in by_lane.items()}
