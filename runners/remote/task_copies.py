"""Copies task files out of commits that only the remote has, so that the viewer need not move the checkout."""

import shutil
from collections.abc import Callable
from functools import partial

from lanes.model.types import LaneSpec
from lanes.reader.repo_reader import RepoReader
from lanes.record.remote_state import RemoteState, prune_task_copies, task_copies_dir
from lanes.repo.git import Git
from lanes.util.files import write_bytes
from runners.remote.checkout_files import OWN_FILES_REF, SharedFiles
from runners.remote.packed_files import read_packed_files
from runners.workspace.carried.versions import Contents


def refresh_task_copies(reader: RepoReader, remote_state: RemoteState) -> None:
    """Copy the files from the remote's base and from other machines' checkouts and work, and delete outdated copies."""
    repo, git, repo_state = reader.repo, reader.repo.git, reader.read_repo()
    lanes = list(repo_state.specs.values())
    wanted: dict[str, Callable[[], Contents]] = {}
    if remote_state.behind:
        wanted[remote_state.base] = partial(_committed_files, git, remote_state.base, lanes)
    if remote_state.files and not ((own := git.resolve(OWN_FILES_REF)) and git.contains(own, remote_state.files)):
        wanted[remote_state.files] = partial(_checkout_files, git, remote_state, lanes)
    for worker, history in repo_state.histories.items():
        work, spec = history.workspace, repo_state.spec_of(worker)
        if spec and work and work.is_on_other_host and work.shared and work.shared == remote_state.work.get(worker):
            wanted[work.shared] = partial(_workspace_files, git, work.shared, spec)
    prune_task_copies(repo, set(wanted))
    for commit, read in wanted.items():
        if not task_copies_dir(repo, commit).exists():
            draft = task_copies_dir(repo, "draft")
            shutil.rmtree(draft, ignore_errors=True)
            draft.mkdir(parents=True)
            for name, data in read().items():
                if data is not None:
                    write_bytes(draft / name, data)
            draft.rename(task_copies_dir(repo, commit))


def _committed_files(git: Git, commit: str, specs: list[LaneSpec]) -> Contents:
    names = {name for spec in specs for name in (spec.paths.task, *spec.paths.done, *spec.paths.inputs)}
    return {name: git.read_file(commit, name) for name in names}


def _checkout_files(git: Git, remote_state: RemoteState, specs: list[LaneSpec]) -> Contents:
    shared, files = SharedFiles.read(git, remote_state.files), _committed_files(git, remote_state.base, specs)
    return files | {name: shared.edited.get(name) for name in files.keys() & shared.paths}


def _workspace_files(git: Git, packed: str, spec: LaneSpec) -> Contents:
    carried, files = read_packed_files(git, packed).workspace, _committed_files(git, packed, [spec])
    return files | {name: carried[name] for name in files.keys() & carried.keys()}
