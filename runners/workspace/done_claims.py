"""Withdraws a done claim: in the workspace when it proves false, or in the checkout when the operator reopens."""

from lanes.formats.plans.checklist import OPEN, with_marks
from lanes.layouts import LAYOUTS
from lanes.repo.paths import Repo
from lanes.state.worker import Worker
from lanes.util.errors import LoopError
from lanes.util.files import FileCache, make_folder, read_bytes, write_bytes
from runners.git.hooked_commit import commit_in_checkout
from runners.workspace.base import Workspace
from runners.workspace.lane_clone import CloneWorkspace


def withdraw_claim(workspace: Workspace, base: str) -> str:
    """Undo the claim in the done files and the task file, and return the branch's new tip."""
    git, paths, layout = workspace.repo.git, workspace.spec.paths, LAYOUTS[workspace.spec.layout]
    original_task = workspace.file_before_work(base, paths.task)
    with workspace.edit_files("Take back a done claim that did not hold") as editor:
        for path in paths.done:
            if (workspace.path / path).is_file() and workspace.file_before_work(base, path) is None:
                workspace.save_work()
                editor.remove(path)
        task = read_bytes(workspace.path, paths.task)
        if task is None and original_task and paths.task in workspace.non_work_paths():  # it is carried
            editor.write_bytes(paths.task, original_task)
        elif task is None:
            deletion = workspace.git("rev-list", "-1", "HEAD", "--", paths.task)
            tasks = (git.read_file(revision, paths.task) for revision in (workspace.head(), f"{deletion}^"))
            editor.write_bytes(paths.task, next(filter(None, tasks), original_task or b""))
        elif (claim := layout.read_lane_files(workspace.path, paths, FileCache()).claim) and claim.path == paths.task:
            editor.write_bytes(paths.task, layout.without_done_claim(task, original_task))
    return workspace.head()


def move_claim_to_lane(workspace: CloneWorkspace, base: str) -> None:
    """Move a named lane's claim from the root into the lane's own folder. At the root it would stop every lane."""
    paths = workspace.spec.paths
    for name in (*paths.done[1:], *paths.misplaced_done):
        if not (workspace.path / name).is_file():
            continue
        lane_claim, text = paths.done[0], (workspace.path / name).read_bytes()
        is_misplaced = name in paths.misplaced_done
        # The other lane's claim may have come or gone on the base since the run began.
        start = workspace.repo.git("merge-base", base, workspace.head()) if is_misplaced else base
        before = workspace.file_before_work(start, name)
        if before is None or (is_misplaced and text != before):
            make_folder((workspace.path / lane_claim).parent)
            with (workspace.path / lane_claim).open("ab") as file:
                file.write(text)
            (workspace.path / name).unlink()
            if before is not None:  # the other lane's own claim
                write_bytes(workspace.path / name, before)
            workspace.persist_edits((lane_claim, name), "Move the done claim into the lane's own folder")


def reopen_lane(repo: Repo, worker: Worker, now: float) -> str:
    """Remove the done claim from the operator's checkout, and return the path of its backup.

    Where the claim is committed, so is its removal. A file with uncommitted changes stays uncommitted.
    """
    assert worker.files.claim
    name = worker.files.claim.path
    if not (repo.root / name).is_file():
        raise LoopError(f"{name} is not in your checkout; check out the base branch first")
    backup = repo.worker_file(worker.name, f"claim-{now:.0f}.md")
    claim = (repo.root / name).read_bytes()
    backup.write_bytes(claim)
    is_committed = repo.git.read_file("HEAD", name) is not None and not repo.git.dirty_paths(name)
    if name == worker.spec.paths.task and worker.spec.paths.scope and worker.files.task:
        # Other lanes own the other items.
        write_bytes(repo.root / name, with_marks(claim, {item.id: OPEN for item in worker.files.task.items[-1:]}))
    elif name == worker.spec.paths.task:
        write_bytes(repo.root / name, LAYOUTS[worker.spec.layout].without_done_claim(claim, None))
    else:
        (repo.root / name).unlink()
    if worker.settings.workspace_kind.engine_commits and is_committed and not worker.settings.opens_pull_requests:
        try:
            commit_in_checkout(repo.git, f"Reopen lane {worker.name}", [name])
        except LoopError as error:
            (repo.root / name).write_bytes(claim)
            raise LoopError(f"{error}; take the claim out of {name}, and commit that yourself") from error
    return str(backup)
