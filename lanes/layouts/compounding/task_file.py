"""Parses and edits a compounding task file. An edit changes only the lines concerned."""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise

from lanes.formats.markdown import MarkdownDocument, is_placeholder
from lanes.layouts.compounding.text_parsing import parse_outer_list
from lanes.layouts.shared.goal_text import read_goal
from lanes.model.types import RunCount, Task
from lanes.util.errors import FileError
from lanes.util.files import line_end
from lanes.util.text import first_line, one_line
from lanes.util.times import format_iso

_GAP = r"[^\S\r\n]*"
_RUN_LABEL = rf"(?<![^\r\n]) {{0,3}}(?:[-*+>] +)?(?:\*\*|__)?Run(?:\*\*|__)?{_GAP}:(?:\*\*|__)?{_GAP}"
_RUN_LINE = re.compile(rf"{_RUN_LABEL}(\d{{1,9}})({_GAP}/{_GAP})(\d{{1,9}})(?![.,]?\d)", re.IGNORECASE)
_CONTRACT_LABELS = "Goal|Done when|Constraints|Out of scope|Owns|Run|Status"
_NOTES = {label: rf"{label}\b".replace("'", ".?") for label in ("Decisions", "Confirmed", "Guesses", "Tried", "Don't")}
SECTIONS_WITHOUT_STEPS = (
    "Contract",
    "Done when",
    "Decisions",
    "Confirmed",
    "Guesses",
    "Tried",
    "Don.?t",
    "Follow-?ups",
)
_ANSWER = "### Owner answer"
_LIST_MARKS = re.compile(r"^[ \t]*(?:[-*+]|\d+[.)])[ \t]+|\[[ xX_-]\](?=\s)", re.MULTILINE)
_CODE_SPAN = re.compile(r"(?<!`)(`+)(?!`)(.+?)(?<!`)\1(?!`)")
# The verb after a command that must pass. It does not match in "`parse` passes the options on".
_PASSES = re.compile(
    r" +(?:passes|succeeds|exits 0|(?P<plural>(?:both |all )?(?:pass|succeed)))\b(?! +(?:(?:the|an?|its|their)\b|`))",
    re.IGNORECASE,
)
_AND = re.compile(r",? +(?:and +)?")
# Marks a template's sample goal. It does not match "(replace with date-fns)", which is part of a real goal.
_SAMPLE_GOAL = re.compile(r"\(replace (?:this )?with (?:one|a|your)\b[^()]{0,20}\b(?:sentence|goal)\b", re.IGNORECASE)


def is_task_file(text: str, name: str) -> bool:
    """Return whether the text is empty, or has a run count or a Contract. Other tools keep an `.ai/task.md` too."""
    marks = rf"{_RUN_LABEL}(?:\d+|N){_GAP}/|^#+ +Contract{_GAP}$"
    return not text.strip() or bool(re.search(marks, text, re.MULTILINE | re.IGNORECASE))


def parse_task(text: str, name: str) -> Task:
    """Parse a task file. Raises FileError if it has no valid run count."""
    if not text.strip():
        raise FileError(name, "is empty; begin a task with `loop-tui init --goal TEXT`")
    count = parse_run_count(text)
    if count is None:
        label = _find_run_label(text)
        line = text.count("\n", 0, label.start()) + 1 if label else None
        raise FileError(name, "expected the run budget, as in `Run: 0 / 30`", line)
    document = MarkdownDocument(text, name)
    heading = document.headings[0].title if document.headings else ""
    goal = document.labelled_value("Goal", until=_CONTRACT_LABELS)
    if goal is None and document.find_heading(r"Goals?\b"):
        goal = document.section(r"Goals?\b")
    done_when = document.labelled_value("Done when", until=_CONTRACT_LABELS) or document.section("Done when")
    clauses = _split_clauses(done_when)
    next_step = first_line(document.labelled_value("Next step") or "")
    handoff = document.section("Handoff")
    units = parse_outer_list(document.section(r"Units\b"), name)
    notes = {label: _count_notes(document.section(title), name) for label, title in _NOTES.items()}
    details = {
        "Units": "\n".join(f"{n}. {unit}" for n, unit in enumerate(units, 1)),
        "Notes": ", ".join(f"{label} {number}" for label, number in notes.items() if number),
    }
    return Task(
        title=re.sub(r"^(?:TASK|Lane): *", "", heading, flags=re.IGNORECASE),
        count=count,
        status=first_line(document.labelled_value("Status") or ""),
        goal=read_goal(goal or ""),
        contract=document.section("Contract"),
        done_when=clauses,
        commands=tuple(command for clause in clauses for command in _commands_in_clause(clause)),
        items=document.items(),
        next_step=_unless_hint(next_step),
        handoff=_unless_hint(handoff),
        unfilled=_unfilled_reason(document, goal, done_when),
        details=tuple((label, words) for label, words in details.items() if words),
    )


def _count_notes(section: str, name: str) -> int:
    """Count the notes in a section. A note is a list item, or a heading with everything below it.

    Items below an owner's answer count separately, because answers are inserted above the existing list.
    """
    if not section:
        return 0
    notes = MarkdownDocument(section, name)
    starts = [0, *(heading.line for heading in notes.headings)]
    parts = ("\n".join(notes.lines[start:end]) for start, end in pairwise([*starts, None]))
    listing = (part for index, part in enumerate(parts) if not index or part.startswith(_ANSWER))
    return len(notes.headings) + sum(
        bool(_unless_hint(item)) for part in listing for item in parse_outer_list(part, name)
    )


