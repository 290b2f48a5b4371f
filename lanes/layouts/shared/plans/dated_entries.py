"""Parses and formats the dated entries that agents write in logs and notes: as headings, bullets or plain lines."""

import re
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime

from msgspec import Struct

from lanes.formats.markdown import MarkdownDocument, is_placeholder
from lanes.layouts.shared.file_editor import RunInfo
from lanes.model.types import PastRun
from lanes.util.text import one_line
from lanes.util.times import parse_timestamp

ANSWER_TITLE = "the operator's answer"  # the title of an entry that records an answer, and so is not a run

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_DATE = re.compile(
    r"(?<![\w/.-])(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6},? +)?"
    rf"(?P<day>\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{{4}}|{_MONTH} +{_DAY},? \d{{4}}"
    rf"|{_DAY}[ -]{_MONTH},?[ -]\d{{4}})"
    r"(?:(?:T|,? (?:at )?)\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[ap]m\b)?"
    r"(?: ?(?-i:Z|UTC|[A-Z]{2,3}T)\b)?(?: ?[+-]\d\d:?\d\d)?)?",
    re.IGNORECASE,
)
_NUMBER = re.compile(r"\b(?:iteration|iter|run) #?(\d{1,9})\b", re.IGNORECASE)
_LEADING_MARKUP = re.compile(r"(?:#+ +|[-*+•] +|\d{1,9}[.)] +|\| *)?[*_\[(]*")
_BULLET = re.compile(r"(?:[-*+•]|\d{1,9}[.)]) ")
_RULE = re.compile(r"[-*_=|: ]*")
# What is left of `**Story**:` or `**Story:**` once the markup before it is stripped.
_BOLD_LABEL_END = re.compile(r"\A([^*_:\n]{1,80})(?:(?:\*\*|__):|:(?:\*\*|__)(?=\s))")
_SEPARATORS = " *_[]():|·,\u2013\u2014-"
_HEAD_LENGTH = 120  # characters of an entry's first line that are searched for its date and run number


class DatedEntry(Struct, frozen=True):
    """One entry of a log or a notes file."""

    line: int
    text: str  # as written

    @property
    def at(self) -> float | None:
        """The timestamp in the first line, if it has one."""
        found = _DATE.search(self._head)
        return found and (parse_timestamp(found[0]) or parse_timestamp(found["day"]))

    @property
    def run_number(self) -> int | None:
        """The run or iteration number in the first line, if it has one."""
        found = _NUMBER.search(self._head)
        return int(found[1]) if found else None

    @property
    def body(self) -> str:
        """The text without its leading markup, date and run number."""
        body = _strip_leading_markup(self.text)
        for label in (_DATE, _NUMBER, _DATE):
            if found := label.match(body):
                body = body[found.end() :].lstrip(_SEPARATORS + "\n")
        return _BOLD_LABEL_END.sub(r"\1:", body, count=1)

    @property
    def _head(self) -> str:
        return self.text[:_HEAD_LENGTH].partition("\n")[0]


def parse_entries(document: MarkdownDocument, start: int = 0, end: int | None = None) -> list[DatedEntry]:
    """Return the entries from line `start` up to line `end`.

    A line under an entry's heading belongs to that entry, unless it begins with a date of its own.
    """
    prose, levels = dict(document.prose_lines()), {heading.line: heading.level for heading in document.headings}
    found: list[tuple[int, list[str]]] = []
    level = 0  # the heading level of the current entry; 0 if it is not a heading
    for number, line in enumerate(document.lines[start:end], start):
        if number in prose and _RULE.fullmatch(line):
            continue
        is_heading = number in levels and line.startswith("#")
        if (
            number in prose
            and not line[0].isspace()
            and _starts_entry(line, levels[number] if is_heading else 0, level)
        ):
            found.append((number, [line]))
            level = levels[number] if is_heading else 0
        elif found:
            found[-1][1].append(line)
    return [DatedEntry(number, "\n".join(rows).rstrip()) for number, rows in found]


def _starts_entry(line: str, level: int, entry_level: int) -> bool:
    """Return whether the line starts an entry. The levels are heading levels, with 0 for no heading."""
    words = _strip_leading_markup(line[:_HEAD_LENGTH])
    if _DATE.match(words):
        return True
    if level:
        return not entry_level or level <= entry_level or bool(_DATE.search(words))
    if entry_level or is_placeholder(words) or re.match(r"(?i)(?:none|empty|no (?:entries|runs))\b", words):
        return False
    return bool(_BULLET.match(line) or _NUMBER.match(words) or re.match(r"(?i)(?:pass|fail)", words))


def _strip_leading_markup(text: str) -> str:
    return _LEADING_MARKUP.sub("", text, count=1)


def to_past_runs(found: Iterable[DatedEntry], source: str) -> Iterator[PastRun]:
    """Yield a PastRun for each dated entry, except the operator's answers."""
    for entry in found:
        if (at := entry.at) is not None and not entry.body.startswith(ANSWER_TITLE):
            yield PastRun(source=source, started=at, number=entry.run_number, summary=_summary(entry))


def _summary(entry: DatedEntry) -> str:
    """Return the entry's body as one line, without the markup of its bold labels."""
    return one_line(re.sub(r"\*\*([^*\n]{1,80}?)(?:\*\*:|:\*\*)", r"\1:", entry.body))


def parse_past_runs(text: str, name: str) -> list[PastRun]:
    """Return a PastRun for each dated entry in a notes file, except the operator's answers."""
    return list(to_past_runs(parse_entries(MarkdownDocument(text, name)), name))


def format_timestamp(at: float) -> str:
    """Format a timestamp as `YYYY-MM-DD HH:MM:SS UTC`."""
    return f"{datetime.fromtimestamp(at, UTC):%Y-%m-%d %H:%M:%S} UTC"


def run_summary_bullets(run_info: RunInfo) -> list[str]:
    """Return bullets that summarise a run whose agent left no note."""
    details = {
        "The agent left no note. Its run ended in": (run_info.outcome or "").replace("_", " "),
        "Step": run_info.task.next_step,
        "Commits": "; ".join(f"{commit.sha[:7]} {commit.subject}" for commit in run_info.commits),
        "Files changed": ", ".join(run_info.changed_files),
        "Its last words": run_info.final_message,
    }
    return [f"- {label}: {one_line(detail, 600)}" for label, detail in details.items() if detail.strip()]


def answer_bullets(question: str, answer: str) -> list[str]:
    """Return bullets for a question and the operator's answer."""
    return [f"- Question: {one_line(question, 1000)}", f"- Answer: {one_line(answer, 20_000)}"]


def quoted_tail(text: str, name: str, size: int = 6000) -> str:
    """Quote the last whole lines of a notes file, up to `size` characters, as a paragraph to append to a prompt."""
    if len(text) > size:
        text = text[-size:].rstrip().partition("\n")[2] or text[-size:]
    quoted = "\n".join(f"> {line}".rstrip() for line in text.strip().split("\n"))
    return f"\n\nThe end of {name}:\n\n{quoted}" if text.strip() else ""
