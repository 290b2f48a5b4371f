"""Several repositories behind one interface. Their lanes go by `repository/lane`; with one there is no prefix."""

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
    """What names its repository. Alone, it stands for that repository as a whole."""
    return lane[: lane.rfind("/") + 1]


def local(lane: str) -> str:
    return lane.rpartition("/")[2]


class Fleet:
    def __init__(self, controls: Sequence[AnyControl]) -> None:
        self.controls = dict(zip(_prefixes([each.name for each in controls]), controls, strict=True))
        self.read_only, self.now = controls[0].read_only, controls[0].now
        self.far = [each for each in controls if isinstance(each, FarControl)]

    def snapshot(self, *, commits: bool = True, since: float | None = None, glance: bool = False) -> Snapshot:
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
        """Lanes in the answer go by their local names."""
        return self.of(query.lane).ask(structs.replace(query, lane=local(query.lane)))

    def act(self, request: Request) -> list[Reply]:
        prefix, replies = (
            prefix_of(request.lane),
            self.of(request.lane).act(structs.replace(request, lane=local(request.lane))),
        )
        return [structs.replace(reply, text=_told(prefix, reply.text)) for reply in replies]

    def act_all(self, requests: Sequence[Request]) -> list[Reply]:
        """Each repository takes its own in order, and none waits for another."""
        from concurrent.futures import ThreadPoolExecutor

        def act_in(prefix: str) -> list[Reply]:
            return [reply for each in requests if prefix_of(each.lane) == prefix for reply in self.act(each)]

        prefixes = dict.fromkeys(prefix_of(each.lane) for each in requests)
        with ThreadPoolExecutor(len(self.controls)) as pool:
            return [reply for replies in pool.map(act_in, prefixes) for reply in replies]

    def shell_command(self, lane: str, folder: str) -> list[str] | None:
        """For a shell in that folder, if it is on another machine."""
        control = self.of(lane)
        return control.address.shell_command(folder) if isinstance(control, FarControl) else None

    def read_before(self, lane: str, cursor: Cursor | None, wanted: int, *, raw: bool = False) -> Page:
        return self.of(lane).read_before(local(lane), cursor, wanted, raw=raw)

    def read_after(self, lane: str, cursor: Cursor | None, *, raw: bool = False) -> Page:
        return self.of(lane).read_after(local(lane), cursor, raw=raw)

    def watched_folders(self, snapshot: Snapshot, *, outputs: bool) -> dict[Path, bool]:
        parts = zip(self.controls.values(), snapshot.repositories, strict=True)
        here = (
            control.watched_folders(part, outputs=outputs) for control, part in parts if isinstance(control, Control)
        )
        return {path: below for folders in here for path, below in folders.items()}

    def of(self, lane: str) -> AnyControl:
        return self.controls.get(prefix_of(lane)) or next(iter(self.controls.values()))


def _prefixes(titles: Sequence[str]) -> list[str]:
    """A dot would read as a worker's."""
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
    """A sum would mislead unless every repository has a budget of the same kind."""
    known = [each for each in envelopes if each]
    if len(known) < len(envelopes) or len({(each.period, frozenset(each.budget)) for each in known}) > 1:
        return None
    sums = {name: summed(getattr(each, name) for each in known) for name in ("budget", "spent", "reserved")}
    return structs.replace(known[0], **sums | {"budget": dict.fromkeys(known[0].budget, 0.0) | sums["budget"]})
