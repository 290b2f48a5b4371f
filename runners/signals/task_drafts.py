"""Stores the operator's edits of a task file, and merges them into its current text."""

import tempfile
from pathlib import Path
from typing import NamedTuple

from lanes.layouts import LAYOUTS
from lanes.layouts.base import Layout
from lanes.model.types import RunCount
from lanes.reader.repo_state import RepoState
from lanes.repo.paths import Repo
from lanes.state.worker import Worker
from lanes.util.files import read_bytes, write_bytes
from runners.git.merging.line_merge import LineMergeResult, merge_lines

_EDITS, _BEFORE, _AFTER = "edits", "before", "after"


class TaskEdit(NamedTuple):
    """An edit of a task file, as the text before and the text after."""

    before: bytes
    after: bytes

    def save(self, repo: Repo) -> str:
        """Store the edit in the state folder, and return the name by which to load it."""
        repo.make_state_dir()
        (repo.state_dir / _EDITS).mkdir(exist_ok=True)
        folder = Path(tempfile.mkdtemp(prefix="", dir=repo.state_dir / _EDITS))
        write_bytes(folder / _BEFORE, self.before)
        write_bytes(folder / _AFTER, self.after)
        return folder.name

    @classmethod
    def load(cls, repo: Repo, name: str) -> "TaskEdit":
        after = edited_text_path(repo, name)
        return cls(after.with_name(_BEFORE).read_bytes(), after.read_bytes())

    def apply_to(self, target: bytes, worker: Worker, *, adds_anywhere: bool = False) -> LineMergeResult:
        """Merge the edit into `target`.

        The run count belongs to the engine, so it never conflicts, and changes only if the operator edited it.
        """
        layout = LAYOUTS[worker.spec.layout]
        before, after = self._with_marks_of(target, layout) if worker.spec.shares_checklist else self
        old_count, new_count, current_count = map(layout.parse_run_count, (before, after, target))
        if not (old_count and new_count and current_count):
            return merge_lines(before, after, target, adds_anywhere=adds_anywhere)
        before, after = (layout.with_run_count(text, current_count) for text in (before, after))
        merged = merge_lines(before, after, target, adds_anywhere=adds_anywhere)
        if old_count == new_count:
            return merged
        used = new_count.used if new_count.used != old_count.used else (worker.run_count or current_count).used
        return merged._replace(data=layout.with_run_count(merged.data, RunCount(used, new_count.limit)))

    def _with_marks_of(self, target: bytes, layout: Layout) -> "TaskEdit":
        """Return the edit with the ticks that have landed since, so that they do not conflict with it."""
        old, new, current = map(layout.item_marks, (*self, target))
        marks = {
            key: mark for key, mark in current.items() if key in old and mark != old[key] == new.get(key, old[key])
        }
        return TaskEdit(*(layout.with_item_marks(text, marks) for text in self)) if marks else self


def edited_text_path(repo: Repo, edit: str) -> Path:
    """Return the path of the edit's text as the operator saved it."""
    return repo.state_dir / _EDITS / edit / _AFTER


def current_task_text(repo: Repo, repo_state: RepoState, worker: Worker) -> bytes | None:
    """Return the task file as the next run would find it, with the pending edits applied."""
    history, path, work = worker.history, worker.spec.paths.task, worker.history.workspace
    text = None
    if work and work.kind.copies_loop_files and (history.open_runs or history.has_unlanded_work):
        text = (
            repo.git.read_file(work.shared or "HEAD", path)
            if work.is_on_other_host
            else read_bytes(Path(work.workdir), path)
        )
    if text is None:
        settings = worker.settings
        in_checkout = (
            repo_state.on_base or settings.opens_pull_requests or not settings.workspace_kind.copies_loop_files
        )
        committed = None if in_checkout else repo.git.read_file(f"refs/heads/{repo_state.base}", path)
        text = read_bytes(repo.root, path) if committed is None else committed
    for sent in history.pending_signals("edit_task"):
        text = TaskEdit.load(repo, sent.signal.edit).apply_to(text or b"", worker, adds_anywhere=True).data
    return text
