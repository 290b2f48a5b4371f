"""Pushes checked work to a pull request's branch, and takes in the commits that people have pushed there."""

import itertools
import uuid
from contextlib import suppress

from msgspec import structs

from lanes.model.pull_request import PullRequest, PushedWork
from lanes.record.facts import Candidate, CheckedCommit, PullRequestChanged, RunSettled, Signal
from lanes.repo.commit_style import styled
from lanes.util.globs import matches
from runners.context.cancellable_git import run_push
from runners.decisions.revise import begin_revision
from runners.forges.base import ForgeError
from runners.forges.branches import ForgeRemote
from runners.git.merging.rebase import RebaseConflict
from runners.git.trees import TreeChanges
from runners.remote.refs import RefUpdate, push_arguments
from runners.settlement.clone import CloneSettlement
from runners.workspace.carried.files import written_globs


class PushRefused(Exception):
    """A rule of the remote refuses the work, so another try will not help."""


class PullRequestBranch:
    """The branch of one worker's pull request. A push replaces only the commit that we last saw there."""

    def __init__(self, settlement: CloneSettlement, remote: ForgeRemote) -> None:
        self._settlement, self._remote = settlement, remote
        self._context, self._git = settlement.context, settlement.git

    def push(self, run: str, checked: CheckedCommit, base: str) -> PullRequest:
        """Push the work, and return the pull request as it is recorded then. Raises ForgeError or PushRefused."""
        ours = self._context.history().forge.pull_request
        if ours is None or ours.pushed is None:
            ours = PullRequest(key=uuid.uuid4().hex, branch=self._free_name(), base=base)
        work = PushedWork(run, checked.old, self._head_for(ours, run, checked, base), checked.claim)
        last_head = ours.pushed.head if ours.pushed else ""
        if work.head != last_head:
            self._keep(ours, work.head)
            self._save(structs.replace(ours, pushing=work))
            arguments = push_arguments(
                self._remote.name, [RefUpdate(f"refs/heads/{ours.branch}", work.head, last_head)]
            )
            if error := run_push(self._settlement.services.processes, self._remote.name, *arguments):
                self._settlement.services.signals.raise_if_cancelled()
                text = f"could not push {ours.branch} to {self._remote.name}: {error.text}"
                raise PushRefused(text) if error.is_lasting else ForgeError(text)
        return self._save(_with_pushed(ours, work))

    def take_pushed_commits(self) -> None:
        """Fetch the branch, and make what people have pushed to it a part of the worker's work."""
        ours = self._context.history().forge.pull_request
        if ours is None or (head := self._remote.fetch(ours.branch)) is None:
            return
        if ours.pushing and self._git.contains(head, ours.pushing.head):  # the push succeeded, and its reply was lost
            ours = self._save(_with_pushed(ours, ours.pushing))
        if ours.pushed is None or head == ours.pushed.head:
            return
        self._keep(ours, head)
        pushed = ours.pushed
        is_our_work_kept = self._merge_into_workspace(pushed, head)
        is_revision_lost = not (is_our_work_kept or self._context.history().review.is_revising)
        if is_revision_lost:  # so the comments that it answered are sent again
            taken = tuple(each for each in ours.taken_comments if each not in ours.unanswered)
            ours = structs.replace(ours, taken_comments=taken, unanswered=())
        self._save(structs.replace(ours, pushed=structs.replace(pushed, head=head), has_other_commits=True))
        self._settlement.recorder.note(pushed.run, "note", f"took in the commits that were pushed to {ours.branch}")
        if is_revision_lost:
            self._repeat_operators_revision(pushed)

    def _repeat_operators_revision(self, pushed: PushedWork) -> None:
        """Send the work back again if the operator asked for changes to `pushed`, and those had to be dropped."""
        history = self._context.history()
        revision = history.review.revision
        if revision and revision.signal and revision.run == pushed.run and history.candidates:
            request = Signal("revise", text=revision.text, comments=revision.comments)
            reason = "a person's commits conflict with the changes that you asked for, so those are made again"
            begin_revision(self._settlement, request, revision.signal, reason)

    def _merge_into_workspace(self, pushed: PushedWork, head: str) -> bool:
        """Add the commits after `pushed` to the workspace, and return whether they fit there.

        They go on top of the checked work that was pushed or is to replace that, and below any later work, which may
        not have passed the gates. If they do not fit, they replace the workspace's commits, which are saved.
        """
        settlement, workspace, git = self._settlement, self._settlement.workspace, self._git
        settlement.sync()
        history = self._context.history()
        if workspace.uncommitted_paths():
            workspace.saved_refs.append(workspace.save_work())
        earlier = {run for run, each in history.candidates.items() if each.is_delivered}
        if pushed.run in history.candidates:
            earlier = {*itertools.takewhile(lambda run: run != pushed.run, history.candidates)}
        affected = {run: each for run, each in history.candidates.items() if run not in earlier}
        below = next((each.commit for each in affected.values()), workspace.head())
        theirs, later = head, None
        with suppress(RebaseConflict):
            if git.contains(head, pushed.head):
                added = workspace.rebaser.rebase(below, head, landed=[pushed.head, *self._base_of(head)]).tip
                theirs, later = added, workspace.rebaser.rebase(added, workspace.head(), landed=[below])
        if later is None:
            workspace.saved_refs.append(workspace.save_work())
            if history.workspace:  # the branch now lies where theirs does
                onto = (
                    pushed.onto if git.contains(head, pushed.onto) else git("merge-base", settlement.base.tip(), head)
                )
                settlement.recorder.add(structs.replace(history.workspace, onto=onto, moved={}))
        workspace.replace_branch(later.tip if later else head)
        with self._context.record.transaction():
            for run, held in affected.items():
                self._have_checked_again(run, held, later.moved.get(held.commit, theirs) if later else theirs)
        settlement.sync()
        return later is not None

    def _have_checked_again(self, run: str, held: Candidate, commit: str) -> None:
        """Move held work to a commit that has yet to be checked. If it waited for the operator, it still does."""
        queue, is_cleared = self._settlement.queue, held.cleared or held.is_delivered
        moved = structs.replace(held, commit=commit, checked=None, cleared=is_cleared, is_delivered=False)
        commits, failure = queue.own_commits(queue.starting_commit(), commit), self._context.history().failure
        queue.recorder.add(RunSettled(run, "candidate", held.reason, commits, failure, candidate=moved))

    def _base_of(self, head: str) -> list[str]:
        """Return the part of the base that `head` has, as it does after the forge's "Update branch"."""
        return self._git.try_run("merge-base", self._settlement.base.tip(), head).text.split()

    def _head_for(self, ours: PullRequest, run: str, checked: CheckedCommit, base: str) -> str:
        """Return the commit to push. It has the checked files, and keeps any commit of a person's."""
        git, pushed, rebaser = self._git, ours.pushed, self._settlement.workspace.rebaser
        if pushed is None:
            return checked.new
        tree = rebaser.tree(checked.new)
        if ours.has_other_commits:
            tree = rebaser.trees.edit(tree, self._changes_to_loop_files(checked.old, pushed.head))
        has_base = pushed.onto == checked.old or (ours.has_other_commits and git.contains(pushed.head, checked.old))
        if has_base and rebaser.tree(pushed.head) == tree:
            return pushed.head
        if not ours.has_other_commits:
            return checked.new
        is_merge = not git.contains(pushed.head, checked.old)
        subject = git("log", "-1", "--format=%s", checked.new) if pushed.run != run else ""
        message = subject or styled(git, f"Merge {base} into {ours.branch}")
        parents = ["-p", pushed.head, *(["-p", checked.old] if is_merge else [])]
        signing = git.signing_flags()
        stdin = message.encode(errors="surrogateescape")
        return git("commit-tree", *signing, *parents, tree, stdin=stdin, env=git.fallback_identity)

    def _changes_to_loop_files(self, base: str, head: str) -> TreeChanges:
        """Return what people have changed in the loop's files on the branch. Checked work never has those changes."""
        trees, globs = self._settlement.workspace.rebaser.trees, written_globs(self._context.spec)
        differences = trees.differences(self._git("merge-base", base, head), head)
        return {path: new if int(new.mode) else None for path, (_, new) in differences.items() if matches(path, globs)}

    def _free_name(self) -> str:
        """Return the worker's branch, with a number after it if an earlier pull request or somebody else has that."""
        own = self._context.spec.branch
        names = itertools.chain([own], (f"{own}-{number}" for number in itertools.count(2)))
        return next(name for name in names if self._remote.fetch(name) is None)

    def _keep(self, ours: PullRequest, head: str) -> None:
        """Keep a ref to the pushed work, which a squash merge leaves on no branch."""
        self._git("update-ref", f"refs/loop/forge/pulls/{ours.key}", head)

    def _save(self, ours: PullRequest) -> PullRequest:
        if ours != self._context.history().forge.pull_request:
            self._settlement.recorder.add(PullRequestChanged(ours))
        if error := self._settlement.services.coordinator.share_facts():  # or another machine would open a second one
            raise ForgeError(error)
        return ours


def _with_pushed(ours: PullRequest, work: PushedWork) -> PullRequest:
    """Return the pull request after a push of the work."""
    before = ours.pushed if ours.pushed and ours.pushed.head != work.head else ours.pushed_before
    return structs.replace(ours, pushed=work, pushing=None, pushed_before=before)
