"""Copies task files out of commits that only the remote has, so that the viewer need not move the checkout."""

import shutil

from lanes.reader.repo_reader import RepoReader
from lanes.record.remote_state import RemoteState, prune_task_copies, task_copies_dir
from lanes.util.files import write_bytes


def refresh_task_copies(reader: RepoReader, remote_state: RemoteState) -> None:
    """Copy the files from the remote's base and from other machines' work, and delete outdated copies."""
    repo, repo_state = reader.repo, reader.read_repo()
    wanted = {remote_state.base: list(repo_state.specs.values())} if remote_state.behind else {}
    for worker, history in repo_state.histories.items():
        work, spec = history.workspace, repo_state.spec_of(worker)
        if spec and work and work.is_on_other_host and work.shared and work.shared == remote_state.work.get(worker):
            wanted.setdefault(work.shared, []).append(spec)
    prune_task_copies(repo, set(wanted))
    for commit, specs in wanted.items():
        if not task_copies_dir(repo, commit).exists():
            draft = task_copies_dir(repo, "draft")
            shutil.rmtree(draft, ignore_errors=True)
            draft.mkdir(parents=True)
            for name in {name for spec in specs for name in (spec.paths.task, *spec.paths.done, *spec.paths.inputs)}:
                if (data := repo.git.read_file(commit, name)) is not None:
                    write_bytes(draft / name, data)
            draft.rename(task_copies_dir(repo, commit))
