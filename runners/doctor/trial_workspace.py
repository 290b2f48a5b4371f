"""Makes a workspace as a run would and removes it again, so that `doctor` meets the same failures."""

import os
import re
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec import structs

from lanes.model.doctor_finding import DoctorFinding
from lanes.repo.git import GitError
from lanes.repo.paths import Repo
from lanes.settings import toolchain
from lanes.state.worker import Worker
from lanes.util.errors import LoopError
from lanes.util.files import remove_tree
from runners.admission.missing_sandbox import is_sandbox_missing
from runners.sandbox.policy import Sandbox, sandbox_of
from runners.workspace.clones.clone import Clone

_PROGRAM = re.compile(r"(?:\(?cd \S+ && )?([\w.+-]+)(?:[ )]|$)")  # a line's first program, if PATH must have it


class _TrialClone(Clone):
    """A clone in a temporary folder, which leaves nothing in the repository."""

    def __init__(self, root: Path, folder: Path, sandbox: Sandbox) -> None:
        repo = Repo(root)
        repo.worktrees_dir = folder
        super().__init__(repo, "_trial", structs.replace(sandbox, make=(), touch=()))

    def _repository_id(self) -> str:
        return "trial"


def check_workspace(repo: Repo, base: str | None, workers: Sequence[Worker]) -> Iterator[DoctorFinding]:
    """Make one workspace for each distinct sandbox and `copy`, and look there for the programs that a start needs.

    The repository's git filters run, in the sandbox. The set-up and the checks do not.
    """
    tip = repo.git.resolve(f"refs/heads/{base}")
    parent = next(path for path in (repo.worktrees_dir, *repo.worktrees_dir.parents) if os.path.lexists(path))
    if not (base and tip and parent.is_dir() and os.access(parent, os.W_OK)):
        return  # other findings say so
    lanes = {worker.spec.lane: worker for worker in workers if not is_sandbox_missing(worker.settings, None)}
    distinct = {repr((each.settings.sandbox, each.settings.copy)): each for each in lanes.values()}
    findings = [_try_workspace(repo, base, tip, parent, worker) for worker in distinct.values()]
    yield from {finding.text: finding for finding in findings}.values()
    for worker in lanes.values():
        yield from _check_programs(repo, worker)


def _try_workspace(repo: Repo, base: str, tip: str, parent: Path, worker: Worker) -> DoctorFinding:
    folder = Path(tempfile.mkdtemp(prefix=".loop-tui-doctor-", dir=parent))
    try:
        clone = _TrialClone(repo.root, folder, sandbox_of(repo, worker.settings, None))
        clone.ensure(tip)
        clone.copy_from_checkout(worker.settings.copy)
        clone.git("add", "--update", "--renormalize")  # filters must also work in the other direction
    except (LoopError, OSError) as error:
        cause = error.without_folder if isinstance(error, GitError) else error
        return DoctorFinding("fail", "worktrees", f"none can be made from {base}, so no lane can start: {cause}")
    finally:
        remove_tree(folder)
    return DoctorFinding("ok", "worktrees", f"made one from {base}; the set-up and the checks are tried at a start")


def _check_programs(repo: Repo, worker: Worker) -> Iterator[DoctorFinding]:
    """Yield a failure for each program that a workspace's shell lacks, unless an earlier set-up line may install it."""
    env = toolchain.workspace_environment(os.environ, repo.root, repo.worktrees_dir / worker.name)
    path = {"PATH": worker.settings.env.get("PATH", env["PATH"])}
    for program in dict.fromkeys(found[1] for found in map(_PROGRAM.match, worker.setup[:1] or worker.checks) if found):
        lookup = ["/bin/sh", "-c", 'command -v -- "$1"', "sh", program]
        if subprocess.run(lookup, env=path, capture_output=True, check=False).returncode:
            remedy = "install it with `setup:`, or change the check" if not worker.setup else "install it"
            yield DoctorFinding("fail", worker.name, f"`{program}` is not on a workspace's PATH; {remedy}")
