"""The merge queue: one lane at a time rebases, checks, and lands the very commit that it checked."""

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
    def __init__(self, duty: Duty) -> None:
        self.duty, self.git = duty, duty.repo.git
        self.base = BaseBranch(duty.repo, duty.site.base)
        self.worktree = Worktree(duty.repo, QUEUE)

    @contextmanager
    def turn(self) -> Iterator[None]:
        """All else here needs the turn."""
        lock = self.base.landing_lock()
        if not lock.take():
            self.duty.announce("verifying", "in the merge queue, behind another lane")
            self.duty.wait_for(lock.take)
        try:
            yield
        finally:
            lock.release()

    def start(self) -> str:
        """The commit on which the lane's work is judged."""
        return self.base.tip()

    def found(self) -> str:
        """A commit of the operator's uncommitted files, where the lane began its work among them."""
        return ""

    def loose(self) -> tuple[str, ...]:
        """The lane's files that are no part of what it submits."""
        return ()

    def reasons_to_hold(self, work: Checked) -> Iterator[str]:
        """Those that come from where the work was done."""
        yield from ()

    def commits(self, old: str, new: str) -> tuple[str, ...]:
        """The lane's own, oldest first."""
        return self.git.commits(old, new)

    def stretches(self, old: str, new: str) -> list[tuple[str, str]]:
        """The same, as ranges."""
        return [(old, new)]

    def is_empty(self, old: str, new: str) -> bool:
        return old == new

    def claim_in(self, old: str, new: str) -> Notice | None:
        """The done claim that the work brings. The queue's worktree must show it."""
        paths = self.duty.spec.paths
        changed = self.git.changed_paths(old, new)
        files = self.duty.layout.read(self.worktree.path, paths, FileCache())
        if files.claim and files.claim.path in changed:
            return files.claim
        is_retro = paths.done and paths.task in changed and self.git.file(new, paths.task) is None
        return retro_claim(paths) if is_retro else None

    def rebase(self, onto: str, source: str, run: str) -> tuple[Replayed, Tallies]:
        """Also returns the counts that it wrote into the knowledge entries."""
        duty, task = self.duty, self.duty.lane.files.task
        duty.keep_count()
        history = duty.history()
        count = history.counted.count if history.counted else None
        tallies = self._unwritten_tallies(onto, run)
        # Writing into a file that the operator is editing would hold up the landing.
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
        histories = self.duty.record.histories()
        # Another lane's landing may have written them, and not yet been booked.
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
        self.worktree.show_only(commit, self.duty.site.toolchain.caches)
        return Shell(self.duty, self.worktree, run)

    def is_progress(self, old: str, new: str) -> bool:
        changed = (path for stretch in self.stretches(old, new) for path in self.git.changed_paths(*stretch))
        return any(not matches(path, self.duty.spec.paths.notes) for path in changed)

    def require_clear(self, old: str, new: str) -> None:
        if lane := self.duty.checkout_taken_by():
            raise Obstructed(f"the run of lane {lane} in your checkout to end")
        self.base.require_clear(old, new)

    def advance(self, old: str, new: str) -> bool:
        """False when the base is no longer at `old`."""
        return self.duty.tenure.advance(self, old, new)

    def land(self, run: str, source: str, checked: Checked) -> bool:
        """False when the base has moved, and the work must be checked again."""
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
