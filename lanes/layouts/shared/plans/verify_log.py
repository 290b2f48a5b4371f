"""Reads and appends to the "Verify log" section of a plan, in which each verification leaves its verdict."""

import re
from collections.abc import Sequence

from msgspec import Struct

from lanes.formats.markdown import MarkdownDocument
from lanes.layouts.shared import line_edits
from lanes.layouts.shared.plans.dated_entries import DatedEntry, parse_entries
from lanes.layouts.shared.plans.status import EXACT_STATUS_LINE
from lanes.util.files import split_lines

TITLE = "Verify log"

_TITLE = re.compile(r"[\W_]*(?:\d+\.? )?verif(?:y|ication)[ _-]logs?\b", re.IGNORECASE)
_LABEL = re.compile(r"[*_]{0,2}verif(?:y|ication)[ _-]log(?:[*_]{0,2}:[*_]{0,2}|[*_]{2})\s*", re.IGNORECASE)
_PASS = r"(?:\b(?:pass(?:ed|es|ing)?|green|ok)\b|[✅✓✔])"
_FAIL = r"(?:\b(?:fail(?:ed|s|ing|ures?)?|red|blocker)\b|[❌✗✘])"
_NO_VERDICT = re.compile(r"`[^`\n]*`|\b(?:0|no|zero|nothing|none) (?:\w+ )?fail\w*|\bfail\w*[:=] ?0\b", re.IGNORECASE)


class VerifyLog(Struct, frozen=True):
    """The "Verify log" section of a plan."""

    title: str = ""  # empty if the plan has no such section
    text: str = ""
    entries: tuple[DatedEntry, ...] = ()
    start: int = 0  # the line after its title
    end: int = 0  # the line at which the next entry goes


def read_verify_log(document: MarkdownDocument) -> VerifyLog:
    # In CommonMark a `---` under an entry makes it a heading, which its writer did not intend. Only `#` ends the log.
    headings = [each for each in document.headings if document.lines[each.line].lstrip().startswith("#")]
    if found := next((each for each in reversed(document.headings) if _TITLE.match(each.title)), None):
        title, start, level = found.title, found.body_line, found.level
    elif label := next((number + 1 for number, line in document.prose_lines() if _LABEL.fullmatch(line)), None):
        title, start, level = document.lines[label - 1].strip("*_: "), label, 2
    else:
        return VerifyLog()
    later = (each for each in headings if each.line >= start and each.level <= level)
    end = next((each.line for each in later if DatedEntry(0, each.title).at is None), len(document.lines))
    while end > start and (not (last := document.lines[end - 1]).strip(" -") or EXACT_STATUS_LINE.match(last)):
        end -= 1
    return VerifyLog(
        title, "\n".join(document.lines[start:end]).strip(), tuple(parse_entries(document, start, end)), start, end
    )


def entry_passed(entry: DatedEntry) -> bool | None:
    """Return whether the entry reports a pass, or None if it gives no verdict."""
    words = _NO_VERDICT.sub("", entry.body[:4000])
    if re.match("BLOCKED|NOTE", words):
        return None
    stated = re.search(rf"(?:^|verdict|result|overall)\W{{0,6}}?(?:({_PASS})|{_FAIL})", words, re.IGNORECASE)
    if re.search(r"\bFAIL(?:ED)?\b", words) or (stated and not stated[1]):
        return False
    if stated or re.search(rf"\b(?:then|now) {_PASS}", words, re.IGNORECASE):
        return True
    return False if re.search(_FAIL, words, re.IGNORECASE) else bool(re.search(_PASS, words, re.IGNORECASE)) or None


def latest_verdict(found: Sequence[DatedEntry]) -> DatedEntry | None:
    """Return the last entry that reports a pass or a failure."""
    return next((entry for entry in reversed(found) if entry_passed(entry) is not None), None)


def with_log_entry(text: str, name: str, entry: Sequence[str]) -> str:
    """Append the lines of an entry to the plan's verify log, creating the section if necessary."""
    document = MarkdownDocument(text, name)
    log = read_verify_log(document)
    # Close a fence that was left open, or the entry would be parsed as code.
    closer = [document.missing_closer] if document.missing_closer else []
    if not log.title:
        return line_edits.append_paragraph(
            line_edits.insert_lines(text, len(document.lines), closer), [f"## {TITLE}", "", *entry]
        )
    if any(line.strip() for line in document.lines[log.end :]):
        closer = []
    is_in_list = log.entries and log.entries[-1].text.startswith("- ") and not closer
    return line_edits.insert_lines(text, log.end, entry if is_in_list else [*closer, "", *entry])


def with_log_of(text: str, name: str, source: str) -> str:
    """Return the plan with the verify log of the plan `source` in place of its own."""
    document = MarkdownDocument(source, name)
    own, other = read_verify_log(MarkdownDocument(text, name)), read_verify_log(document)
    if not other.text or own.text == other.text:
        return text
    if not own.title:
        return with_log_entry(text, name, other.text.split("\n"))
    lines = split_lines(text)
    without_log = "".join([*lines[: own.start], *lines[own.end :]])
    return line_edits.insert_lines(without_log, own.start, document.lines[other.start : other.end])
