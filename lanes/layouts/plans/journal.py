"""Dated entries, as agents write them in a log or in notes: under a heading, as a bullet, or as a plain line."""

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

ANSWER = "the operator's answer"  # the title of an entry that is no run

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
_HEAD = 120  # how far into its first line an entry may have its date and number


class Entry(Struct, frozen=True):
    line: int
    text: str  # as written

    @property
    def at(self) -> float | None:
        found = _DATE.search(self._head)
        return found and (parse_moment(found[0]) or parse_moment(found["day"]))

    @property
    def number(self) -> int | None:
        found = _NUMBER.search(self._head)
        return int(found[1]) if found else None

    @property
    def words(self) -> str:
        """What it says, without its marks and the date and number that it begins with."""
        words = _unmarked(self.text)
        for label in (_DATE, _NUMBER, _DATE):
            if found := label.match(words):
                words = words[found.end() :].lstrip(_SEPARATORS + "\n")
        return words

    @property
    def _head(self) -> str:
        return self.text[:_HEAD].partition("\n")[0]


def entries(document: Document, start: int = 0, end: int | None = None) -> list[Entry]:
    """Those within these lines. What stands under an entry's heading belongs to it, unless it is dated itself."""
    prose, levels = dict(document.prose()), {heading.line: heading.level for heading in document.headings}
    found: list[tuple[int, list[str]]] = []
    level = 0  # of the heading of the entry that is being read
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
    for entry in found:
        if (at := entry.at) is not None and not entry.words.startswith(ANSWER):
            yield PastRun(source=source, started=at, number=entry.number, summary=one_line(entry.words))


def runs_in(text: str, name: str) -> list[PastRun]:
    return list(as_runs(entries(Document(text, name)), name))


def dated(at: float) -> str:
    return f"{datetime.fromtimestamp(at, UTC):%Y-%m-%d %H:%M:%S} UTC"


def account_of(turn: Turn) -> list[str]:
    """Bullets that tell of a run whose agent left no note."""
    facts = {
        "The agent left no note. Its run ended in": (turn.outcome or "").replace("_", " "),
        "Step": turn.task.next_step,
        "Commits": "; ".join(f"{commit.sha[:7]} {commit.subject}" for commit in turn.commits),
        "Files changed": ", ".join(turn.files),
        "Its last words": turn.words,
    }
    return [f"- {label}: {one_line(fact, 600)}" for label, fact in facts.items() if fact.strip()]


def exchange(question: str, answer: str) -> list[str]:
    return [f"- Question: {one_line(question, 1000)}", f"- Answer: {one_line(answer, 20_000)}"]


def quoted_tail(text: str, name: str, size: int = 6000) -> str:
    """The last whole lines of these notes, as a paragraph to add to a prompt."""
    if len(text) > size:
        text = text[-size:].rstrip().partition("\n")[2] or text[-size:]
    quoted = "\n".join(f"> {line}".rstrip() for line in text.strip().split("\n"))
    return f"\n\nThe end of {name}:\n\n{quoted}" if text.strip() else ""
