"""Puts several repositories behind one interface.

Their lanes are named `repository/lane`. With only one repository there is no prefix.
"""

import os
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from msgspec import structs

from lanes.model.events import EventPage, LogCursor
from lanes.model.spending.budget import BudgetBalance, sum_amounts
from lanes.util.errors import LoopError
from lanes.views.snapshot import Reply, Snapshot, WorkerView
from lanes.views.work.timeline import RunTimeline
from runners.api.base import Answer, Control, Query, Request
from runners.api.control import LocalControl
from runners.process.detach import loop_tui_command
from runners.ssh.address import ATTACH
from runners.ssh.control import SshControl


def repo_prefix(lane: str) -> str:
    """Return the repository prefix of a lane's name, with its slash. A bare prefix means the whole repository."""
    return lane[: lane.rfind("/") + 1]


def local_name(lane: str) -> str:
    """Return a lane's name without its repository prefix."""
    return lane.rpartition("/")[2]


class MultiRepo:
    """Merges the snapshots of several repositories, and routes each call to the repository that has the lane."""

    def __init__(self, controls: Sequence[Control]) -> None:
        self.controls = dict(zip(_unique_prefixes([each.name for each in controls]), controls, strict=True))
        self.read_only, self.now = controls[0].read_only, controls[0].now
        self.ssh_controls = [each for each in controls if isinstance(each, SshControl)]

    def snapshot(self, *, commits: bool = True, since: float | None = None, output_only: bool = False) -> Snapshot:
        """Return one snapshot of all the repositories. One that cannot be read appears as a problem."""
        if "" in self.controls:
            return self.controls[""].snapshot(commits=commits, since=since, output_only=output_only)
        parts = []
        for prefix, control in self.controls.items():
            try:
                part = control.snapshot(commits=commits, since=since, output_only=output_only)
            except (LoopError, OSError) as error:  # one repository must not hide the others
                part = Snapshot(path=control.name, state_dir="", problems=(str(error),))
            parts.append(_add_prefix(prefix, part))
        return _merge_snapshots(parts, since)

    def query(self, query: Query[Answer]) -> Answer:
        """Send the query to its lane's repository. Lane names in the answer have no prefix."""
        return self.control_for(query.lane).query(structs.replace(query, lane=local_name(query.lane)))

    def execute(self, request: Request) -> list[Reply]:
        """Send the request to its lane's repository, and put the repository's name before each reply."""
        prefix = repo_prefix(request.lane)
        replies = self.control_for(request.lane).execute(structs.replace(request, lane=local_name(request.lane)))
        return [
            structs.replace(
                reply,
                text=_with_repo_name(prefix, reply.text),
                unconfined_lane=None if reply.unconfined_lane is None else request.lane,
                base_offer=reply.base_offer and structs.replace(reply.base_offer, lane=request.lane),
            )
            for reply in replies
        ]

    def execute_all(self, requests: Sequence[Request]) -> list[Reply]:
        """Execute the requests, in order within each repository and concurrently across repositories."""

        def execute_in(prefix: str) -> list[Reply]:
            return [reply for each in requests if repo_prefix(each.lane) == prefix for reply in self.execute(each)]

        prefixes = dict.fromkeys(repo_prefix(each.lane) for each in requests)
        with ThreadPoolExecutor(len(self.controls)) as pool:
            return [reply for replies in pool.map(execute_in, prefixes) for reply in replies]

    def shell_command(self, lane: str, folder: str) -> list[str] | None:
        """Return the command that opens a shell in `folder` on the lane's host, or None if it is local."""
        control = self.control_for(lane)
        return control.address.shell_command(folder) if isinstance(control, SshControl) else None

    def attach_command(self, worker: str, root: str, *, no_sandbox: bool) -> list[str]:
        """Return the command that opens the worker's conversation, here or on its host."""
        control = self.control_for(worker)
        words = [ATTACH, os.fsencode(root).hex(), local_name(worker), *(["no-sandbox"] if no_sandbox else [])]
        if isinstance(control, SshControl):
            return control.address.terminal_command(*words, "login")
        return loop_tui_command(*words)

    def read_before(self, worker: str, cursor: LogCursor | None, count: int, *, raw: bool = False) -> EventPage:
        return self.control_for(worker).read_before(local_name(worker), cursor, count, raw=raw)

    def read_after(self, worker: str, cursor: LogCursor | None, *, raw: bool = False) -> EventPage:
        return self.control_for(worker).read_after(local_name(worker), cursor, raw=raw)

    def watched_folders(self, snapshot: Snapshot, *, outputs: bool) -> dict[Path, bool]:
        """Map each local folder to watch to whether to watch it recursively."""
        parts = zip(self.controls.values(), snapshot.repositories, strict=True)
        local_folders = (
            control.watched_folders(part, outputs=outputs)
            for control, part in parts
            if isinstance(control, LocalControl)
        )
        return {path: recursive for folders in local_folders for path, recursive in folders.items()}

    def control_for(self, lane: str) -> Control:
        """Return the control of the lane's repository, or the first control if the prefix is unknown."""
        return self.controls.get(repo_prefix(lane)) or next(iter(self.controls.values()))


