"""Lists a worker's changes to the carried files, to go below those of its commits."""

from difflib import unified_diff

from lanes.record.histories.worker import WorkerHistory
from lanes.repo.paths import Repo
from lanes.util.files import decode
from lanes.util.globs import matches
from lanes.views.work.changes import FileChange
from runners.git.file_changes import MAX_PATCH_BYTES
from runners.workspace.carried.files import carried_changes


def carried_file_changes(
    repo: Repo, worker: str, history: WorkerHistory, run: str, notes: tuple[str, ...]
) -> list[FileChange]:
    """Return the unlanded changes up to those of `run`, or else those of the last landing."""
    work = history.workspace
    if work is None or not work.kind.copies_loop_files or work.is_on_other_host:
        return []
    before, after = carried_changes(repo, worker, run, landed=not history.has_unlanded_work)
    changed = sorted(path for path in after if after[path] != before.get(path))
    return [_file_change(path, before.get(path), after[path], is_notes=matches(path, notes)) for path in changed]


def _file_change(path: str, old: bytes | None, new: bytes | None, *, is_notes: bool) -> FileChange:
    size = max(len(old or b""), len(new or b""))
    lines = [f"Too large to show: {size:,} bytes."]
    if size <= MAX_PATCH_BYTES:
        lines = list(unified_diff(decode(old or b"").splitlines(), decode(new or b"").splitlines(), lineterm=""))[2:]
    return FileChange(
        path,
        "added" if old is None else "deleted" if new is None else "modified",
        added=sum(each.startswith("+") for each in lines),
        removed=sum(each.startswith("-") for each in lines),
        size=size,
        is_notes=is_notes,
        patch="\n".join(lines),
    )
