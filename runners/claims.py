"""Setting a done claim aside: in the workspace when it proves false, or in the checkout on the operator's word."""

from lanes.errors import LoopError
from lanes.lane import Lane
from lanes.repo import Repo
from runners.workspace import Workspace


def take_back_claim(workspace: Workspace, base: str) -> str:
    """Put the done files and the task file back as the base has them. Returns the branch's new tip."""
    git, paths = workspace.repo.git, workspace.spec.paths
    message = "Take back a done claim that did not hold"
    for path in paths.done:
        if (workspace.path / path).is_file() and git.file(base, path) is None:
            workspace.save()
            (workspace.path / path).unlink()
            workspace.commit_path(path, message)
    if not (workspace.path / paths.task).exists():
        deletion = workspace.git("rev-list", "-1", "HEAD", "--", paths.task)
        tasks = (git.file(revision, paths.task) for revision in (workspace.head(), f"{deletion}^", base))
        if task := next(filter(None, tasks), None):
            (workspace.path / paths.task).parent.mkdir(parents=True, exist_ok=True)
            (workspace.path / paths.task).write_bytes(task)
            workspace.commit_path(paths.task, message)
    return workspace.head()


def confine_claim(workspace: Workspace, base: str) -> None:
    """A named lane's claim at the root would stop every lane, so it is moved into the lane's own folder."""
    own, *others = workspace.spec.paths.done
    for name in others:
        if (workspace.path / name).is_file() and workspace.repo.git.file(base, name) is None:
            text = (workspace.path / name).read_bytes()
            (workspace.path / own).parent.mkdir(parents=True, exist_ok=True)
            with (workspace.path / own).open("ab") as file:
                file.write(text)
            (workspace.path / name).unlink()
            for path in (own, name):
                workspace.commit_path(path, "Move the done claim into the lane's own folder")


def why_not_reopen(lane: Lane) -> str:
    if lane.files.claim is None:
        return "the lane does not claim to be done"
    if lane.history.candidates:
        return "its claim is part of work that awaits you; reject that"
    return "" if lane.files.task else "its task file is gone; begin a task with `loop-tui init --goal TEXT`"


def reopen(repo: Repo, lane: Lane, now: float) -> str:
    """Returns where the claim is kept. Its removal is committed, or the lane's worktree would still hold it."""
    assert lane.files.claim
    name = lane.files.claim.path
    if not (repo.root / name).is_file():
        raise LoopError(f"{name} is not in your checkout; check out the base branch first")
    kept = repo.lane_file(lane.name, f"claim-{now:.0f}.md")
    kept.write_bytes((repo.root / name).read_bytes())
    (repo.root / name).unlink()
    if repo.git.file("HEAD", name) is not None:
        try:
            repo.git(
                "commit", "--quiet", "-m", f"Reopen lane {lane.name}", "--", name, env=repo.git.identity, hooks=True
            )
        except LoopError:
            (repo.root / name).write_bytes(kept.read_bytes())
            raise
    return str(kept)
