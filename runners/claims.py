"""Withdraws a done claim: in the workspace when it proves false, or in the checkout when the operator reopens."""

from lanes.checklist import OPEN, with_marks
from lanes.errors import LoopError
from lanes.files import FileCache, read_bytes, write_bytes
from lanes.lane import Lane
from lanes.layouts import LAYOUTS
from lanes.repo import Repo
from runners.workplace import Workplace
from runners.workspace import Workspace


def take_back_claim(workspace: Workplace, base: str) -> str:
    """Undo the claim in the done files and the task file, and return the branch's new tip."""
    git, paths, layout = workspace.repo.git, workspace.spec.paths, LAYOUTS[workspace.spec.layout]
    origin = workspace.origin(base)
    with workspace.desk("Take back a done claim that did not hold") as desk:
        for path in paths.done:
            if (workspace.path / path).is_file() and git.file(origin, path) is None:
                workspace.save()
                desk.remove(path)
        task = read_bytes(workspace.path, paths.task)
        if task is None:
            deletion = workspace.git("rev-list", "-1", "HEAD", "--", paths.task)
            tasks = (git.file(revision, paths.task) for revision in (workspace.head(), f"{deletion}^", origin))
            desk.put(paths.task, next(filter(None, tasks), b""))
        elif (claim := layout.read(workspace.path, paths, FileCache()).claim) and claim.path == paths.task:
            desk.put(paths.task, layout.without_claim(task, git.file(origin, paths.task)))
    return workspace.head()


def confine_claim(workspace: Workspace, base: str) -> None:
    """Move a named lane's claim from the root into the lane's own folder. At the root it would stop every lane."""
    for name in workspace.spec.paths.done[1:]:
        own = workspace.spec.paths.done[0]
        if (workspace.path / name).is_file() and workspace.repo.git.file(base, name) is None:
            text = (workspace.path / name).read_bytes()
            (workspace.path / own).parent.mkdir(parents=True, exist_ok=True)
            with (workspace.path / own).open("ab") as file:
                file.write(text)
            (workspace.path / name).unlink()
            workspace.keep((own, name), "Move the done claim into the lane's own folder")


def reopen(repo: Repo, lane: Lane, now: float) -> str:
    """Remove the done claim from the operator's checkout, and return the path of its backup.

    The removal is committed, because otherwise the lane's worktree would still contain the claim.
    """
    assert lane.files.claim
    name = lane.files.claim.path
    if not (repo.root / name).is_file():
        raise LoopError(f"{name} is not in your checkout; check out the base branch first")
    kept = repo.lane_file(lane.name, f"claim-{now:.0f}.md")
    claim = (repo.root / name).read_bytes()
    kept.write_bytes(claim)
    if name == lane.spec.paths.task and lane.spec.paths.scope and lane.files.task:  # other lanes own the other items
        write_bytes(repo.root / name, with_marks(claim, {item.id: OPEN for item in lane.files.task.items[-1:]}))
    elif name == lane.spec.paths.task:
        write_bytes(repo.root / name, LAYOUTS[lane.spec.layout].without_claim(claim, None))
    else:
        (repo.root / name).unlink()
    if not lane.policy.in_place and repo.git.file("HEAD", name) is not None:
        try:
            repo.git(
                "commit", "--quiet", "-m", f"Reopen lane {lane.name}", "--", name, env=repo.git.identity, hooks=True
            )
        except LoopError:
            (repo.root / name).write_bytes(claim)
            raise
    return str(kept)
