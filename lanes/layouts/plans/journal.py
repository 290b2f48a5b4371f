"""Parses and formats the dated entries that agents write in logs and notes: as headings, bullets or plain lines."""

import re
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime

from msgspec import Struct

from lanes.layouts.desk import Turn
from lanes.markdown import Document, is_placeholder
from lanes.model import PastRun
from lanes.pattern import Pattern
from lanes.text import one_line
from lanes.times import parse_moment

ANSWER = "the operator's answer"  # the title of an entry that records an answer, and so is not a run

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_DATE = Pattern(
    r"(?<![\w/.-])(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6},? +)?"
    rf"(?P<day>\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{{4}}|{_MONTH} +{_DAY},? \d{{4}}"
    rf"|{_DAY}[ -]{_MONTH},?[ -]\d{{4}})"
    r"(?:(?:T|,? (?:at )?)\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[ap]m\b)?"
    r"(?: ?(?-i:Z|UTC|[A-Z]{2,3}T)\b)?(?: ?[+-]\d\d:?\d\d)?)?",
    re.IGNORECASE,
)
_NUMBER = Pattern(r"\b(?:iteration|iter|run) #?(\d{1,9})\b", re.IGNORECASE)
_LEAD = Pattern(r"(?:#+ +|[-*+•] +|\d{1,9}[.)] +|\| *)?[*_\[(]*")
_BULLET = Pattern(r"(?:[-*+•]|\d{1,9}[.)]) ")
_RULE = Pattern(r"[-*_=|: ]*")
_SEPARATORS = " *_[]():|·,\u2013\u2014-"
_HEAD = 120  # characters of an entry's first line that are searched for its date and run number


class Entry(Struct, frozen=True):
    """One entry of a log or a notes file."""

    line: int
    text: str  # as written

    @property
    def at(self) -> float | None:
        """The timestamp in the first line, if it has one."""
        found = _DATE.search(self._head)
        return found and (parse_moment(found[0]) or parse_moment(found["day"]))

    @property
    def number(self) -> int | None:
        """The run or iteration number in the first line, if it has one."""
        found = _NUMBER.search(self._head)
        return int(found[1]) if found else None

    @property
    def words(self) -> str:
        """The text without its leading markup, date and run number."""
        words = _unmarked(self.text)
        for label in (_DATE, _NUMBER, _DATE):
            if found := label.match(words):
                words = words[found.end() :].lstrip(_SEPARATORS + "\n")
        return words

    @property
    def _head(self) -> str:
        return self.text[:_HEAD].partition("\n")[0]


def entries(document: Document, start: int = 0, end: int | None = None) -> list[Entry]:
    """Return the entries from line `start` up to line `end`.

    A line under an entry's heading belongs to that entry, unless it begins with a date of its own.
    """
    prose, levels = dict(document.prose()), {heading.line: heading.level for heading in document.headings}
    found: list[tuple[int, list[str]]] = []
    level = 0  # the heading level of the current entry; 0 if it is not a heading
    for number, line in enumerate(document.lines[start:end], start):
        if number in prose and _RULE.fullmatch(line):
            continue
        is_heading = number in levels and line.startswith("#")
        if number in prose and not line[0].isspace() and _begins(line, levels[number] if is_heading else 0, level):
            found.append((number, [line]))
            level = levels[number] if is_heading else 0
        elif found:
            found[-1][1].append(line)
    return [Entry(number, "\n".join(rows).rstrip()) for number, rows in found]


def _begins(line: str, level: int, within: int) -> bool:
    """Return whether the line starts an entry. The levels are heading levels, with 0 for no heading."""
    words = _unmarked(line[:_HEAD])
    if _DATE.match(words):
        return True
    if level:
        return not within or level <= within or bool(_DATE.search(words))
    if within or is_placeholder(words) or re.match(r"(?i)(?:none|empty|no (?:entries|runs))\b", words):
        return False
    return bool(_BULLET.match(line) or _NUMBER.match(words) or re.match(r"(?i)(?:pass|fail)", words))


def _unmarked(text: str) -> str:
    return _LEAD.sub("", text, count=1)


def as_runs(found: Iterable[Entry], source: str) -> Iterator[PastRun]:
    """Yield a PastRun for each dated entry, except the operator's answers."""
    for entry in found:
        if (at := entry.at) is not None and not entry.words.startswith(ANSWER):
            yield PastRun(source=source, started=at, number=entry.number, summary=one_line(entry.words))


def runs_in(text: str, name: str) -> list[PastRun]:
    """Return a PastRun for each dated entry in a notes file, except the operator's answers."""
    return list(as_runs(entries(Document(text, name)), name))


def dated(at: float) -> str:
    """Format a timestamp as `YYYY-MM-DD HH:MM:SS UTC`."""
    return f"{datetime.fromtimestamp(at, UTC):%Y-%m-%d %H:%M:%S} UTC"


def account_of(turn: Turn) -> list[str]:
    """Return bullets that summarise a run whose agent left no note."""
    facts = {
        "The agent left no note. Its run ended in": (turn.outcome or "").replace("_", " "),
        "Step": turn.task.next_step,
        "Commits": "; ".join(f"{commit.sha[:7]} {commit.subject}" for commit in turn.commits),
        "Files changed": ", ".join(turn.files),
        "Its last words": turn.words,
    }
    return [f"- {label}: {one_line(fact, 600)}" for label, fact in facts.items() if fact.strip()]


def exchange(question: str, answer: str) -> list[str]:
    """Return bullets for a question and the operator's answer."""
    return [f"- Question: {one_line(question, 1000)}", f"- Answer: {one_line(answer, 20_000)}"]


def quoted_tail(text: str, name: str, size: int = 6000) -> str:
    """Quote the last whole lines of a notes file, up to `size` characters, as a paragraph to append to a prompt."""
    if len(text) > size:
        text = text[-size:].rstrip().partition("\n")[2] or text[-size:]
    quoted = "\n".join(f"> {line}".rstrip() for line in text.strip().split("\n"))
    return f"\n\nThe end of {name}:\n\n{quoted}" if text.strip() else ""
