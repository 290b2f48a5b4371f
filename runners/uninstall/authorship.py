"""Tells which versions of the files in the checkout loop-tui and its runs have written, with no edit by anyone else.

A version is ours if `init` wrote it, or if a write or a commit of ours made it from a version that was ours. One edit
by the operator therefore makes every later version theirs.
"""

import re
from collections.abc import Iterable, Iterator

from lanes.layouts import LAYOUTS
from lanes.layouts.shared import block_file
from lanes.model.types import LaneSpec
from lanes.model.worker_names import lane_of
from lanes.reader.repo_reader import RepoReader
from lanes.reader.repo_state import RepoState
from lanes.record.facts import Signal
from lanes.repo.own_writes import OwnWrite, blob_id, read_writes
from lanes.repo.trailers import is_bookkeeping, lane_in_trailer
from lanes.util.globs import matches

_DAY = 86400
_RAW_CHANGE = re.compile(r":\d+ \d+ (\w+) (\w+) \w+\0([^\0]+)\0")


class Authorship:
    """The versions that are ours, each a path with a blob id."""

    def __init__(self, reader: RepoReader, repo_state: RepoState) -> None:
        self._reader, self._repo = reader, reader.repo
        self._specs = [spec for spec in repo_state.specs.values() if not spec.is_control_lane]
        self._writes = read_writes(reader.repo)
        self._changes = [*self._writes, *self._committed_changes()]
        own_lanes = [spec for spec in self._specs if self._was_begun_by_us(spec.paths.task)]
        # These stay: the tasks of a loop that was there before us, and those that the operator edited by hand with `e`.
        edited = self._lanes_with_edited_task()
        self._their_tasks = {spec.paths.task for spec in self._specs if spec not in own_lanes or spec.name in edited}
        globs = tuple(self._globs_of_runs(own_lanes))
        self.versions = {(each.path, each.new) for each in self._writes if each.is_new_file} | set(self._templates())
        self.versions |= {(each.path, each.new) for each in self._changes if not each.old and matches(each.path, globs)}
        self._follow_changes()

    def is_ours(self, path: str, version: str) -> bool:
        return bool(version) and (path, version) in self.versions and path not in self._their_tasks

    def _follow_changes(self) -> None:
        following: dict[tuple[str, str], list[tuple[str, str]]] = {}
        for each in self._changes:
            if each.old and each.new:
                following.setdefault((each.moved_from or each.path, each.old), []).append((each.path, each.new))
        unvisited = list(self.versions)
        while unvisited:
            found = set(following.pop(unvisited.pop(), ())) - self.versions
            self.versions |= found
            unvisited += found

    def _was_begun_by_us(self, path: str) -> bool:
        """Return whether `init` made this file where there was none, or moved such a file there."""
        first = next((each for each in self._writes if path in (each.path, each.moved_from)), None)
        if first and first.moved_from not in ("", path):
            earlier = (each for each in self._writes if first.moved_from in (each.path, each.moved_from))
            first = next(earlier)
        return bool(first and first.is_new_file and first.old in ("", blob_id(self._repo, b"")))

    def _lanes_with_edited_task(self) -> set[str]:
        sent = self._reader.record.facts_of_kind(Signal)
        signals = ((each.lane, each.fact) for each in sent if isinstance(each.fact, Signal))
        return {lane_of(name) for name, signal in signals if signal.name == "edit_task" and not signal.edits_items}

    def _globs_of_runs(self, own_lanes: list[LaneSpec]) -> Iterator[str]:
        """Yield the globs under which a file that a run has made is the loop's, and not the work that was asked for."""
        yield f"{block_file.FOLDER}/**"
        for spec in own_lanes:
            yield from (*spec.paths.own_files, *spec.paths.done, *spec.paths.blocked)
            if all(each in own_lanes for each in self._specs if each.layout == spec.layout):
                yield from (*spec.paths.notes, *LAYOUTS[spec.layout].common_globs)

    def _templates(self) -> Iterator[tuple[str, str]]:
        """Yield our method files as they are written, for a loop that was set up before writes were logged."""
        if not any(each.is_new_file for each in self._writes):
            for layout in LAYOUTS.values():
                texts = layout.method_files() | layout.agent_command_files()
                for path in self._repo.git.list_paths("ls-files", "-z", "--others", "--", *texts) if texts else ():
                    yield path, blob_id(self._repo, texts.get(path, "").encode())

    def _committed_changes(self) -> Iterator[OwnWrite]:
        """Yield what our lanes' commits did to the loop's files."""
        if not self._writes:
            return
        globs = {*(each.path for each in self._writes), *self._globs_of_runs(self._specs)}
        of_runs = {commit for run in self._reader.record.runs() for commit in run.commits}
        options = ("--branches", "--full-history", "--raw", "-z", "--no-abbrev", "--no-renames")
        since = f"--since=@{self._writes[0].at - _DAY:.0f}"
        log = self._repo.git.log(*options, since, "--format=%x01%H%n%B%x02", "--", *pathspecs(globs))
        for entry in log.text.split("\x01")[1:]:
            message, _, changes = entry.partition("\x02")
            if message.partition("\n")[0] in of_runs or lane_in_trailer(message) or is_bookkeeping(message):
                for old, new, path in _RAW_CHANGE.findall(changes):
                    yield OwnWrite(path, old if old.strip("0") else "", new if new.strip("0") else "")


def pathspecs(globs: Iterable[str]) -> list[str]:
    return [f":(glob){glob}" if re.search(r"[*?]", glob) else f":(literal){glob}" for glob in sorted(globs)]
