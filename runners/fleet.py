"""Puts several repositories behind one interface.

Their lanes are named `repository/lane`. With only one repository there is no prefix.
"""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TypeVar

from msgspec import structs

from lanes.budget import Envelope, summed
from lanes.errors import LoopError
from lanes.events import Cursor, Page
from lanes.night import Night
from lanes.views import Reply, Snapshot
from runners.control import Control
from runners.requests import Query, Request
from runners.ssh.control import FarControl

Answer = TypeVar("Answer")
AnyControl = Control | FarControl


def prefix_of(lane: str) -> str:
    """Return the repository prefix of a lane's name, with its slash. A bare prefix means the whole repository."""
    return lane[: lane.rfind("/") + 1]


def local(lane: str) -> str:
    """Return a lane's name without its repository prefix."""
    return lane.rpartition("/")[2]


class Fleet:
    """Merges the snapshots of several repositories, and routes each call to the repository that has the lane."""

    def __init__(self, controls: Sequence[AnyControl]) -> None:
        self.controls = dict(zip(_prefixes([each.name for each in controls]), controls, strict=True))
        self.read_only, self.now = controls[0].read_only, controls[0].now
        self.far = [each for each in controls if isinstance(each, FarControl)]

    def snapshot(self, *, commits: bool = True, since: float | None = None, glance: bool = False) -> Snapshot:
        """Return one snapshot of all the repositories. One that cannot be read appears as a problem."""
        if "" in self.controls:
            return self.controls[""].snapshot(commits=commits, since=since, glance=glance)
        parts = []
        for prefix, control in self.controls.items():
            try:
                part = control.snapshot(commits=commits, since=since, glance=glance)
            except (LoopError, OSError) as error:  # one repository must not hide the others
                part = Snapshot(path=control.name, state_dir="", problems=(str(error),))
            parts.append(_prefixed(prefix, part))
        return _joined(parts, since)

    def ask(self, query: Query[Answer]) -> Answer:
        """Send the query to its lane's repository. Lane names in the answer have no prefix."""
        return self.of(query.lane).ask(structs.replace(query, lane=local(query.lane)))

    def act(self, request: Request) -> list[Reply]:
        """Send the request to its lane's repository, and put the repository's name before each reply."""
        prefix, replies = (
            prefix_of(request.lane),
            self.of(request.lane).act(structs.replace(request, lane=local(request.lane))),
        )
        return [structs.replace(reply, text=_told(prefix, reply.text)) for reply in replies]

    def act_all(self, requests: Sequence[Request]) -> list[Reply]:
        """Execute the requests, in order within each repository and concurrently across repositories."""
        from concurrent.futures import ThreadPoolExecutor

        def act_in(prefix: str) -> list[Reply]:
            return [reply for each in requests if prefix_of(each.lane) == prefix for reply in self.act(each)]

        prefixes = dict.fromkeys(prefix_of(each.lane) for each in requests)
        with ThreadPoolExecutor(len(self.controls)) as pool:
            return [reply for replies in pool.map(act_in, prefixes) for reply in replies]

    def shell_command(self, lane: str, folder: str) -> list[str] | None:
        """Return the command that opens a shell in `folder` on the lane's host, or None if it is local."""
        control = self.of(lane)
        return control.address.shell_command(folder) if isinstance(control, FarControl) else None

    def read_before(self, lane: str, cursor: Cursor | None, wanted: int, *, raw: bool = False) -> Page:
        return self.of(lane).read_before(local(lane), cursor, wanted, raw=raw)

    def read_after(self, lane: str, cursor: Cursor | None, *, raw: bool = False) -> Page:
        return self.of(lane).read_after(local(lane), cursor, raw=raw)

    def watched_folders(self, snapshot: Snapshot, *, outputs: bool) -> dict[Path, bool]:
        """Map each local folder to watch to whether to watch it recursively."""
        parts = zip(self.controls.values(), snapshot.repositories, strict=True)
        here = (
            control.watched_folders(part, outputs=outputs) for control, part in parts if isinstance(control, Control)
        )
        return {path: below for folders in here for path, below in folders.items()}

    def of(self, lane: str) -> AnyControl:
        """Return the control of the lane's repository, or the first control if the prefix is unknown."""
        return self.controls.get(prefix_of(lane)) or next(iter(self.controls.values()))


def _prefixes(titles: Sequence[str]) -> list[str]:
    """Return a unique prefix for each repository. Dots are replaced, since a dot marks a worker's number."""
    if len(titles) == 1:
        return [""]
    names, seen = [title.replace(".", "-") for title in titles], Counter[str]()
    prefixes = []
    for name in names:
        seen[name] += 1
        prefixes.append(f"{name}#{seen[name]}/" if names.count(name) > 1 else f"{name}/")
    return prefixes


def _told(prefix: str, text: str) -> str:
    return f"{prefix.rstrip('/')}: {text}" if prefix else text


def _prefixed(prefix: str, part: Snapshot) -> Snapshot:
    night = part.night and Night(
        part.night.since,
        tuple(structs.replace(run, lane=prefix + run.lane) for run in part.night.runs),
        tuple(structs.replace(wait, lane=prefix + wait.lane) for wait in part.night.waits),
    )
    return structs.replace(
        part,
        prefix=prefix,
        lanes=tuple(structs.replace(lane, name=prefix + lane.name) for lane in part.lanes),
        lessons=tuple(structs.replace(lesson, id=prefix + lesson.id) for lesson in part.lessons),
        problems=tuple(text if text == part.outage else _told(prefix, text) for text in part.problems),
        notices=tuple(text if text == part.outage else _told(prefix, text) for text in part.notices),
        night=night,
    )


def _joined(parts: Sequence[Snapshot], since: float | None) -> Snapshot:
    nights = [part.night for part in parts if part.night]
    runs = sorted((run for night in nights for run in night.runs), key=lambda run: run.started)
    return Snapshot(
        path="",
        state_dir="",
        lanes=tuple(lane for part in parts for lane in part.lanes),
        envelope=_together([part.envelope for part in parts]),
        lessons=tuple(lesson for part in parts for lesson in part.lessons),
        problems=tuple(dict.fromkeys(text for part in parts for text in part.problems)),
        notices=tuple(dict.fromkeys(text for part in parts for text in part.notices)),
        night=None
        if since is None
        else Night(since, tuple(runs), tuple(wait for each in nights for wait in each.waits)),
        parts=tuple(parts),
    )


def _together(envelopes: Sequence[Envelope | None]) -> Envelope | None:
    """Return the sum of the repositories' balances, or None unless all have a budget of the same kind."""
    known = [each for each in envelopes if each]
    if len(known) < len(envelopes) or len({(each.period, frozenset(each.budget)) for each in known}) > 1:
        return None
    sums = {name: summed(getattr(each, name) for each in known) for name in ("budget", "spent", "reserved")}
    return structs.replace(known[0], **sums | {"budget": dict.fromkeys(known[0].budget, 0.0) | sums["budget"]})
