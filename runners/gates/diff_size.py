"""The large_diff gate: a diff too long to review, or a file large enough to bloat every clone."""

from collections import Counter
from collections.abc import Iterator

from runners.gates.commit_range import MAX_FILE_BYTES, CommitDiff, ContentChange
from runners.gates.file_kinds import is_generated
from runners.gates.findings import GateContext, GateFinding

MAX_BINARY_BYTES = 2 * 2**20


def check_size(context: GateContext, diff: CommitDiff) -> Iterator[GateFinding]:
    """Yield findings for oversized files, and for more changed lines than `max_diff_lines`."""
    lines = Counter[str]()
    for edit in context.commit_range.with_contents(change for change in diff.changes if not change.keeps_content):
        path, size = edit.change.path, context.commit_range.size(edit.change.after)
        if size > MAX_FILE_BYTES:
            yield context.finding("large_diff", f"{path} is {size / 2**20:.0f} MiB, too big to inspect")
        elif is_generated(path, edit.new_text or edit.old_text):
            continue
        elif edit.is_binary and size > MAX_BINARY_BYTES:
            yield context.finding("large_diff", f"{path} is a binary of {size / 2**20:.1f} MiB")
        else:
            lines[path] = _count_changed_lines(edit)
    limit = context.worker.settings.max_diff_lines
    if lines.total() > limit:
        reason = f"changes {lines.total()} lines (limit {limit}), most in {lines.most_common(1)[0][0]}"
        yield context.finding("large_diff", reason, setting="max_diff_lines")


def _count_changed_lines(edit: ContentChange) -> int:
    """Count the added and removed lines. A line that only moves within its file does not count."""
    lines = Counter(edit.new_text.splitlines())
    lines.subtract(Counter(edit.old_text.splitlines()))
    return sum(map(abs, lines.values()))