def contract_terms(text: str) -> dict[str, str]:
    """Return each part of the contract, normalised so that ticks, wrapping and list style make no difference."""
    document = MarkdownDocument(re.sub(rf"(?im){_RUN_LABEL}\d+{_GAP}/.*", "", text))
    section = document.section("Contract")
    # Further down, "Constraints:" may begin one of the agent's own notes.
    contract = MarkdownDocument(section) if section else document
    sources = {"Goal": document, "Done when": document, "Constraints": contract, "Out of scope": contract}
    terms = {
        label: source.labelled_value(label, until=_CONTRACT_LABELS) or source.section(label)
        for label, source in sources.items()
    }
    terms["contract"] = MarkdownDocument(section).text_before(_CONTRACT_LABELS)
    return {label: " ".join(_LIST_MARKS.sub("", words).split()) for label, words in terms.items()}


def _split_clauses(done_when: str) -> tuple[str, ...]:
    """Split "Done when" into clauses: its bullets, or else the parts between semicolons."""
    if bullets := MarkdownDocument(done_when).bullets:
        lead = [] if re.match(r"[-*+] |\d+[.)] ", done_when) else [done_when.partition("\n")[0]]
        return tuple(" ".join(clause.split("\n")) for clause in (*lead, *bullets))
    # A semicolon inside backticks belongs to the command.
    parts = (found[0].strip() for found in re.finditer(r"(?:(`+).+?\1|[^;])+", done_when.replace("\n", " ")))
    return tuple(filter(None, parts))


def _commands_in_clause(clause: str) -> Iterator[str]:
    """Yield the code spans that the clause says must pass, as in "`a` passes" and "`a` and `b` pass"."""
    series: list[re.Match[str]] = []
    for span in _CODE_SPAN.finditer(clause):
        if series and not _AND.fullmatch(clause, series[-1].end(), span.start()):
            series = []
        series.append(span)
        if verb := _PASSES.match(clause, span.end()):
            yield from (each[2].strip() for each in (series if verb["plural"] else [span]))


def _unless_hint(text: str) -> str:
    """Return the text, or an empty string if it is a placeholder or a template's hint in parentheses."""
    return "" if is_placeholder(text) or re.fullmatch(r"\([^()]*\)", text) else text


def _unfilled_reason(document: MarkdownDocument, goal: str | None, done_when: str) -> str | None:
    """Return why the task file is still a template, or None if it is filled in."""
    if goal is not None and (is_placeholder(goal) or _SAMPLE_GOAL.search(goal.partition("```text")[0])):
        return "its Goal is not filled in"
    if re.search(r"`<[\w ]+>`\s+passes|^<[^<>]*>$", done_when):
        return "its `Done when` is not filled in"
    if all(re.match(r"\s*+($|#|\W*(Run|Status)\b)", line, re.IGNORECASE) for line in document.lines):
        return "it states no goal"
    return None


def parse_run_count(text: str) -> RunCount | None:
    """Return the `Run: used / limit` count, or None if there is no valid one."""
    found = _RUN_LINE.search(text)
    return RunCount(int(found[1]), int(found[3])) if found else None


def with_run_count(text: str, count: RunCount) -> str:
    """Set the run count, replacing a malformed one or adding one below the title if necessary."""
    if found := _RUN_LINE.search(text):
        return f"{text[: found.start(1)]}{count.used}{found[2]}{count.limit}{text[found.end(3) :]}"
    line = f"Run: {count.used} / {count.limit}"
    if malformed := _find_run_label(text):
        return text[: malformed.start()] + line + text[malformed.end() :]
    title = re.match(r"#.*\n(?:\r?\n)?", text)
    position = title.end() if title else 0
    return text[:position] + line + line_end(text) + text[position:]


def _find_run_label(text: str) -> re.Match[str] | None:
    """Find a `Run:` line with any value above the first section. Further down, `Run: make` is a step of the plan."""
    return re.search(_RUN_LABEL + r"[^\r\n]*", text.partition("\n## ")[0], re.IGNORECASE)


def with_answer(text: str, question: str, answer: str, at: float) -> str:
    """Add the operator's answer under Decisions.

    The answer is kept on one line, so that nothing in it can become a heading or a run count.
    """
    lines = [f"{_ANSWER}, {format_iso(at)[:10]}", f"Question: {first_line(question)}"]
    return _add_to_section(text, "Decisions", [*lines, f"Answer: {one_line(answer, 20_000)}"])


def with_guesses(text: str, guesses: Collection[str]) -> str:
    """Add the guesses that are not there yet under Guesses."""
    lines = [line for guess in guesses if (line := f"- {one_line(guess, 1000)}") not in text]
    return _add_to_section(text, "Guesses", lines)


def with_steps(text: str, steps: Sequence[str]) -> str:
    """Add the steps as open items under Plan."""
    return _add_to_section(text, "Plan", [f"- [ ] {one_line(step, 2000)}" for step in steps])


def _add_to_section(text: str, title: str, lines: list[str]) -> str:
    """Insert the lines at the top of a section, creating it if necessary. Do nothing if they are already there."""
    end = line_end(text)
    entry = end.join([*lines, ""])
    if entry in text:
        return text
    if not text.endswith(end[-1]):
        text += end
    sections = (heading for heading in MarkdownDocument(text).headings if heading.level == 2)
    if heading := next((each for each in sections if re.match(rf"(?i)[*_]*{title}", each.title)), None):
        position = list(re.finditer(r"\r\n?|\n", text))[heading.body_line - 1].end()
        return text[:position] + entry + end + text[position:]
    return f"{text}{end}## {title}{end}{entry}"
