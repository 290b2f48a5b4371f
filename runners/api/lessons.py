"""The Knowledge screen's queries. Both answers are keyed by lesson id."""

import time
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from contextlib import suppress

from lanes.knowledge.read import KNOWLEDGE_DIR, number_from_id, number_from_path, parse_lesson
from lanes.model.types import Lesson
from lanes.reader.repo_reader import RepoReader
from lanes.record import facts
from lanes.record.run import Run
from lanes.repo.git import Git
from lanes.util.errors import FileError
from lanes.util.files import decode, modified_time
from lanes.views.lessons import LessonFiring, LessonUpdate
from runners.api.base import Query
from runners.hooks.config import HookLog
from runners.process.run_files import HOOKS_DIR

MAX_FIRINGS = 20  # of each lesson

# Landings rewrite the counts of many entries; only a new entry or a new status matters here.
_STATUS_CHANGE_OPTIONS = ("--no-renames", "--no-ext-diff", "--no-textconv", "--text", "-G^[^A-Za-z]*[Ss]tatus|^---")


class GetLessonUpdates(Query[dict[str, LessonUpdate]], frozen=True):
    """Asks which lessons were added to the base, or confirmed on it, since a given time.

    No pull request has a lesson: a merge writes it into the checkout. So this goes by the local base in every lane.
    """

    since: float

    def answer(self, reader: RepoReader, now: float) -> dict[str, LessonUpdate]:
        repo_state = reader.read_repo()
        git, base = reader.repo.git, repo_state.base
        lessons = [each for each in reader.read_lessons()[0] if each.path]
        if not (lessons and base and (tip := git.resolve(f"refs/heads/{base}"))):
            return {}
        stored_facts = reader.record.facts_since(self.since)
        landings = (each for each in stored_facts if isinstance(each.fact, facts.LandingStarted))
        local_landings = [each for each in landings if not repo_state.settings_of(each.lane).opens_pull_requests]
        before = _tip_at(git, base, tip, self.since, local_landings)
        old, new = _lesson_paths(git, before), _lesson_paths(git, tip)
        changes = _status_changes(git, f"{before}..{tip}" if before else tip, self.since, stored_facts)
        uncommitted = [each for each in lessons if number_from_id(each.id) not in new]
        updates = dict.fromkeys(_written_by_merges(reader, uncommitted, stored_facts), LessonUpdate("learned"))
        for lesson in lessons:
            number = number_from_id(lesson.id)
            at, worker = changes.get(number, (None, ""))
            if number in new and number not in old:
                updates[lesson.id] = LessonUpdate("learned", at, worker)
            elif number in new and number in changes and before:
                was_confirmed = _is_confirmed(git, before, old[number])
                is_confirmed = _is_confirmed(git, tip, new[number])
                if is_confirmed and not was_confirmed:
                    updates[lesson.id] = LessonUpdate("confirmed", at, worker)
        return updates


def _written_by_merges(
    reader: RepoReader, uncommitted: Sequence[Lesson], stored_facts: Sequence[facts.StoredFact]
) -> list[str]:
    """Return the ids of the lessons that the merges among these facts have brought into the checkout.

    A merge also rewrites the counts of older lessons, which their date of creation tells apart.
    """
    merged = [each.fact.run for each in stored_facts if isinstance(each.fact, facts.RunSettled) and each.fact.merged]
    if not (merged and uncommitted):
        return []
    began = min(run.started for run in reader.record.runs_by_id(merged))
    first_day = min(time.strftime("%Y-%m-%d", moment) for moment in (time.gmtime(began), time.localtime(began)))
    recent = (each for each in uncommitted if (each.created or first_day) >= first_day)
    return [each.id for each in recent if (modified_time(reader.repo.root / each.path) or 0) >= began]


def _tip_at(git: Git, base: str, tip: str, moment: float, stored_facts: Sequence[facts.StoredFact]) -> str | None:
    """Return the commit that the base was at, at the given time, or None if it had no commit yet.

    Work may land long after it was committed, so this consults the record and the reflog as well as commit dates.
    """
    by_date = git("rev-list", "-1", "--first-parent", f"--until=@{moment:.0f} +0000", tip)
    if not by_date:
        return None
    by_record = next(
        (each.fact.checked.old for each in stored_facts if isinstance(each.fact, facts.LandingStarted)), by_date
    )
    by_reflog = git.resolve(f"{base}@{{{moment:.0f}}}") or by_date
    return (
        git.try_run("merge-base", "--octopus", by_date, by_reflog, git.resolve(f"{by_record}^0") or by_date).text
        or by_date
    )


