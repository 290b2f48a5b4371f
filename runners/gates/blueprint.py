"""The authoritative_blueprint_write gate: protects the files that direct a lane.

These are the project's brief and settings, the task's contract and run limit, and confirmed lessons.
"""

import re
from collections.abc import Iterator

from lanes.errors import FileError
from lanes.globs import matches
from lanes.knowledge import FOLDER, parse_entry
from lanes.layouts import LAYOUTS
from lanes.model import Lesson
from lanes.pattern import Pattern
from runners.gates.findings import Case, Finding
from runners.gates.work import Change, Diff

GATE = "authoritative_blueprint_write"

_ENTRY = Pattern(rf"{re.escape(FOLDER)}/(K-\d+)(?:-[^/]*)?\.md", re.IGNORECASE)


def rewrites(case: Case, diff: Diff) -> Iterator[Finding]:
    """Yield findings for changes to blueprint files, the task's contract and confirmed lessons.

    Each commit is compared with the base, not with its parent, because the lane may rework what it wrote itself.
    """
    paths = case.lane.spec.paths
    written = {change.after.path: change.after for change in diff.changes if change.after}
    for path in (path for change in diff.changes for path in change.paths):
        if matches(path, paths.blueprints) and not case.work.is_operators(diff, path):
            yield case.finding(GATE, f"touches {path}, which directs the loop")

    if paths.task in written and not case.lane.spec.oversees:
        work = case.work
        old, new = (work.text_at(commit, paths.task) for commit in (work.found or work.old, diff.commit))
        before, after = map(LAYOUTS[case.lane.spec.layout].contract_terms, (old or "", new or ""))
        edited = _edited_since_found(case, diff).items()
        before = {term: after[term] if (term, after.get(term)) in edited else text for term, text in before.items()}
        if old is None:
            yield case.finding(GATE, f"sets itself a new task in {paths.task}")
        elif term := next((term for term in before if before[term] != after.get(term)), None):
            yield case.finding(GATE, f"changes the task's {term} in {paths.task}")

    entries = {key: version for path, version in written.items() if (key := _entry_id(path))}
    known = {key: version for path, version in case.work.on_base.items() if (key := _entry_id(path))}
    touched = dict.fromkeys(_entry_id(path) for change in diff.changes for path in change.paths)
    for edit in case.work.edits(Change(known[key], entries.get(key)) for key in touched if key in known):
        if harm := _harm(_lesson(edit.old_text), _lesson(edit.new_text)):
            yield case.finding(GATE, f"{harm} confirmed {edit.change.path} with no new evidence")


def _edited_since_found(case: Case, diff: Diff) -> dict[str, str]:
    """Return the contract terms that commits before this one changed during an in-place run.

    If the lane made those commits, they produce findings of their own.
    """
    work, spec = case.work, case.lane.spec
    if not work.found:
        return {}
    commits = (work.git.attempt("merge-base", work.found, diff.commit).text or work.found, f"{diff.commit}^")
    then, now = (LAYOUTS[spec.layout].contract_terms(work.text_at(each, spec.paths.task) or "") for each in commits)
    return {term: text for term, text in now.items() if text != then.get(term)}


def limit_changes(case: Case, source: str) -> Iterator[Finding]:
    """Yield a finding if the agent changed the task's run limit.

    The rebase restores the engine's own `Run:` line, so the change shows only on the agent's branch, `agent_tip`.
    """
    work, lane = case.work, case.lane

    def limit_at(commit: str) -> int | None:
        count = LAYOUTS[lane.spec.layout].count_in((work.text_at(commit, lane.spec.paths.task) or "").encode())
        return count.limit if count else None

    wanted, standing = limit_at(source), limit_at(work.old)
    if wanted in (None, standing, lane.count.limit if lane.count else None):
        return
    fork = work.git.attempt("merge-base", work.old, source).text
    if not fork or wanted != limit_at(fork):
        yield case.finding(GATE, f"changes the run limit to {wanted} in {lane.spec.paths.task}")


def _entry_id(path: str) -> str:
    found = _ENTRY.fullmatch(path)
    return found[1].upper() if found else ""


def _lesson(text: str) -> Lesson | None:
    try:
        return parse_entry(text, "")
    except FileError:
        return None


def _harm(before: Lesson | None, after: Lesson | None) -> str:
    """Return a verb for how an edit weakens a confirmed lesson, or "" if it does not or if it adds new evidence."""
    if before is None or before.status != "confirmed":
        return ""
    if after is None:
        return "removes"
    if set(re.findall(r"\w+", after.evidence)) - set(re.findall(r"\w+", before.evidence)):
        return ""
    if after.status != before.status:
        return "demotes"
    if any(set(words) - set(after.triggers.get(kind, ())) for kind, words in before.triggers.items()):
        return "takes a trigger from"
    # Text may be added to a lesson, as long as the old text stays.
    return "" if " ".join(before.text.split()) in " ".join(after.text.split()) else "rewrites"
