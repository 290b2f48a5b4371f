"""Parses and extends the two changelogs: a succinct table, newest last, and verbose entries, newest first."""

import re
from collections.abc import Sequence

from msgspec import Struct

from lanes.formats.markdown import MarkdownDocument
from lanes.layouts.improvement.file_names import SUCCINCT, VERBOSE
from lanes.layouts.shared.escaping import escape_line, unescape
from lanes.layouts.shared.line_edits import insert_block
from lanes.layouts.shared.time_format import format_minute
from lanes.util.files import split_lines
from lanes.util.text import first_line
from lanes.util.times import parse_duration, parse_timestamp

_TABLE_HEAD = "| Iter | Persona | Started | Duration | Summary |\n|------|---------|---------|----------|---------|\n"
_ANCHOR = "<!-- New entries go here, most recent first -->"

NEW_SUCCINCT = f"# Succinct Changelog\n\nA row for each iteration, the newest last.\n\n{_TABLE_HEAD}"
NEW_VERBOSE = f"# Verbose Changelog\n\nWhat each iteration did, and what became of it.\n\n{_ANCHOR}\n"

_ROW = re.compile(r" {0,3}\|[\s*_]*(\d{1,9})[\s*_]*\|((?:[^|\\]|\\.)*)\|([^|]*)\|([^|]*)\|(.*)")
_HEADING = re.compile(r"[*_]*Iteration\s+(\d{1,9})[\s*_]*(?:[\u2014\u2013:-]|$)", re.IGNORECASE)
_MAX_FILES = 200


class ChangelogIteration(Struct, frozen=True, kw_only=True):
    """One iteration as a changelog records it."""

    number: int
    persona: str  # the persona's name, not its id
    started: float | None
    ended: float | None = None
    summary: str = ""
    line: int = 0


def format_duration(seconds: float) -> str:
    """Format a duration as `12m` or `1h05m`, and never as less than a minute."""
    hours, minutes = divmod(max(1, int(seconds / 60 + 0.5)), 60)
    return f"{hours}h{minutes:02}m" if hours else f"{minutes}m"


def parse_succinct(text: str, name: str) -> tuple[ChangelogIteration, ...]:
    rows = []
    for number, line in MarkdownDocument(text, name).prose_lines():
        if found := _ROW.match(line):
            started, length = parse_timestamp(found[3]), parse_duration(found[4])
            rows.append(
                ChangelogIteration(
                    number=int(found[1]),
                    persona=unescape(found[2].strip()),
                    started=started,
                    ended=None if started is None else started + (length or 0),
                    summary=unescape(found[5].strip().removesuffix("|").strip()),
                    line=number + 1,
                )
            )
    return tuple(rows)


def parse_verbose(text: str, name: str) -> tuple[ChangelogIteration, ...]:
    """Parse the verbose changelog, and return its entries oldest first."""
    document = MarkdownDocument(text, name)
    starts = [(each.line, found) for each in document.headings if (found := _HEADING.match(each.title))]
    ends = [*(line for line, _ in starts[1:]), len(document.lines)]
    entries = [
        _parse_entry(int(found[1]), "\n".join(document.lines[line:end]), line + 1)
        for (line, found), end in zip(starts, ends, strict=False)
    ]
    return tuple(reversed(entries))


def numbers_in_verbose(text: str, name: str) -> frozenset[int]:
    """Return the iteration numbers in the verbose changelog, possibly with false matches.

    This is a fast path for a lane's status, which cannot wait for thousands of entries to be parsed.
    """
    return frozenset(map(int, re.findall(rf"(?im)^ {{0,3}}#+ +{_HEADING.pattern}", text)))


PARSERS = {SUCCINCT: parse_succinct, VERBOSE: parse_verbose}


def _parse_entry(number: int, text: str, line: int) -> ChangelogIteration:
    def value(label: str) -> str:
        found = re.search(rf"(?im)^ {{0,3}}(?:[-*+] +)?[*_]*{label}[*_]*:[*_]*(.*)", text)
        return found[1].strip() if found else ""

    summary = re.search(r"(?im)^#+ +[*_]*Summary.*\n\s*([^#\s].*)", text)
    return ChangelogIteration(
        number=number,
        persona=unescape(value("Persona")),
        started=parse_timestamp(value("Started")),
        ended=parse_timestamp(value("Finished")),
        summary=unescape(first_line(summary[1])) if summary else "",
        line=line,
    )


def with_row(text: str, iteration: ChangelogIteration) -> str:
    """Add a row to the succinct changelog, directly below the last one so that text after the table stays after it."""
    started, _, length = _format_times(iteration)
    cells = f"{iteration.number:<3}", f"{escape_line(iteration.persona):<20}", f"{started:<16}", f"{length:<8}"
    row = f"| {' | '.join(cells)} | {escape_line(iteration.summary)} |\n"
    text = text or NEW_SUCCINCT
    prose = MarkdownDocument(text, SUCCINCT).prose_lines()
    table = [number for number, line in prose if _ROW.match(line) or re.match(r" {0,3}\|[ :]*-[-:| ]+$", line)]
    if table:
        return insert_block(text, SUCCINCT, table[-1] + 1, row)
    return insert_block(text, SUCCINCT, None, f"\n{_TABLE_HEAD}{row}")


def with_entry(text: str, iteration: ChangelogIteration, persona_id: str, files: Sequence[str], details: str) -> str:
    """Add an entry to the verbose changelog, below its anchor comment or else at the end."""
    started, finished, length = _format_times(iteration)
    named = [escape_line(file) for file in sorted(set(files))]
    more = f" and {len(named) - _MAX_FILES} more" if len(named) > _MAX_FILES else ""
    entry = (
        f"\n## Iteration {iteration.number} — {persona_id}\n\n"
        f"- **Persona:** {escape_line(iteration.persona)}\n"
        f"- **Started:** {started}\n"
        f"- **Finished:** {finished}\n"
        f"- **Duration:** {length}\n"
        f"- **Files touched:** {', '.join(named[:_MAX_FILES]) or 'none'}{more}\n\n"
        f"### Summary\n{escape_line(iteration.summary)}\n\n"
        + (f"### Details\n{details}\n\n" if details else "")
        + "---\n"
    )
    text = text or NEW_VERBOSE
    anchors = (number + 1 for number, line in enumerate(split_lines(text)) if line.strip().lower() == _ANCHOR.lower())
    return insert_block(text, VERBOSE, next(anchors, None), entry)


def _format_times(iteration: ChangelogIteration) -> tuple[str, str, str]:
    """Return the iteration's start, end and duration, formatted."""
    assert iteration.started is not None
    assert iteration.ended is not None
    return (
        format_minute(iteration.started),
        format_minute(iteration.ended),
        format_duration(iteration.ended - iteration.started),
    )
