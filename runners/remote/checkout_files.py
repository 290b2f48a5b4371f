"""Shares the checkout's uncommitted loop files between machines, for the lanes that open pull requests.

No commit on the base has the ticks, notes, lessons and done claim of such a lane, so a fresh clone would lack them.
They travel in a chain of commits of their own, which also keeps each version that has lost a conflict.
"""

from typing import NamedTuple

from lanes.layouts import LAYOUTS
from lanes.model.types import LaneSpec
from lanes.reader.repo_reader import RepoReader
from lanes.record.remote_state import RemoteState
from lanes.repo.git import Git
from lanes.repo.own_writes import logging_writes
from lanes.util.files import decode
from runners.git.trees import TreeEditor
from runners.remote.file_versions import commit_versions, may_share, read_versions, without_secrets
from runners.workspace.carried.files import written_globs
from runners.workspace.carried.versions import (
    Contents,
    as_pathspecs,
    distance,
    merge_versions,
    read_version,
    write_version,
)

OWN_FILES_REF = "refs/loop/files"  # what this checkout had at its last exchange; the next push sends it
MAX_COMPARED_VERSIONS = 50

_COMMITTED, _EDITED, _SUBJECT = "committed", "edited", "Loop files on "


class SharedFiles(NamedTuple):
    """The files that differ from the base, or once did. A file that one of the two versions lacks is absent there."""

    base: str  # the newest commit of the base that any of the checkouts had
    committed: Contents
    edited: Contents

    @classmethod
    def read(cls, git: Git, commit: str) -> "SharedFiles":
        if not commit:
            return cls("", {}, {})
        versions, base = read_versions(git, commit), git("log", "-1", "--format=%s", commit).removeprefix(_SUBJECT)
        return cls(base if base.isalnum() else "", versions.get(_COMMITTED, {}), versions.get(_EDITED, {}))

    @property
    def paths(self) -> set[str]:
        return self.committed.keys() | self.edited.keys()


def exchange_checkout_files(reader: RepoReader, remote_state: RemoteState) -> None:
    """Merge other machines' loop files into the checkout, and commit the result for the next push."""
    repo_state = reader.read_repo()
    lanes = (repo_state.specs | repo_state.on_demand).items()
    specs = [spec for name, spec in lanes if repo_state.settings_of(name).opens_pull_requests]
    if not (specs and repo_state.on_base and remote_state.base):
        return
    if fork := reader.repo.git.try_run("merge-base", "HEAD", remote_state.base).text:
        with reader.record.transaction():  # in which a landing writes these files too
            _Exchange(reader, specs, fork, remote_state.files).carry_out()


def unsent_checkout_files(git: Git, remote_state: RemoteState) -> str | None:
    """Return the commit of this checkout's loop files, if it continues the remote's."""
    ours, theirs = git.resolve(OWN_FILES_REF), remote_state.files
    return ours if ours and ours != theirs and (not theirs or git.contains(ours, theirs)) else None


