"""Parses a cairn session journal: task entries, checkpoints, handoffs and questions for the operator."""

import re
from datetime import date, datetime
from functools import cache
from pathlib import PurePath
from typing import Literal

from msgspec import Struct

from lanes.formats.markdown import Heading, MarkdownDocument
from lanes.layouts.shared.escaping import unescape
from lanes.util.text import one_line
from lanes.util.times import parse_timestamp

SectionKind = Literal["entry", "checkpoint", "handoff", "questions", "other"]

# The labels of a task entry in order, each with the pattern that matches it. "Verdict" is loop-tui's addition.
LABELS = {
    "Task picked": r"Task picked",
    "What shipped": r"What shipped",
    "Design calls I made without you": r"Design calls",
    "Gates": r"Gates",
    "Skipped / not done this turn": r"Skipped",
    "Commit(s)": r"Commit(?:s|\(s\))?",
    "Verdict": r"Verdict",
}
VERDICT_MARKER = "<!-- loop-tui -->"  # ends a verdict that loop-tui wrote
EVENT_KINDS: tuple[SectionKind, ...] = ("entry", "checkpoint", "handoff")

_RUN_MARKER = re.compile(r"<!-- loop-tui run (\S+) at (\S+) -->")
_STOP_LABELS = {
    "Shipped": r"Shipped",
    "Because": r"(?:Stopped|Pausing) because",
    "Review": r"For your review",
    "Rest": r"Autonomy level|Next candidates|Queued|Total autonomous",
}
_KIND_TITLES: dict[SectionKind, str] = {
    "checkpoint": r"Checkpoint\b",
    "handoff": r"(?:Final )?Hand-?off\b",
    "questions": r"Things I.?d like your review",
}
_DASH = r"(?:(?<!\s)\s++)?[\u2014\u2013]\s*|(?<!\s)\s++--?\s+"
_ITEM = re.compile(r"( *)(?:[-*+]|\d+[.)]) +(.*)")
_SHA = r"`([0-9a-f]{7,40})`"
_AUTONOMY = r"Autonomy(?: level)?(?: used)?[*_]*[:.][^\n]{0,300}?(?<![^\W_])L([0-4])(?![^\W_])"


class LabelledText(Struct, frozen=True):
    """The text under one label of a section, and the line on which the label is."""

    line: int
    text: str


class JournalSection(Struct, frozen=True):
    """One section of a journal, from its heading up to the next section."""

    kind: SectionKind
    title: str
    line: int
    end: int
    text: str
    parts: dict[str, LabelledText]  # by label
    at: float | None
    run: str  # the run's id, if loop-tui started this entry

    @property
    def is_ours(self) -> bool:
        """Whether loop-tui started this entry, or wrote the verdict in an entry that its agent started."""
        return bool(self.run) or VERDICT_MARKER in self.text

    def text_under(self, label: str) -> str:
        """Return the text under a label, or an empty string if the section lacks it."""
        return self.parts[label].text if label in self.parts else ""

    @property
    def topic(self) -> str:
        """The part of the title after the dash, or else the picked task."""
        return unescape(one_line(re.split(_DASH, self.title, maxsplit=1)[-1] or self.text_under("Task picked")))

    @property
    def commits(self) -> tuple[str, ...]:
        return parse_shas(self.text_under("Commit(s)" if self.kind == "entry" else "Shipped"))

    @property
    def questions(self) -> list[str]:
        return parse_list_items(self.text.partition("\n")[2] if self.kind == "questions" else self.text_under("Review"))


class CairnJournal(Struct, frozen=True):
    """A parsed session journal."""

    name: str
    day: date | None
    sections: tuple[JournalSection, ...]
    autonomy: int | None  # the last autonomy level that the journal names

    def sections_of_kind(self, *kinds: SectionKind) -> list[JournalSection]:
        """Return the sections of these kinds, in order."""
        return [section for section in self.sections if section.kind in kinds]

    @property
    def topic(self) -> str:
        """The file name without its leading date."""
        return PurePath(self.name).name[len("YYYY-MM-DD") :]

    @property
    def questions(self) -> list[str]:
        """The journal's list of questions, or else those of its last checkpoint or handoff."""
        listed = [question for section in self.sections_of_kind("questions") for question in section.questions]
        return listed or [
            each for section in self.sections_of_kind("checkpoint", "handoff")[-1:] for each in section.questions
        ]

    @property
    def has_open_pick(self) -> bool:
        """Whether another runner has picked a task, and no checkpoint or handoff has followed."""
        return any(last.kind == "entry" and not last.is_ours for last in self.sections_of_kind(*EVENT_KINDS)[-1:])


def date_in_name(name: str) -> date | None:
    """Return the date in a journal's file name, or None if the name is not that of a journal."""
    found = re.fullmatch(r"(?i)(\d{4}-\d\d-\d\d)(?:\D.*)?\.md", PurePath(name).name)
    return date.fromisoformat(found[1]) if found and parse_timestamp(found[1]) else None


def parse_journal(text: str, name: str) -> CairnJournal:
    document, day = MarkdownDocument(text, name), date_in_name(name)
    prose = dict(document.prose_lines())
    starts = _section_headings(document)
    ends = [*(heading.line for heading in starts[1:]), len(document.lines)]
    sections = [_parse_section(document, prose, heading, end, day) for heading, end in zip(starts, ends, strict=False)]
    all_prose = "\n".join(prose.values())
    levels = re.findall(rf"(?im)^(?:[^\S\n]|[>*_-])*+{_AUTONOMY}", all_prose) or re.findall(
        f"(?i){_AUTONOMY}", all_prose
    )
    return CairnJournal(name, day, tuple(sections), int(levels[-1]) if levels else None)