def _lesson_paths(git: Git, commit: str | None) -> dict[int | None, str]:
    paths = git.list_paths("ls-tree", "-z", "--name-only", commit, f"{KNOWLEDGE_DIR}/") if commit else []
    return {number_from_path(path): path for path in paths}


def _status_changes(
    git: Git, commits: str, since: float, stored_facts: Sequence[facts.StoredFact]
) -> dict[int | None, tuple[float | None, str]]:
    """Map each lesson's number to when it was last added or changed status, and by which worker."""
    landed = {
        commit: (each.at, each.lane)
        for each in stored_facts
        if isinstance(each.fact, facts.RunSettled) and each.fact.verdict == "accepted"
        for commit in each.fact.commits
    }
    log_format = "--format=%x01%H %ct %(trailers:key=Lane,valueonly,separator=%x20)"
    changes: dict[int | None, tuple[float | None, str]] = {}
    for block in git(
        "log", "-z", "--name-only", log_format, *_STATUS_CHANGE_OPTIONS, commits, "--", KNOWLEDGE_DIR
    ).split("\x01")[1:]:
        head, *paths = block.split("\0")
        commit, _, rest = head.partition(" ")
        date, _, worker = rest.partition(" ")
        from_commit = float(date) if date.isdecimal() and float(date) >= since else None, worker.strip()
        for path in paths:
            changes.setdefault(number_from_path(path.lstrip("\n")), landed.get(commit, from_commit))
    return changes


def _is_confirmed(git: Git, commit: str, path: str) -> bool:
    with suppress(FileError):
        return parse_lesson(decode(git.read_file(commit, path) or b""), path).status == "confirmed"
    return False


class GetLessonFirings(Query[dict[str, tuple[LessonFiring, ...]]], frozen=True):
    """Asks for the latest firings of each lesson, newest first."""

    def answer(self, reader: RepoReader, now: float) -> dict[str, tuple[LessonFiring, ...]]:
        latest = defaultdict[str, deque[str]](lambda: deque(maxlen=MAX_FIRINGS))
        for stored in reader.record.facts_of_kind(facts.LessonsFired):
            assert isinstance(stored.fact, facts.LessonsFired)
            for lesson in stored.fact.lessons:
                latest[lesson].append(stored.fact.run)
        runs = {run.id: run for run in reader.record.runs_by_id({run for names in latest.values() for run in names})}
        with_errors = {each.id for each in reader.read_lessons()[0] if each.triggers.get("errors")}
        found = defaultdict[str, list[LessonFiring]](list)
        for lesson, names in latest.items():
            found[lesson] = [
                _finished_firing(runs[name], lesson, lesson in with_errors) for name in names if name in runs
            ]
        for lesson, firing in _firings_in_progress(reader):
            found[lesson].append(firing)
        return {lesson: tuple(sorted(each, key=lambda firing: -firing.at)) for lesson, each in found.items()}


def _finished_firing(run: Run, lesson: str, names_an_error: bool) -> LessonFiring:
    """Describe a lesson's firing in a finished run. Whether it helped is known only if it names an error."""
    assert run.lessons_fired
    at, cause = run.lessons_fired.causes.get(lesson, (run.ended or run.started, ""))
    fields = run.lane, run.number, min(at, run.ended or at), cause  # the hooks' clock may differ from the record's
    if lesson in run.lessons_fired.heeded:
        return LessonFiring(*fields, "helped" if run.verdict == "accepted" else "not_landed")
    return LessonFiring(*fields, "recurred" if names_an_error else "untold")


def _firings_in_progress(reader: RepoReader) -> Iterator[tuple[str, LessonFiring]]:
    """Yield (lesson id, firing) for runs in progress, from the hooks' files. The record has these only later."""
    for history in reader.record.histories().values():
        for run in (each for each in history.open_runs.values() if each.lessons_fired is None):
            for lesson, (at, cause) in HookLog(reader.repo.run_dir(run.id) / HOOKS_DIR).fired_lessons().items():
                yield lesson, LessonFiring(run.lane, run.number, at, cause, "in_flight")
