"""Moves a worker's unlanded work between machines as one commit: all its files, on top of its branch."""

from msgspec import structs

from lanes.errors import LoopError
from lanes.facts import Settled, Synced
from runners.duty import Duty
from runners.gates import secret_in
from runners.remote.refs import seal
from runners.workspace import Workspace

OUTGOING = "refs/loop/outgoing"  # keeps git from pruning the commit before it is sent


def pack(duty: Duty, workspace: Workspace, synced: Synced, objection: str) -> Synced:
    """Commit the unlanded work for other machines, and return `synced` with that commit as its shared work.

    If the work contains a secret, or `why_not_push` is set for the base below it, it is withheld, and other machines
    keep the previous version.
    """
    git, ref = duty.repo.git, f"{OUTGOING}/{duty.name}"
    if not (synced.commits or synced.files):
        return synced
    tree = workspace.replayer.tree(workspace.snapshot())
    commit = seal(git, f"Unlanded work of lane {duty.name}\n", workspace.head(), tree=tree)
    if git.resolve(ref) != commit:
        if secret := objection or secret_in(git, duty.site, duty.lane, synced.onto, commit):
            earlier = duty.history().workspace
            return structs.replace(synced, shared=earlier.shared if earlier else "", withheld=secret)
        git("update-ref", ref, commit)
    return structs.replace(synced, shared=commit)


def as_it_stands(duty: Duty, workspace: Workspace, known: Synced) -> Synced:
    """Return the workspace's state after a run and before any rebase, with its commits and files counted again."""
    landed = duty.history().landed_commits
    commits = int(workspace.git("rev-list", "--count", "--no-merges", "--ignore-missing", "HEAD", "--not", *landed))
    return Synced(known.workdir, known.onto, commits, len(workspace.uncommitted()))


def adopt(duty: Duty, workspace: Workspace, theirs: Synced, base: str) -> None:
    """Reset the workspace to the work that another machine shared. Any other work in it is saved under a ref."""
    git, packed = duty.repo.git, theirs.shared
    if packed and not git.has(packed):
        raise LoopError(f"the lane's unlanded work, {packed[:12]}, is not on the remote; start it where it last ran")
    left = workspace.snapshot()
    if not any(git.contains(tip, left) for tip in (base, packed, *duty.history().landed_commits) if tip):
        workspace.pin(left)
    workspace.stage()
    workspace.git("reset", "--quiet", "--hard", packed or base)
    if packed:
        workspace.git("reset", "--quiet", "--mixed", f"{packed}^")


def forget_absent_candidates(duty: Duty) -> None:
    """Drop the candidates whose commits are missing here, because their machine could not send its work."""
    for run, candidate in duty.history().candidates.items():
        if not duty.repo.git.has(candidate.commit):
            known = duty.record.run(run)
            where = known.host if known else "another machine"
            told = (
                f"Earlier work did not reach this machine, and is not on your branch. It was held: {candidate.reason}"
            )
            duty.add(Settled(run, None, f"its work stayed on {where}, under refs/loop/saved", failure=told))
