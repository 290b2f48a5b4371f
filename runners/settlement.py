"""Books what becomes of a lane's work, and keeps its workspace in step."""

from lanes.events import Kind
from lanes.facts import REPOSITORY, Checked, Counted, Examined, Landing, Pushed, Settled
from lanes.git import Git
from runners.claims import take_back_claim
from runners.duty import Duty
from runners.learning import book_tallies
from runners.merge_queue import MergeQueue
from runners.shell import Shell
from runners.slow_git import push
from runners.submission import Submission
from runners.workspace import Workspace


class Settlement:
    def __init__(self, duty: Duty) -> None:
        self.duty, self.git = duty, duty.repo.git
        self.queue = MergeQueue(duty)
        self.base = self.queue.base
        self.workspace = Workspace(duty.repo, duty.spec)

    def submit(self, run: str, source: str, *, waived: bool = False, checked: Checked | None = None) -> Settled:
        """Verify the work up to `source`, and land it unless it needs the operator's word and is not `waived`."""
        return Submission(self.queue, self.workspace, run, source, waived=waived).settle(checked)

    def commit_leftovers(self, run: str) -> Settled | None:
        """Commit what the agent left uncommitted. A hook that refuses is a red check."""
        workspace = self.workspace
        if not workspace.uncommitted():
            return None
        workspace.stage()
        if not workspace.git.attempt("diff", "--cached", "--quiet").status:
            return None
        message = f"Commit the work that lane {self.duty.name} left uncommitted"
        shell = Shell(self.duty, workspace, run)
        red = shell.once("git commit", "leftovers", Git.command("commit", "--quiet", "-m", message, hooks=True))
        if red is None:
            return None
        self.duty.add(Examined(run, tuple(shell.results)))
        take_back_claim(workspace, self.base.tip())
        failure = f"Your work is still uncommitted. {red.report}"
        return Settled(run, "failed_checks", red.summary, failure=failure, fingerprint=red.fingerprint)

    def kept(self, run: str, reason: str) -> Settled:
        """The verdict on a run that was cut short: its work stays where it is, unjudged."""
        workspace, base = self.workspace, self.base.tip()
        snapshot = workspace.snapshot()
        if self.git.contains(base, snapshot):
            return Settled(run, "unchanged", reason)
        workspace.pin(snapshot)
        reason = f"{reason}; its work is kept on {workspace.branch}"
        return Settled(run, None, reason, self.git.commits(base, workspace.head()))

    def book(self, settled: Settled) -> None:
        """Record a verdict. It also settles the earlier candidates that the same work includes."""
        duty, accepted = self.duty, settled.verdict == "accepted"
        with duty.record.transaction():
            history = duty.history()
            earlier = list(history.candidates) if accepted else []
            if settled.run in earlier:
                del earlier[earlier.index(settled.run) :]
            if accepted and history.landing:
                self._recognise_landed_count(history.landing)
                book_tallies(duty, [*earlier, settled.run], written=history.landing.checked.tallies)
            duty.add(settled)
            for run in earlier:
                duty.add(Settled(run, "accepted", "landed with later work", settled.commits, settled.failure))
        kind: Kind = "good" if accepted else "bad" if settled.failure else "note"
        duty.note(settled.run, kind, settled.reason)
        if accepted and duty.site.settings.push:
            duty.record.add(REPOSITORY, Pushed(push(duty, self.base.name)))

    def _recognise_landed_count(self, landing: Landing) -> None:
        """The run count that we landed may be behind by now, and must not pass for the operator's edit."""
        duty, counted = self.duty, self.duty.history().counted
        commits = (landing.checked.old, landing.checked.new)
        before, after = (duty.layout.count_in(self.git.file(each, duty.spec.paths.task) or b"") for each in commits)
        if counted and after and after != before:
            duty.add(Counted(counted.count, seen=after))

    def sync(self) -> list[str]:
        """Bring the workspace up to date with the base. Returns the paths that conflict."""
        base, history = self.base.tip(), self.duty.history()
        self.workspace.gather(base)
        synced, conflicts = self.workspace.sync(base, history)
        if synced != history.workspace:
            self.duty.add(synced)
        while self.workspace.set_aside:
            saved = self.workspace.set_aside.pop()
            self.duty.note(history.latest_run, "retry", f"work that was off the lane's branch is saved as {saved}")
        for old, new in self.workspace.renumbered.items():
            self.duty.note(history.latest_run, "note", f"{old} was taken, so this lane's entry is now {new}")
        return conflicts
