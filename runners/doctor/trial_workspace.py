"""Makes a workspace as a run would and removes it again, so that `doctor` meets the same failures."""

import os
import re
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path

from msgspec import structs

from lanes.model.doctor_finding import DoctorFinding
from lanes.reader.repo_reader import RepoReader
from lanes.reader.repo_state import RepoState
from lanes.record.facts import StartOptions
from lanes.repo.git import GitError
from lanes.repo.paths import Repo
from lanes.settings import toolchain
from lanes.state.worker import Worker
from lanes.util.errors import LoopError
from lanes.util.files import remove_tree
from runners.admission.missing_sandbox import is_sandbox_missing
from runners.admission.rules import needs_preflight
from runners.context.failure_fingerprint import fingerprint
from runners.context.worker_context import WorkerContext
from runners.doctor.trial_commands import base_label, try_commands
from runners.landing.commit_checks import checks_digest_of
from runners.process.clock import Clock
from runners.process.kept_process import KeeperError
from runners.sandbox.policy import Sandbox, sandbox_of
from runners.workspace.clones.clone import Clone

_PROGRAM = re.compile(r"(?:\(?cd \S+ && )?([\w.+-]+)(?:[ )]|$)")  # a line's first program, if PATH must have it


class _TrialClone(Clone):
    """A clone in a temporary folder, which leaves nothing in the repository."""

    def __init__(self, root: Path, folder: Path, sandbox: Sandbox) -> None:
        repo = Repo(root)
        repo.workspaces_dir = folder
        super().__init__(repo, "_trial", structs.replace(sandbox, make=(), touch=()))

    def _repository_id(self) -> str:
        return "trial"


def check_workspace(
    reader: RepoReader, repo_state: RepoState, workers: Sequence[Worker], *, tries_checks: bool
) -> Iterator[DoctorFinding]:
    """Make one workspace for each distinct way of checking, and look there for the programs that a start needs.

    The repository's git filters run, in the sandbox. With `tries_checks` the set-up and the checks do too, except
    beside a running lane, whose own checks they might disturb.
    """
    repo, base = reader.repo, repo_state.base
    parent = next(path for path in (repo.workspaces_dir, *repo.workspaces_dir.parents) if os.path.lexists(path))
    if not (base and parent.is_dir() and os.access(parent, os.W_OK)):
        return  # other findings say so
    tips = {each.name: tip for each in workers if (tip := repo.git.resolve(repo_state.base_ref_of(each.name)))}
    usable = (each for each in workers if each.name in tips and not is_sandbox_missing(each.settings, None))
    lanes = {worker.spec.lane: worker for worker in usable}
    missing = {lane: list(_check_programs(repo, worker)) for lane, worker in lanes.items()}
    # Of lanes that check alike, one that has not run yet is taken, because a red base stops only such a lane.
    ordered = sorted(lanes.values(), key=lambda worker: needs_preflight(worker))
    distinct = {repr((tips[each.name], each.settings.sandbox, checks_digest_of(each))): each for each in ordered}
    may_try = tries_checks and not repo_state.errors and not any(worker.is_working for worker in workers)
    findings = []
    for worker in distinct.values():
        options = StartOptions(variables=repo_state.variables_of(worker.spec.layout))
        context = WorkerContext(reader, worker.spec, options, Clock())
        tries = may_try and not missing[worker.spec.lane]
        findings.append(_try_workspace(context, tips[worker.name], parent, tries_checks=tries))
    yield from {finding.text: finding for finding in findings}.values()
    yield from chain.from_iterable(missing.values())


def _try_workspace(context: WorkerContext, tip: str, parent: Path, *, tries_checks: bool) -> DoctorFinding:
    repo, worker, base = context.repo, context.worker, base_label(context)
    has_passed = fingerprint(tip, checks_digest_of(worker)) in context.repo_state.history.base_passes
    folder = Path(tempfile.mkdtemp(prefix=".loop-tui-doctor-", dir=parent))
    try:
        sandbox = sandbox_of(repo, worker.settings, None)
        clone = _TrialClone(repo.root, folder, sandbox)
        clone.ensure(tip)
        clone.copy_from_checkout(worker.settings.copy)
        clone.git("add", "--update", "--renormalize")  # filters must also work in the other direction
        if tries_checks and not has_passed:
            return try_commands(context, clone, sandbox.allowing(clone.path, clone.git_dir), folder / "output.log")
    except KeeperError:  # the finding on commands has the cause
        return DoctorFinding("warn", "worktrees", f"made one from {base}, but no command would start in it")
    except (LoopError, OSError) as error:
        cause = error.without_folder if isinstance(error, GitError) else error
        return DoctorFinding("fail", "worktrees", f"none can be made from {base}, so no lane can start: {cause}")
    finally:
        remove_tree(folder)
    state = "have passed on this commit" if has_passed else "were not tried"
    return DoctorFinding("ok", "worktrees", f"made one from {base}; the set-up and the checks {state}")


def _check_programs(repo: Repo, worker: Worker) -> Iterator[DoctorFinding]:
    """Yield a failure for each program that a workspace's shell lacks, unless an earlier set-up line may install it."""
    env = toolchain.workspace_environment(os.environ, repo.root, repo.workspaces_dir / worker.name)
    path = {"PATH": worker.settings.env.get("PATH", env["PATH"])}
    for program in dict.fromkeys(found[1] for found in map(_PROGRAM.match, worker.setup[:1] or worker.checks) if found):
        lookup = ["/bin/sh", "-c", 'command -v -- "$1"', "sh", program]
        if subprocess.run(lookup, env=path, capture_output=True, check=False).returncode:
            remedy = "install it with `setup:`, or change the check" if not worker.setup else "install it"
            yield DoctorFinding("fail", worker.name, f"`{program}` is not on a workspace's PATH; {remedy}")
