"""Works out which commits make up a run's, a worker's or saved work, and reads them for the diff viewer.

Uncommitted files are left out, because git would run the repository's filters to compare them.
"""

from collections.abc import Collection, Sequence

from msgspec import structs

from lanes.model.review import Review
from lanes.model.worker_names import branch_of, is_item_worker, item_label
from lanes.reader.repo_reader import RepoReader
from lanes.record.histories.worker import WorkerHistory
from lanes.record.landings import is_landing
from lanes.record.run import Run, UnverifiedRun
from lanes.util.text import format_count
from lanes.views.work.change_text import joined, title_text, work_text
from lanes.views.work.changes import Changes
from runners.git.file_changes import DiffReader
from runners.signals.review_drafts import read_draft
from runners.snapshot.one_diff import as_one_diff
from runners.workspace.carried.diff import carried_file_changes


class ChangesReader:
    """Reads work for one answer to the viewer. With `whole`, a revision is not narrowed to what it changed."""

    def __init__(self, reader: RepoReader, *, whole: bool = False, by_commit: bool = False) -> None:
        self._reader, self._git, self._whole = reader, reader.repo.git, whole or by_commit
        self._state = reader.read_repo()
        self._notes = tuple({glob for spec in self._state.specs.values() for glob in spec.paths.notes})
        self._diffs = DiffReader(self._git, self._notes, by_commit=by_commit)

    def of_run(self, run: Run) -> Changes:
        """Return the run's commits or, if its work is held, all that accepting it would land."""
        history = self._state.histories.get(run.lane)
        if history and run.id in history.candidates:
            return self._for_review(self._held(run.lane, history, run.id), run)
        if not run.commits:
            return Changes(title="It made no commit." if run.ended else "Its commits are shown once it has ended.")
        return self._for_review(self._diffs.of_commits(run.commits), run)

    def of_landings(self, runs: Sequence[Run]) -> tuple[Changes, ...]:
        """Return the work of each run under its title. Unless it is wanted by commit, they make one diff together."""
        pairs = ((run, self.of_run(run)) for run in runs)
        works = [structs.replace(changes, title=joined(work_text(run), changes.title)) for run, changes in pairs]
        ends = {run.commits[-1]: index for index, run in enumerate(runs) if run.commits}
        return as_one_diff(self._diffs, works, [ends[commit] for commit in self._oldest_first(ends)])

    def _oldest_first(self, commits: Collection[str]) -> list[str]:
        """Return these commits in the order of their history, which dates do not tell. Pruned ones give no order."""
        root = self._git.try_run("merge-base", "--octopus", *commits).text if len(commits) > 1 else ""
        later = self._git("rev-list", "--reverse", "--topo-order", *commits, "--not", root).split() if root else []
        return [commit for commit in (root, *later) if commit in commits]

    def of_saved_work(self, commits: tuple[str, ...]) -> Changes:
        return self._diffs.of_commits(commits)

    def of_worker(self, worker: str, run_id: str = "") -> Changes:
        """Return the worker's commits that have not landed, up to the held work of `run_id`, or else its last landing.

        For a lane that has nothing under way itself, its latest item stands in.
        """
        name, history = worker, self._state.histories.get(worker) or WorkerHistory()
        if not (is_item_worker(name) or history.has_unlanded_work or history.open_runs):
            of_lane = self._state.histories_of(name).items()
            with_work = (pair for pair in of_lane if pair[1].last_landing or pair[1].has_unlanded_work)
            name, history = max(with_work, key=lambda pair: pair[1].settled_at, default=(name, history))
        changes = self._latest_work(name, history, run_id)
        heading = "" if name == worker else f"The latest item, {item_label(name, history.item)}. "
        return structs.replace(changes, title=heading + changes.title)

    def _latest_work(self, worker: str, history: WorkerHistory, run_id: str) -> Changes:
        work, landing = history.workspace, history.last_landing
        if work and work.is_on_other_host and work.withheld:
            return Changes(title=f"Its latest work stays on {history.host}: {work.withheld}")
        if unlanded := self._unlanded_range(worker, history, run_id):
            title, old, new = unlanded
            held = next((name for name, each in history.candidates.items() if each.commit == new), None)
            if held and (run := self._reader.record.run(held)):
                return structs.replace(self.of_run(run), title=title)
            changes = structs.replace(self._diffs.between(old, new), title=title)
        elif landing:
            changes = self._diffs.between(landing.old, landing.new)
            changes = structs.replace(changes, title=f"Nothing waits. The last landing, {landing.new[:7]}:")
            if history.last_run and landing.new in history.last_run.commits:
                changes = self._for_review(changes, self._reader.record.run(history.last_run.id) or history.last_run)
        else:
            changes = Changes(title=f"The {'item' if is_item_worker(worker) else 'lane'} has committed nothing yet.")
        return self._with_carried_files(changes, worker, history, run_id)

    def _unlanded_range(self, worker: str, history: WorkerHistory, run_id: str) -> tuple[str, str, str] | None:
        """Return a title and the two ends of the worker's commits that have not landed, or None if there are none."""
        work, base, branch = history.workspace, self._state.base, branch_of(worker)
        held = history.candidates[run_id].commit if run_id in history.candidates else None
        if work and work.pending:
            title = f"On {base}, and not accepted: {format_count(len(work.pending), 'commit')}"
            return title, work.onto, held or work.pending[-1]
        if work and work.kind.commits_to_base:
            return None
        if work and work.is_on_other_host:
            tip, fork = held or (work.shared and self._git.resolve(f"{work.shared}^")), work.onto
        else:
            tip = held or self._git.resolve(f"refs/heads/{branch}")
            fork = self._fork_of(worker, history, tip) if tip else ""
        if tip and fork and (commits := self._git.commits_between(fork, tip)):
            return f"Not landed yet: {format_count(len(commits), 'commit')} on {branch}", fork, tip
        return None

    def _fork_of(self, worker: str, history: WorkerHistory, tip: str) -> str:
        """Return the commit on which the work lies, or "" if it shares no history with the base."""
        work = history.workspace
        if work and (work.kind.commits_to_base or work.built_on):
            return work.onto
        return self._git.try_run("merge-base", self._state.base_ref_of(worker), tip).text

    def _held(self, worker: str, history: WorkerHistory, run_id: str) -> Changes:
        """Return the held work of a run, with that of earlier runs, which lands with it."""
        held, revision = history.candidates[run_id], history.review.revision
        changes = self._diffs.between(self._fork_of(worker, history, held.commit), held.commit, held.reason)
        pull = history.forge.pull_request
        changes = structs.replace(changes, state="held", pull_request=pull.number if pull else 0)
        # A revision that the forge asked for is shown whole, because the operator has not read what came before it.
        if revision and revision.signal and run_id not in revision.still_held:
            has_since = bool(held.since_review) and self._git.has_commit(held.since_review)
            earlier = Review(revision.text, revision.comments)
            changes = structs.replace(changes, earlier_review=earlier, has_since_review=has_since)
            if has_since and not self._whole:
                since = self._diffs.between(f"{held.since_review}^", held.since_review, held.reason)
                listed = {file.path for file in since.files}
                # No comparison of two trees has these, and the revision may have made them.
                passing = (file for file in changes.files if file.change == "passing" and file.path not in listed)
                changes = structs.replace(
                    changes, files=(*since.files, *passing), omitted_files=since.omitted_files, is_since_review=True
                )
        return self._with_carried_files(changes, worker, history, run_id)

    def _with_carried_files(self, changes: Changes, worker: str, history: WorkerHistory, run_id: str) -> Changes:
        carried = carried_file_changes(self._reader.repo, worker, history, run_id, self._notes)
        return structs.replace(changes, files=(*changes.files, *carried))

    def _for_review(self, changes: Changes, run: Run) -> Changes:
        """Add the agent's summary and, if the work takes comments, the operator's draft."""
        if isinstance(run, UnverifiedRun):
            return changes
        has_landed = is_landing(self._state.as_it_stands(run).verdict, len(run.commits))
        changes = structs.replace(
            changes, summary=run.summary, state=changes.state or ("landed" if has_landed else None)
        )
        is_in_place = self._state.settings_of(run.lane).workspace_kind.commits_to_base
        if changes.state is None or (changes.state == "held" and is_in_place):
            return structs.replace(changes, state=None)
        name, draft = title_text(run.title, run.change) or f"run {run.number}", read_draft(self._reader.repo, run.id)
        return structs.replace(changes, name=name, worker=run.lane, run=run.id, draft=draft)