def _kind_from_title(title: str) -> SectionKind | None:
    bare = re.sub("[*_]", "", title)
    return next((kind for kind, words in _KIND_TITLES.items() if re.match(rf"(?i)\W*{words}", bare)), None)


def _section_headings(document: MarkdownDocument) -> list[Heading]:
    """Return the headings that start a section. A heading that is a label continues the entry above it."""
    starts: list[Heading] = []
    picked = False
    for heading in document.headings:
        label = split_label(f"## {heading.title}", LABELS)
        in_entry = bool(starts) and not _kind_from_title(starts[-1].title) and starts[-1].level > 1
        if label and in_entry and not (picked and label[0] == "Task picked"):
            picked = picked or label[0] == "Task picked"
        elif label or heading.level <= 2 or _kind_from_title(heading.title):
            starts.append(heading)
            picked = bool(label)
    return starts


def split_label(line: str, labels: dict[str, str]) -> tuple[str, str] | None:
    """Return the label that starts the line and the rest of the line, or None if there is no label.

    A label may be in bold, be a heading, or end with a colon.
    """
    found = _label_pattern(tuple(labels.values())).match(line)
    if found is None:
        return None
    words = found["bold"] or found["heading"] or found["bare"]
    return next(label for label in labels if re.fullmatch(f"(?i){labels[label]}", words)), line[found.end() :]


@cache
def _label_pattern(labels: tuple[str, ...]) -> re.Pattern[str]:
    words = "|".join(labels)
    bold = rf"(?:[-*+] +)?(\*\*|__)(?P<bold>{words})(?![^\W_])[^*_]{{0,60}}\1[:.]?"
    heading = rf"#+ +[*_]*(?P<heading>{words})(?: I made without you| / not done.*| \(.*\))?[*_.]*(?::|\s*$)"
    return re.compile(rf"(?i) ?(?:{bold}|{heading}|(?P<bare>{words})(?![^\W_])[^:.]{{0,30}}:)")


def _parse_section(
    document: MarkdownDocument, prose: dict[int, str], heading: Heading, end: int, day: date | None
) -> JournalSection:
    kind, lines = _kind_from_title(heading.title), document.lines
    labels = _STOP_LABELS if kind else LABELS
    found = [(n, *named) for n in range(heading.line, end) if (named := split_label(prose.get(n, ""), labels))]
    parts: dict[str, LabelledText] = {}
    for (line, label, first), stop in zip(found, [*(each[0] for each in found[1:]), end], strict=False):
        text = "\n".join([first, *(prose.get(n, "") for n in range(line + 1, stop))]).strip().removesuffix("---")
        earlier = parts.get(label, LabelledText(line, ""))
        parts[label] = LabelledText(earlier.line, f"{earlier.text}\n{text}".strip())

    mark = next(filter(None, map(_RUN_MARKER.fullmatch, lines[heading.line : min(end, heading.line + 3)])), None)
    pieces = [mark[2]] if mark else re.split(_DASH, re.sub(r"(?i)^\W*(?:checkpoint|handoff)[:,(]?", "", heading.title))
    at = next(filter(None, (parse_timestamp(piece, day=day, local=True) for piece in pieces[:2])), None)
    is_entry = heading.level > 1 and len(pieces) > 1 and at is not None
    kind = kind or ("entry" if is_entry or parts.keys() - {"Verdict"} else "other")
    text = "\n".join(lines[heading.line : end]).strip().removesuffix("---").strip()
    return JournalSection(kind, heading.title, heading.line, end, text, parts, at, mark[1] if mark else "")


def parse_shas(text: str) -> tuple[str, ...]:
    """Return the commit ids that the text lists.

    If a line starts with commit ids, the rest is ignored: it is a subject, which may mention other commits.
    """
    shas: list[str] = []
    for line in text.lower().split("\n"):
        line = item[2] if (item := _ITEM.match(line)) else line.strip()
        if leading := re.match(rf"(?:{_SHA}[, ]*(?:and )?)+", line):
            shas += re.findall(_SHA, leading[0])
        else:
            shas += re.findall(rf"^((?=[a-f]*\d)[0-9a-f]{{7,40}})(?:{_DASH}|$)", line) or re.findall(_SHA, line)
    return tuple(dict.fromkeys(shas))


def parse_list_items(text: str) -> list[str]:
    """Return the top-level items of a list, however they are numbered. A lone question counts as a list of one."""
    items: list[str] = []
    depth, wrapped = None, False
    for _, line in MarkdownDocument(text).prose_lines():
        item = _ITEM.match(line)
        if item and (depth is None or len(item[1]) <= depth + 1):
            items.append(item[2])
            depth, wrapped = len(item[1]), True
        elif wrapped := wrapped and bool(line.strip()) and not item:
            items[-1] += f" {line}"
    return [unescape(one_line(item, 1000)) for item in items or ([text] if text.strip().endswith("?") else [])]


def midnight(day: date) -> float:
    """Return the timestamp at which the day starts in local time."""
    return datetime(day.year, day.month, day.day).timestamp()
