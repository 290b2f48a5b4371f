"""The large_diff gate: a diff too long to review, or a file large enough to bloat every clone."""

from collections import Counter
from collections.abc import Iterator

from runners.gates.findings import Case, Finding
from runners.gates.kinds import is_generated
from runners.gates.work import MOST_READ, Diff, Edit

BIG_BINARY = 2 * 2**20


def excesses(case: Case, diff: Diff) -> Iterator[Finding]:
    """Yield findings for oversized files, and for more changed lines than `max_diff_lines`."""
    lines = Counter[str]()
    for edit in case.work.edits(change for change in diff.changes if not change.keeps_content):
        path, size = edit.change.path, case.work.size(edit.change.after)
        if size > MOST_READ:
            yield case.finding("large_diff", f"{path} is {size / 2**20:.0f} MiB, too big to inspect")
        elif is_generated(path, edit.new_text or edit.old_text):
            continue
        elif edit.is_binary and size > BIG_BINARY:
            yield case.finding("large_diff", f"{path} is a binary of {size / 2**20:.1f} MiB")
        else:
            lines[path] = _changed_lines(edit)
    limit = case.lane.policy.max_diff_lines
    if lines.total() > limit:
        reason = f"changes {lines.total()} lines (limit {limit}), most in {lines.most_common(1)[0][0]}"
        yield case.finding("large_diff", reason, setting="max_diff_lines")


def _changed_lines(edit: Edit) -> int:
    """Count the added and removed lines. A line that only moves within its file does not count."""
    lines = Counter(edit.new_text.splitlines())
    lines.subtract(Counter(edit.old_text.splitlines()))
    return sum(map(abs, lines.values()))