class _Exchange:
    """One merge of the remote's files with the checkout's. `fork` is the newest commit of the base that both have."""

    def __init__(self, reader: RepoReader, specs: list[LaneSpec], fork: str, remote_tip: str) -> None:
        self._root, self._git, self._specs, self._fork = reader.repo.root, reader.repo.git, specs, fork
        git = self._git
        self._head, self._own_tip = git("rev-parse", "HEAD"), git.resolve(OWN_FILES_REF) or ""
        has_remote_tip = self._own_tip and (not remote_tip or git.contains(self._own_tip, remote_tip))
        self._tip = self._own_tip if has_remote_tip else remote_tip
        common = self._own_tip
        if common and not git.contains(self._tip, common):
            common = git.try_run("merge-base", common, self._tip).text
        self._is_diverged = common != self._own_tip
        self._shared = reader.cache.get_or_compute("shared files", self._tip, lambda: SharedFiles.read(git, self._tip))
        self._taken = self._shared if common == self._tip else SharedFiles.read(git, common)
        self._is_behind = self._shared.base not in ("", fork) and git.contains(self._shared.base, fork)

    def carry_out(self) -> None:
        git, shared = self._git, self._shared
        pathspecs = as_pathspecs([glob for spec in self._specs for glob in written_globs(spec)])
        changed = {*git.dirty_paths(*pathspecs), *git.changed_paths(self._fork, self._head)}
        changed |= {spec.paths.task for spec in self._specs if changed.intersection(spec.paths.done)}  # of the claim
        known = shared.paths | self._taken.paths
        paths = [path for path in changed | known if any(may_share(self._root, spec, path) for spec in self._specs)]
        found = {path: read_version(self._root, path) for path in paths}
        paths = [path for path in paths if found[path] is not None or not (self._root / path).exists()]  # too large
        kept = {path for spec in self._specs if self._has_next_task(spec, found) for path in _task_paths(spec)}
        committed, edited = dict(shared.committed), dict(shared.edited)
        for path in paths:
            data = found[path]
            if path in known and path not in kept:
                data = merge_versions(path, self._origin(path, data), shared.edited.get(path), data)[0]
            if data != found[path]:
                with logging_writes(self._root, path):
                    write_version(self._root, path, data)
            if not (self._is_behind and path in known):
                committed[path] = git.read_file(self._fork, path)
            edited[path] = data if data == edited.get(path) else without_secrets(data, committed.get(path))
        self._commit(_present(committed), _present(edited))

    def _commit(self, committed: Contents, edited: Contents) -> None:
        git, shared, tip = self._git, self._shared, self._tip
        if (committed, edited) != (shared.committed, shared.edited):
            message = f"{_SUBJECT}{shared.base if self._is_behind else self._fork}\n"
            parents = filter(None, (tip, self._own_tip if self._is_diverged else ""))
            trees = TreeEditor(git, self._specs[0].paths)
            tip = commit_versions(trees, {_COMMITTED: committed, _EDITED: edited}, message, *parents)
        if tip != self._own_tip:
            git("update-ref", OWN_FILES_REF, tip)

    def _origin(self, path: str, found: bytes | None) -> bytes | None:
        """Return the version from which both the checkout's file and the shared one descend.

        A file that is as committed has none of the shared changes, as in a fresh clone or after `git restore`, unless
        somebody has committed some of them. So it descends from whichever earlier version is nearest to it.
        """
        git, shared, taken = self._git, self._shared, self._taken.edited.get(path)
        if path in self._taken.paths and (found in (None, taken) or found != git.read_file(self._head, path)):
            return taken
        committed = git.read_file(self._fork, path) if self._is_behind else shared.committed.get(path)
        if found is None or found == committed:
            return committed
        name = f"{_EDITED}/{path}"
        commits = git("rev-list", f"--max-count={MAX_COMPARED_VERSIONS}", self._tip, "--", f":(literal){name}").split()
        earlier = filter(None, (git.read_file(commit, name) for commit in commits))
        return min([committed, *earlier], key=lambda version: distance(version or b"", found))

    def _has_next_task(self, spec: LaneSpec, found: Contents) -> bool:
        """Return whether the shared files claim that a task is done, and the checkout has another one by now."""
        edited, task = self._shared.edited, spec.paths.task
        has_claim = task in self._shared.paths and (task not in edited or any(map(edited.get, spec.paths.done)))
        if not (has_claim and (data := found.get(task))):
            return False
        terms = LAYOUTS[spec.layout].contract_terms
        earlier = filter(None, (edited.get(task), self._origin(task, data)))
        return all(terms(decode(each)) != terms(decode(data)) for each in earlier)


def _task_paths(spec: LaneSpec) -> tuple[str, ...]:
    return spec.paths.task, *spec.paths.done


def _present(files: Contents) -> Contents:
    return {path: data for path, data in files.items() if data is not None}
