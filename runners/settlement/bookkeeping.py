"""Brings what the layout has written in a clone to the operator's checkout, without waiting for more work to land."""

from contextlib import suppress

from lanes.repo.commit_style import styled
from lanes.repo.git import GitAborted
from lanes.repo.trailers import BOOKKEEPING_TRAILER, with_trailer
from runners.context.signal_watcher import Interrupted
from runners.gates.evaluate import find_secret
from runners.git.base_branch import LandingBlocked
from runners.git.commits import describe_commits
from runners.git.journals import changed_journals, with_journals, with_new_entries
from runners.git.trees import TreeEditor
from runners.landing.verification import Verifier
from runners.settlement.base import Settlement
from runners.workspace.lane_clone import CloneWorkspace


def land_bookkeeping(settlement: Settlement) -> None:
    """Land the engine's own commits if nothing else waits, and otherwise the new entries of the lane's journals.

    The workspace must be in sync with the base. What cannot land now stays on the branch.
    """
    context, workspace, history = settlement.context, settlement.workspace, settlement.context.history()
    work = history.workspace
    if not (isinstance(workspace, CloneWorkspace) and work and history.has_unlanded_work) or context.is_displaced:
        return
    if workspace.carried.write_journals_through():
        settlement.sync()
        work = context.history().workspace or work
    is_cancelled = history.hold and history.hold.state == "cancelled"
    if not work.commits or is_cancelled or settlement.services.signals.why_interrupted():
        return
    git, head = settlement.git, workspace.head()
    has_other_work = (
        work.files or work.built_on or history.candidates or describe_commits(git, git.commits_between(work.onto, head))
    )
    with suppress(Interrupted, GitAborted, LandingBlocked):
        if has_other_work or not context.worker.checks:
            has_landed = _land_journals(settlement, work.onto, head)
        else:
            has_landed = _land_branch(settlement, work.onto, head)
        if has_landed:
            settlement.sync()


def _land_branch(settlement: Settlement, onto: str, head: str) -> bool:
    if _has_secret(settlement, onto, head):
        return False
    settled = settlement.submit("", head, waived=True)
    if settled.verdict == "accepted":
        settlement.record_verdict(settled)
    return settled.verdict == "accepted"


def _land_journals(settlement: Settlement, onto: str, head: str) -> bool:
    """Land a checked commit of nothing but the journals' new entries. The next rebase takes them off the branch."""
    context, queue, git = settlement.context, settlement.queue, settlement.git
    spec, trees = context.spec, TreeEditor(git, context.spec.paths)
    extended = {}
    for path, data in changed_journals(trees, onto, head).items():
        old = git.read_file(onto, path)
        if (new := with_new_entries(spec, path, old, data)) and new != old:
            extended[path] = new
    if not extended:
        return False
    with queue.locked():
        tip = queue.base.tip()
        if any(git.read_file(tip, path) != git.read_file(onto, path) for path in extended):
            return False
        subject = styled(git, f"Update the journal of lane {spec.lane}")
        message = with_trailer(f"{subject}\n\n{BOOKKEEPING_TRAILER}\n", spec.lane)
        tree, signing = with_journals(trees, spec, trees.tree_of(tip), extended), git.signing_flags()
        commit = git("commit-tree", *signing, "-p", tip, tree, stdin=message.encode(), env=git.fallback_identity)
        queue.require_clear(tip, commit)
        if _has_secret(settlement, tip, commit):
            return False
        if context.worker.checks and Verifier(queue, "").check(commit):
            return False
        if not queue.advance_base(tip, commit):
            return False
    if context.pushes and not context.remote:
        settlement.push_base()
    return True


def _has_secret(settlement: Settlement, old: str, new: str) -> bool:
    """Return whether the commits add a secret. A journal quotes the agent, and no other gate sees it."""
    return bool(find_secret(settlement.git, settlement.context.repo_state, settlement.context.worker, old, new))
