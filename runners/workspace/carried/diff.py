"""Renders a worker's changes to the carried files as a diff, to go below that of its commits."""

from difflib import unified_diff

from lanes.record.history import WorkerHistory
from lanes.repo.paths import Repo
from lanes.util.files import decode
from runners.git.lane_diff import MAX_DIFF_LENGTH
from runners.workspace.carried.files import carried_changes


def carried_diff_text(repo: Repo, worker: str, history: WorkerHistory, *, run: str, patch: bool) -> str:
    """Return the unlanded changes up to those of `run`, or else those of the last landing. It is empty if none."""
    work = history.workspace
    if work is None or not work.kind.copies_loop_files or work.is_on_other_host:
        return ""
    before, after = carried_changes(repo, worker, run, landed=not history.has_unlanded_work)
    changed = sorted(path for path in after if after[path] != before.get(path))
    lines = ["", "", "Loop files that are not in git:", *(f" {path}" for path in changed), ""]
    for path in changed if patch else ():
        old, new = (decode(files.get(path) or b"").splitlines() for files in (before, after))
        lines += [f"diff --git a/{path} b/{path}", *unified_diff(old, new, f"a/{path}", f"b/{path}", lineterm="")]
    return "\n".join(lines).rstrip()[:MAX_DIFF_LENGTH] if changed else ""
