"""The Knowledge screen's queries. Both answers are keyed by lesson id."""

from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from contextlib import suppress

from lanes import facts
from lanes.errors import FileError
from lanes.files import decode
from lanes.git import Git
from lanes.knowledge import FOLDER, entry_number, id_number, parse_entry
from lanes.learning import Firing, News
from lanes.run import Run
from lanes.survey import Survey
from runners.requests import Query

MOST_FIRINGS = 20  # of each lesson

# Landings rewrite the counts of many entries; only a new entry or a new status matters here.
_OF_STATUS = ("--no-renames", "--no-ext-diff", "--no-textconv", "--text", "-G^[^A-Za-z]*[Ss]tatus|^---")


class NewsSince(Query[dict[str, News]], frozen=True):
    """Asks which lessons were added to the base, or confirmed on it, since a given time."""

    since: float

    def answer(self, survey: Survey, now: float) -> dict[str, News]:
        git, base = survey.repo.git, survey.site().base
        lessons = [each for each in survey.lessons()[0] if each.path]
        if not (lessons and base and (tip := git.resolve(f"refs/heads/{base}"))):
            return {}
        entries = survey.record.entries_since(self.since)
        before = _tip_at(git, base, tip, self.since, entries)
        old, new = _entries_in(git, before), _entries_in(git, tip)
        changes = _changes(git, f"{before}..{tip}" if before else tip, self.since, entries)
        news = {}
        for lesson in lessons:
            number = id_number(lesson.id)
            at, lane = changes.get(number, (None, ""))
            if number in new and number not in old:
                news[lesson.id] = News("learned", at, lane)
            elif number in new and number in changes and before:
                was, is_now = _is_confirmed(git, before, old[number]), _is_confirmed(git, tip, new[number])
                news |= {lesson.id: News("confirmed", at, lane)} if is_now and not was else {}
        return news


def _tip_at(git: Git, base: str, tip: str, moment: float, entries: Sequence[facts.Entry]) -> str | None:
    """Return the commit that the base was at, at the given time, or None if it had no commit yet.

    Work may land long after it was committed, so this consults the record and the reflog as well as commit dates.
    """
    dated = git("rev-list", "-1", "--first-parent", f"--until=@{moment:.0f} +0000", tip)
    if not dated:
        return None
    landed_on = next((each.fact.checked.old for each in entries if isinstance(each.fact, facts.Landing)), dated)
    logged = git.resolve(f"{base}@{{{moment:.0f}}}") or dated
    return git.attempt("merge-base", "--octopus", dated, logged, git.resolve(f"{landed_on}^0") or dated).text or dated


def _entries_in(git: Git, commit: str | None) -> dict[int | None, str]:
    paths = git.names("ls-tree", "-z", "--name-only", commit, f"{FOLDER}/") if commit else []
    return {entry_number(path): path for path in paths}


def _changes(
    git: Git, commits: str, since: float, entries: Sequence[facts.Entry]
) -> dict[int | None, tuple[float | None, str]]:
    """Map each lesson's number to when it was last added or changed status, and by which lane."""
    landed = {
        commit: (each.at, each.lane)
        for each in entries
        if isinstance(each.fact, facts.Settled) and each.fact.verdict == "accepted"
        for commit in each.fact.commits
    }
    form = "--format=%x01%H %ct %(trailers:key=Lane,valueonly,separator=%x20)"
    changes: dict[int | None, tuple[float | None, str]] = {}
    for block in git("log", "-z", "--name-only", form, *_OF_STATUS, commits, "--", FOLDER).split("\x01")[1:]:
        head, *paths = block.split("\0")
        commit, _, rest = head.partition(" ")
        date, _, lane = rest.partition(" ")
        told = float(date) if date.isdecimal() and float(date) >= since else None, lane.strip()
        for path in paths:
            changes.setdefault(entry_number(path.lstrip("\n")), landed.get(commit, told))
    return changes


def _is_confirmed(git: Git, commit: str, path: str) -> bool:
    with suppress(FileError):
        return parse_entry(decode(git.file(commit, path) or b""), path).status == "confirmed"
    return False


class Firings(Query[dict[str, tuple[Firing, ...]]], frozen=True):
    """Asks for the latest firings of each lesson, newest first."""

    def answer(self, survey: Survey, now: float) -> dict[str, tuple[Firing, ...]]:
        latest = defaultdict[str, deque[str]](lambda: deque(maxlen=MOST_FIRINGS))
        for entry in survey.record.entries_of(facts.Fired):
            assert isinstance(entry.fact, facts.Fired)
            for lesson in entry.fact.lessons:
                latest[lesson].append(entry.fact.run)
        runs = {run.id: run for run in survey.record.runs_named({run for names in latest.values() for run in names})}
        watched = {each.id for each in survey.lessons()[0] if each.triggers.get("errors")}
        found = defaultdict[str, list[Firing]](list)
        for lesson, names in latest.items():
            found[lesson] = [_firing(runs[name], lesson, lesson in watched) for name in names if name in runs]
        for lesson, firing in _in_flight(survey):
            found[lesson].append(firing)
        return {lesson: tuple(sorted(each, key=lambda firing: -firing.at)) for lesson, each in found.items()}


def _firing(run: Run, lesson: str, names_an_error: bool) -> Firing:
    """Describe a lesson's firing in a finished run. Whether it helped is known only if it names an error."""
    assert run.fired
    at, cause = run.fired.causes.get(lesson, (run.ended or run.started, ""))
    place = run.lane, run.number, min(at, run.ended or at), cause  # the hooks' clock may differ from the record's
    if lesson in run.fired.heeded:
        return Firing(*place, "helped" if run.verdict == "accepted" else "not_landed")
    return Firing(*place, "recurred" if names_an_error else "untold")


def _in_flight(survey: Survey) -> Iterator[tuple[str, Firing]]:
    """Yield (lesson id, firing) for runs in progress, from the hooks' files. The record has these only later."""
    from runners.briefing import HOOKS
    from runners.hooks.brief import Ledger

    for history in survey.record.histories().values():
        for run in (each for each in history.open_runs.values() if each.fired is None):
            for lesson, (at, cause) in Ledger(survey.repo.run_dir(run.id) / HOOKS).causes().items():
                yield lesson, Firing(run.lane, run.number, at, cause, "in_flight")