def _unique_prefixes(titles: Sequence[str]) -> list[str]:
    """Return a unique prefix for each repository. `.` and `@` are replaced, as they mark an item's worker."""
    if len(titles) == 1:
        return [""]
    names, seen = [title.replace(".", "-").replace("@", "-") for title in titles], Counter[str]()
    prefixes = []
    for name in names:
        seen[name] += 1
        prefixes.append(f"{name}#{seen[name]}/" if names.count(name) > 1 else f"{name}/")
    return prefixes


def _with_repo_name(prefix: str, text: str) -> str:
    return f"{prefix.rstrip('/')}: {text}" if prefix else text


def _worker_with_prefix(prefix: str, worker: WorkerView) -> WorkerView:
    plan = tuple(structs.replace(item, worker=prefix + item.worker) for item in worker.plan)
    return structs.replace(worker, name=prefix + worker.name, plan=plan)


def _add_prefix(prefix: str, part: Snapshot) -> Snapshot:
    timeline = part.timeline and RunTimeline(
        part.timeline.since,
        tuple(structs.replace(run, lane=prefix + run.lane) for run in part.timeline.runs),
        tuple(structs.replace(wait, lane=prefix + wait.lane) for wait in part.timeline.waits),
    )
    return structs.replace(
        part,
        prefix=prefix,
        workers=tuple(_worker_with_prefix(prefix, worker) for worker in part.workers),
        lessons=tuple(structs.replace(lesson, id=prefix + lesson.id) for lesson in part.lessons),
        problems=tuple(_with_repo_name(prefix, text) for text in part.problems),
        notices=tuple(_with_repo_name(prefix, text) for text in part.notices),
        timeline=timeline,
    )


def _merge_snapshots(parts: Sequence[Snapshot], since: float | None) -> Snapshot:
    timelines = [part.timeline for part in parts if part.timeline]
    runs = sorted((run for timeline in timelines for run in timeline.runs), key=lambda run: run.started)
    return Snapshot(
        path="",
        state_dir="",
        workers=tuple(worker for part in parts for worker in part.workers),
        balance=_sum_balances([part.balance for part in parts]),
        lessons=tuple(lesson for part in parts for lesson in part.lessons),
        problems=tuple(dict.fromkeys(text for part in parts for text in part.problems)),
        has_unreadable_files=any(part.has_unreadable_files for part in parts),
        notices=tuple(dict.fromkeys(text for part in parts for text in part.notices)),
        timeline=None
        if since is None
        else RunTimeline(since, tuple(runs), tuple(wait for each in timelines for wait in each.waits)),
        parts=tuple(parts),
    )


def _sum_balances(balances: Sequence[BudgetBalance | None]) -> BudgetBalance | None:
    """Return the sum of the repositories' balances, or None unless all have a budget of the same kind."""
    known = [each for each in balances if each]
    if len(known) < len(balances) or len({(each.period, frozenset(each.budget)) for each in known}) > 1:
        return None
    sums = {name: sum_amounts(getattr(each, name) for each in known) for name in ("budget", "spent", "reserved")}
    first = structs.replace(known[0], is_default=any(each.is_default for each in known))
    return structs.replace(first, **sums | {"budget": dict.fromkeys(known[0].budget, 0.0) | sums["budget"]})
