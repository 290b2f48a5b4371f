"""The report of a period that `brief` prints, as plain text or as Markdown that one can send to a colleague."""

import re
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import quote

from lanes.formats.markdown_escape import escape_markdown
from lanes.util.masking import mask
from lanes.util.secret_patterns import redact_secrets
from lanes.util.text import clip, one_line, to_printable
from lanes.views.work.change_text import joined
from lanes.views.work.pull_requests import PullRequestView

LONGEST_LINE = 1000
MAX_SUMMARY_LENGTH, MAX_BRIEF_SUMMARY_LENGTH = 4000, 300


class ReportRow(NamedTuple):
    """One row of a section."""

    title: str  # of the work; empty if the row is about no one piece of it
    text: str
    proof: str | None = None  # the whole sentence, for which only Markdown has room
    summary: str = ""  # the agent's last message
    pull_request: PullRequestView | None = None


class Section(NamedTuple):
    """A heading with its rows."""

    title: str
    entries: list[ReportRow]


class LaneCost(NamedTuple):
    """One row of the table of costs."""

    lane: str
    runs: int
    landed: int
    cost: str


class Report(NamedTuple):
    """All that `brief` says. Its texts may be an agent's, and are made safe when they are formatted."""

    title: str
    figures: str
    budget: str
    sections: list[Section]
    costs: list[LaneCost]


def as_text(report: Report) -> Iterator[str]:
    """Yield the report's lines for a terminal, with only the beginning of each agent's summary."""
    yield from (one_line(report.title), "", report.figures)
    if report.budget:
        yield f"Budget: {report.budget}"
    for section in report.sections:
        yield from ("", section.title)
        for entry in section.entries:
            yield f"  {one_line(_without_secrets(joined(entry.title, entry.text)), LONGEST_LINE)}"
            if entry.pull_request and entry.pull_request.url:
                yield f"    {mask(entry.pull_request.url)}"
            if entry.summary.strip():
                yield f"    │ {one_line(_without_secrets(entry.summary), MAX_BRIEF_SUMMARY_LENGTH)}"


def as_markdown(report: Report) -> Iterator[str]:
    yield from (f"# {_escaped(report.title)}", "", report.figures)
    for section in report.sections:
        yield from ("", f"## {section.title}")
        is_spaced = any(entry.proof or entry.summary for entry in section.entries)
        for index, entry in enumerate(section.entries):
            if is_spaced or not index:
                yield ""
            yield from _markdown_entry(entry)
    if report.costs or report.budget:
        yield from ("", "## What it cost")
    if report.costs:
        yield from ("", "| Lane | Runs | Landed | Cost |", "|---|--:|--:|--:|")
        yield from (
            f"| {_escaped(row.lane)} | {row.runs} | {row.landed} | {_escaped(row.cost)} |" for row in report.costs
        )
    if report.budget:
        yield from ("", f"Budget: {_escaped(report.budget)}")


def _markdown_entry(entry: ReportRow) -> Iterator[str]:
    title = _escaped(entry.title)
    yield f"- {joined(title and f'**{title}**', _escaped(entry.text), _link(entry.pull_request))}"
    if entry.proof:
        yield from ("", f"  Proof: {_escaped(entry.proof)}")
    summary = clip(_without_secrets(to_printable(entry.summary)).strip(), MAX_SUMMARY_LENGTH)
    if lines := [_escaped(line, MAX_SUMMARY_LENGTH) for line in summary.splitlines()]:
        yield ""
        for line, following in zip(lines, [*lines[1:], ""], strict=True):
            yield f"  > {line}".rstrip() + ("  " if line and following else "")  # two spaces keep the line break


def _link(pull: PullRequestView | None) -> str:
    """Return a link to the pull request, or "" unless it has the address of a web page."""
    if not (pull and pull.url and pull.url.startswith(("https://", "http://"))):
        return ""
    return f"[pull request #{pull.number}]({quote(mask(pull.url), safe=':/%?#=@+')})"


def _without_secrets(text: str) -> str:
    return redact_secrets(mask(text))


def _escaped(text: str, limit: int = LONGEST_LINE) -> str:
    """Return one line that stays text, even at the start of a block, where it could become a heading or a list."""
    escaped = escape_markdown(one_line(_without_secrets(text), limit))
    return re.sub(r"^(\d+(?=[.)](?: |$))|(?=#|[-+] |[-+= ]+$))", r"\1\\", escaped)
