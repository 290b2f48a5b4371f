"""The authoritative_blueprint_write gate: protects the files that direct a lane.

These are the project's brief and settings, the task's contract and run limit, and confirmed lessons.
"""

import re
from collections.abc import Iterator

from lanes.knowledge.read import KNOWLEDGE_DIR, parse_lesson
from lanes.layouts import LAYOUTS
from lanes.model.types import Lesson
from lanes.util.errors import FileError
from lanes.util.globs import matches
from runners.gates.commit_range import CommitDiff, TreeChange
from runners.gates.findings import GateContext, GateFinding

GATE = "authoritative_blueprint_write"

_LESSON_PATH = re.compile(rf"{re.escape(KNOWLEDGE_DIR)}/(K-\d+)(?:-[^/]*)?\.md", re.IGNORECASE)


def check_blueprints(context: GateContext, diff: CommitDiff) -> Iterator[GateFinding]:
    """Yield findings for changes to blueprint files, the task's contract and confirmed lessons.

    Each commit is compared with the base, not with its parent, because the lane may rework what it wrote itself.
    """
    commit_range, paths = context.commit_range, context.worker.spec.paths
    written = {change.after.path: change.after for change in diff.changes if change.after}
    for path in (path for change in diff.changes for path in change.paths):
        if matches(path, paths.blueprints) and not commit_range.is_operator_change(diff, path):
            yield context.finding(GATE, f"touches {path}, which directs the loop")

    if paths.task in written and not context.worker.spec.is_control_lane:
        old = commit_range.text_at(commit_range.operator_commit or commit_range.old, paths.task)
        new = commit_range.text_at(diff.commit, paths.task)
        before, after = map(LAYOUTS[context.worker.spec.layout].contract_terms, (old or "", new or ""))
        edited = _terms_changed_earlier(context, diff).items()
        before = {term: after[term] if (term, after.get(term)) in edited else text for term, text in before.items()}
        if old is None:
            yield context.finding(GATE, f"sets itself a new task in {paths.task}")
        elif term := next((term for term in before if before[term] != after.get(term)), None):
            yield context.finding(GATE, f"changes the task's {term} in {paths.task}")

    new_lessons = {key: version for path, version in written.items() if (key := _lesson_id(path))}
    base_lessons = {key: version for path, version in commit_range.base_versions.items() if (key := _lesson_id(path))}
    touched = dict.fromkeys(_lesson_id(path) for change in diff.changes for path in change.paths)
    changes = (TreeChange(base_lessons[key], new_lessons.get(key)) for key in touched if key and key in base_lessons)
    for edit in commit_range.with_contents(changes):
        if weakening := _describe_weakening(_parse_lesson(edit.old_text), _parse_lesson(edit.new_text)):
            yield context.finding(GATE, f"{weakening} confirmed {edit.change.path} with no new evidence")


def _terms_changed_earlier(context: GateContext, diff: CommitDiff) -> dict[str, str]:
    """Return the contract terms that commits before this one changed during an in-place run.

    If the lane made those commits, they produce findings of their own.
    """
    commit_range, spec = context.commit_range, context.worker.spec
    if not commit_range.operator_commit:
        return {}

    def terms_at(commit: str) -> dict[str, str]:
        return LAYOUTS[spec.layout].contract_terms(commit_range.text_at(commit, spec.paths.task) or "")

    fork = commit_range.git.try_run("merge-base", commit_range.operator_commit, diff.commit).text
    then, now = terms_at(fork or commit_range.operator_commit), terms_at(f"{diff.commit}^")
    return {term: text for term, text in now.items() if text != then.get(term)}


def check_run_limit(context: GateContext, agent_tip: str) -> Iterator[GateFinding]:
    """Yield a finding if the agent changed the task's run limit.

    The rebase restores the engine's own `Run:` line, so the change shows only on the agent's branch, `agent_tip`.
    """
    commit_range, worker = context.commit_range, context.worker

    def limit_at(commit: str) -> int | None:
        task = commit_range.text_at(commit, worker.spec.paths.task) or ""
        count = LAYOUTS[worker.spec.layout].parse_run_count(task.encode())
        return count.limit if count else None

    agent_limit, base_limit = limit_at(agent_tip), limit_at(commit_range.old)
    if agent_limit in (None, base_limit, worker.run_count.limit if worker.run_count else None):
        return
    fork = commit_range.git.try_run("merge-base", commit_range.old, agent_tip).text
    if not fork or agent_limit != limit_at(fork):
        yield context.finding(GATE, f"changes the run limit to {agent_limit} in {worker.spec.paths.task}")


def _lesson_id(path: str) -> str | None:
    found = _LESSON_PATH.fullmatch(path)
    return found[1].upper() if found else None


def _parse_lesson(text: str) -> Lesson | None:
    try:
        return parse_lesson(text, "")
    except FileError:
        return None


def _describe_weakening(before: Lesson | None, after: Lesson | None) -> str | None:
    """Return a verb for how an edit weakens a confirmed lesson, or None if it does not or if it adds new evidence."""
    if before is None or before.status != "confirmed":
        return None
    if after is None:
        return "removes"
    if set(re.findall(r"\w+", after.evidence)) - set(re.findall(r"\w+", before.evidence)):
        return None
    if after.status != before.status:
        return "demotes"
    if any(set(words) - set(after.triggers.get(kind, ())) for kind, words in before.triggers.items()):
        return "takes a trigger from"
    # Text may be added to a lesson, as long as the old text stays.
    return None if " ".join(before.text.split()) in " ".join(after.text.split()) else "rewrites"
