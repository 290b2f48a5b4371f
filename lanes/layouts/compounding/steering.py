"""Reads and acknowledges steer.md, which holds the owner's instructions for a lane's next run or for every run."""

import re
from collections.abc import Sequence

from msgspec import Struct

from lanes.formats.markdown import MarkdownDocument
from lanes.layouts.compounding.text_parsing import split_fields, strip_markup
from lanes.util.files import line_end, split_lines
from lanes.util.text import one_line, to_printable

_KIND = re.compile(r"(?:(next[ _-]?run)|standing)\b", re.IGNORECASE)
_ACKNOWLEDGED = re.compile(r"[\s>*_+`-]*(?:→|->|=>)[\s*_]*(?:not )?done\b", re.IGNORECASE)


class SteeringEntry(Struct, frozen=True):
    """One entry of steer.md."""

    title: str
    text: str
    standing: bool  # it applies to every run, and not only the next
    acknowledged: bool
    last_line: int  # an acknowledgement goes after this line

    @property
    def is_active(self) -> bool:
        return self.standing or not self.acknowledged

    @property
    def quoted(self) -> str:
        """The entry as it appears in a prompt."""
        return "\n".join([f"- {self.title}", *(f"  > {line}".rstrip() for line in self.text.split("\n"))])


def parse_steering(text: str, name: str) -> tuple[SteeringEntry, ...]:
    document = MarkdownDocument(text, name)
    lines, prose = document.lines, dict(document.prose_lines())
    kinds = ((heading, split_fields(heading.title, 20)) for heading in document.headings)
    starts = [
        (heading, kind) for heading, parts in kinds if parts[1:] and (kind := _KIND.match(strip_markup(parts[-1])))
    ]
    entries = []
    for index, (heading, kind) in enumerate(starts, 1):
        body = range(heading.body_line, starts[index][0].line if index < len(starts) else len(lines))
        marks = {number for number in body if _ACKNOWLEDGED.match(prose.get(number, ""))}
        entries.append(
            SteeringEntry(
                title=one_line(heading.title),
                text=to_printable("\n".join(lines[number] for number in body if number not in marks)).strip(),
                standing=not kind[1],
                acknowledged=bool(marks),
                last_line=_acknowledgement_line(body, lines, prose),
            )
        )
    return tuple(entries)


def _acknowledgement_line(body: range, lines: list[str], prose: dict[int, str]) -> int:
    """Return the entry's last non-blank line, or its heading if the entry ends in an unclosed fence or comment."""
    last = next((number for number in reversed(body) if lines[number].strip()), body.start - 1)
    is_left_open = last not in prose and not re.fullmatch(r"\s*(?:`{3,}|~{3,}|.*-->)\s*", lines[last])
    return body.start - 1 if is_left_open else last


def format_for_prompt(entries: Sequence[SteeringEntry], name: str) -> str:
    """Format the active entries for a prompt, with those for the next run first."""
    parts = []
    if next_run_only := [entry.quoted for entry in reversed(entries) if entry.is_active and not entry.standing]:
        lead = (
            f"The owner asks this of the present run, ahead of the plan. Under each entry in `{name}`, add the line "
            "`→ done in run N` or `→ not done: <why>`, and commit it."
        )
        parts.append("\n".join([lead, *next_run_only]))
    if standing := [entry.quoted for entry in reversed(entries) if entry.standing]:
        parts.append("\n".join([f"The owner's standing instructions, from `{name}`:", *standing]))
    return "\n\n".join(parts)


def with_acknowledgement(text: str, prompt_messages: str, line: str) -> str:
    """Add `line` to each next-run entry that was in the run's prompt and is not acknowledged yet."""
    lines, end = split_lines(text), line_end(text)
    for entry in reversed(parse_steering(text, "")):
        if not (entry.standing or entry.acknowledged) and f"{entry.quoted}\n" in f"{prompt_messages}\n":
            is_ended = lines[entry.last_line].endswith(("\r", "\n"))
            lines.insert(entry.last_line + 1, line + end if is_ended else end + line)
    return "".join(lines)
