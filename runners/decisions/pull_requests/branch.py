"""Pushes checked work to a pull request's branch, and takes in the commits that people have pushed there."""

import itertools
import uuid
from contextlib import suppress

from msgspec import structs

from lanes.model.pull_request import PullRequest, PushedWork
from lanes.record.facts import CheckedCommit, PullRequestChanged, RunSettled
from lanes.repo.commit_style import styled
from runners.context.cancellable_git import run_push
from runners.forges.base import ForgeError
from runners.forges.branches import ForgeRemote
from runners.git.merging.rebase import RebaseConflict
from runners.remote.refs import RefUpdate, push_arguments
from runners.settlement.clone import CloneSettlement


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
        work = PushedWork(run, checked.old, self._head_for(ours, checked, base), checked.claim)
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
        return self._save(structs.replace(ours, pushed=work, pushing=None))

    def take_pushed_commits(self) -> None:
        """Fetch the branch, and make what people have pushed to it a part of the worker's work."""
        ours = self._context.history().forge.pull_request
        if ours is None or (head := self._remote.fetch(ours.branch)) is None:
            return
        if ours.pushing and self._git.contains(head, ours.pushing.head):  # the push succeeded, and its reply was lost
            ours = self._save(structs.replace(ours, pushed=ours.pushing, pushing=None))
        if ours.pushed is None or head == ours.pushed.head:
            return
        self._keep(ours, head)
        pushed = ours.pushed
        if not self._merge_into_workspace(pushed, head):  # so the comments that our later work answered are open again
            taken = tuple(each for each in ours.taken_comments if each not in ours.unanswered)
            ours = structs.replace(ours, taken_comments=taken, unanswered=())
        self._save(structs.replace(ours, pushed=structs.replace(pushed, head=head), has_other_commits=True))
        self._settlement.recorder.note(pushed.run, "note", f"took in the commits that were pushed to {ours.branch}")

    def _merge_into_workspace(self, pushed: PushedWork, head: str) -> bool:
        """Put the commits after `pushed` on top of the workspace's, and return whether they fit there.

        If they do not, they replace the workspace's commits, which are saved.
        """
        settlement, workspace, git = self._settlement, self._settlement.workspace, self._git
        settlement.sync()
        history = self._context.history()
        if workspace.uncommitted_paths():
            workspace.saved_refs.append(workspace.save_work())
        tip = None
        with suppress(RebaseConflict):
            if git.contains(head, pushed.head):
                tip = workspace.rebaser.rebase(workspace.head(), head, landed=[pushed.head, *self._base_of(head)]).tip
        if tip is None:
            workspace.saved_refs.append(workspace.save_work())
            if history.workspace:  # the branch now lies where theirs does
                onto = (
                    pushed.onto if git.contains(head, pushed.onto) else git("merge-base", settlement.base.tip(), head)
                )
                settlement.recorder.add(structs.replace(history.workspace, onto=onto, moved={}))
        workspace.replace_branch(tip or head)
        if history.candidates:
            run, held = next(reversed(history.candidates.items()))
            is_cleared = held.cleared or held.is_delivered
            again = structs.replace(held, commit=tip or head, checked=None, cleared=is_cleared, is_delivered=False)
            commits = settlement.queue.own_commits(settlement.queue.starting_commit(), again.commit)
            settlement.recorder.add(RunSettled(run, "candidate", held.reason, commits, candidate=again))
        settlement.sync()
        return tip is not None

    def _base_of(self, head: str) -> list[str]:
        """Return the part of the base that `head` has, as it does after the forge's "Update branch"."""
        return self._git.try_run("merge-base", self._settlement.base.tip(), head).text.split()

    def _head_for(self, ours: PullRequest, checked: CheckedCommit, base: str) -> str:
        """Return the commit to push. It has exactly the checked files, and keeps any commit of a person's."""
        git, pushed, trees = self._git, ours.pushed, self._settlement.workspace.rebaser
        if pushed is None:
            return checked.new
        has_base = pushed.onto == checked.old or (ours.has_other_commits and git.contains(pushed.head, checked.old))
        if has_base and trees.tree(pushed.head) == trees.tree(checked.new):
            return pushed.head
        if not ours.has_other_commits:
            return checked.new
        is_merge = not git.contains(pushed.head, checked.old)
        subject = git("log", "-1", "--format=%s", checked.new) if pushed.run != self._latest_run() else ""
        message = subject or styled(git, f"Merge {base} into {ours.branch}")
        parents = ["-p", pushed.head, *(["-p", checked.old] if is_merge else [])]
        signing = ["-S"] if git.signs_commits() else []
        stdin = message.encode(errors="surrogateescape")
        return git("commit-tree", *signing, *parents, trees.tree(checked.new), stdin=stdin, env=git.fallback_identity)

    def _latest_run(self) -> str:
        return next(reversed(self._context.history().candidates), "")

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
