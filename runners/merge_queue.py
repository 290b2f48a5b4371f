"""The merge queue: one worker at a time rebases, runs the checks, and lands the exact commit that it checked."""

from collections.abc import Iterator
from contextlib import contextmanager

from lanes.facts import REPOSITORY, Checked, Landing, Tallies
from lanes.files import FileCache
from lanes.globs import matches
from lanes.history import History, added
from lanes.knowledge import FOLDER, entry_number, id_number
from lanes.lane import retro_claim
from lanes.model import Notice
from runners.base_branch import BaseBranch, Obstructed
from runners.books import Books
from runners.duty import Duty
from runners.items import item_to_tick
from runners.learning import helped_in
from runners.replay import Replayed, Replayer
from runners.shell import Shell
from runners.slow_git import run_post_merge_hook
from runners.worktree import QUEUE, Worktree


class MergeQueue:
    """One worker's access to the merge queue, for work that is on its own branch."""

    def __init__(self, duty: Duty) -> None:
        self.duty, self.git = duty, duty.repo.git
        self.base = BaseBranch(duty.repo, duty.site.base)
        self.worktree = Worktree(duty.repo, QUEUE)

    @contextmanager
    def turn(self) -> Iterator[None]:
        """Hold the queue's lock, waiting for it if necessary. Rebasing, checking and landing all need it."""
        lock = self.base.landing_lock()
        if not lock.take():
            self.duty.announce("verifying", "in the merge queue, behind another lane")
            self.duty.wait_for(lock.take)
        try:
            yield
        finally:
            lock.release()

    def start(self) -> str:
        """Return the commit on top of which the worker's work is checked."""
        return self.base.tip()

    def found(self) -> str:
        """Return a commit of the checkout as it was before in-place work, uncommitted files included, else ""."""
        return ""

    def loose(self) -> tuple[str, ...]:
        """Return the paths that the worker changed but that are not part of what it submits."""
        return ()

    def reasons_to_hold(self, work: Checked) -> Iterator[str]:
        """Yield the reasons to hold the work that are specific to this kind of workspace."""
        yield from ()

    def commits(self, old: str, new: str) -> tuple[str, ...]:
        """Return the worker's own commits between `old` and `new`, oldest first."""
        return self.git.commits(old, new)

    def stretches(self, old: str, new: str) -> list[tuple[str, str]]:
        """Return the worker's own commits between `old` and `new` as contiguous (before, after) ranges."""
        return [(old, new)]

    def is_empty(self, old: str, new: str) -> bool:
        """Return whether there is nothing to land between `old` and `new`."""
        return old == new

    def claim_in(self, old: str, new: str) -> Notice | None:
        """Return the done claim that the work makes, if any. The queue's worktree must be at `new`."""
        paths = self.duty.spec.paths
        changed = self.git.changed_paths(old, new)
        files = self.duty.layout.read(self.worktree.path, paths, FileCache())
        if files.claim and files.claim.path in changed:
            return files.claim
        is_retro = paths.done and paths.task in changed and self.git.file(new, paths.task) is None
        return retro_claim(paths) if is_retro else None

    def rebase(self, onto: str, source: str, run: str) -> tuple[Replayed, Tallies]:
        """Rebase `source` onto `onto`, adding the engine's bookkeeping edits.

        Return the result and the counts that were written into the lesson files.
        """
        duty, task = self.duty, self.duty.lane.files.task
        duty.keep_count()
        history = duty.history()
        count = history.counted.count if history.counted else None
        tallies = self._unwritten_tallies(onto, run)
        # Writing into a file that the operator is editing would block the landing.
        edits = self.base.edits_in(*duty.spec.paths.inputs)
        line = duty.layout.log_line(
            duty.clock.now(), duty.spec.lane, task.title if task else "", count.used if count else 0
        )
        books = Books(
            # Each of several workers has a count of its own.
            count=None if duty.spec.paths.task in edits or duty.spec.shares_checklist else count,
            tick=item_to_tick(duty, onto, source),
            tallies={} if any(path.startswith(FOLDER) for path in edits) else tallies,
            log_line="" if any(matches(path, duty.layout.common) for path in edits) else line,
        )
        replayed = Replayer(self.git, duty.spec).replay(onto, source, landed=history.landed_commits, books=books)
        return replayed, dict(books.tallies)

    def _unwritten_tallies(self, onto: str, run: str) -> Tallies:
        """Return the lesson counts that this landing should write into the lesson files."""
        histories = self.duty.record.histories()
        # Another worker's landing may have written them without having recorded that yet.
        if any(history.landing for lane, history in histories.items() if lane != self.duty.name):
            return {}
        tallies = added(histories.get(REPOSITORY, History()).tallies, helped_in(self.duty.record.run(run)))
        entries = (
            {entry_number(path) for path in self.git.names("ls-tree", "-rz", "--name-only", onto, FOLDER)}
            if tallies
            else ()
        )
        return {lesson: amounts for lesson, amounts in tallies.items() if id_number(lesson) in entries}

    def shell_at(self, commit: str, run: str) -> Shell:
        """Check out `commit` in the queue's worktree, and return a shell for it."""
        self.worktree.show_only(commit, self.duty.site.toolchain.caches)
        return Shell(self.duty, self.worktree, run)

    def is_progress(self, old: str, new: str) -> bool:
        """Return whether the work changes anything besides the lane's own notes."""
        changed = (path for stretch in self.stretches(old, new) for path in self.git.changed_paths(*stretch))
        return any(not matches(path, self.duty.spec.paths.notes) for path in changed)

    def require_clear(self, old: str, new: str) -> None:
        """Raise LandingBlocked if the state of the checkout prevents moving the base from `old` to `new`."""
        if lane := self.duty.checkout_taken_by():
            raise Obstructed(f"the run of lane {lane} in your checkout to end")
        self.base.require_clear(old, new)

    def advance(self, old: str, new: str) -> bool:
        """Move the base from `old` to `new`. Return False if it is no longer at `old`."""
        return self.duty.tenure.advance(self, old, new)

    def land(self, run: str, source: str, checked: Checked) -> bool:
        """Move the base to the checked commit. Return False if the base has moved and the work needs checking
        again.
        """
        old, new = checked.old, checked.new
        self.require_clear(old, new)
        self.duty.go_on()
        landing = Landing(run, source, checked, self.is_progress(old, new))
        if self.duty.history().landing != landing:
            self.duty.add(landing)
        self.duty.announce("verifying", "landing")
        advanced = self.advance(old, new)
        if advanced and (checkout := self.base.checkout()):
            run_post_merge_hook(self.duty, checkout)
        return advanced
