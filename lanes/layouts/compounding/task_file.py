"""Reads and edits a task file. An edit changes only the lines concerned."""

import re

from lanes.errors import FileError
from lanes.markdown import Document
from lanes.model import Count, Task
from lanes.text import first_line, one_line
from lanes.times import stamp

_RUN_LABEL = r"^(?:[-*+] +)?(?:\*\*|__)?Run(?:\*\*|__)?:(?:\*\*|__)?[ \t]*"
_RUN_LINE = re.compile(_RUN_LABEL + r"(\d{1,9})([ \t]*/[ \t]*)(\d{1,9})(?!\d)", re.MULTILINE | re.IGNORECASE)
_CONTRACT_LABELS = "Goal|Done when|Constraints|Out of scope|Owns|Run|Status"
_PASSES = re.compile(r"(?<!`)(`+)(?!`)(.+?)(?<!`)\1 +(?:passes|pass|succeeds)\b", re.IGNORECASE)
_PLACEHOLDER = re.compile(r"<[^<>\n]*>|\(.*\)|\.\.\.|TODO|TBD|", re.IGNORECASE)


def is_task_file(text: str, name: str) -> bool:
    """Other tools keep an `.ai/task.md` too."""
    return bool(re.search(_RUN_LABEL + r"\S*[ \t]*/|^#+ +Contract\b", text, re.MULTILINE | re.IGNORECASE))


def parse_task(text: str, name: str) -> Task:
    count = count_in(text)
    if count is None:
        label = re.search(_RUN_LABEL, text, re.MULTILINE | re.IGNORECASE)
        line = text.count("\n", 0, label.start()) + 1 if label else None
        raise FileError(name, "expected the run budget, as in `Run: 0 / 30`", line)
    document = Document(text)
    heading = document.headings[0].title if document.headings else ""
    goal = document.labelled("Goal", until=_CONTRACT_LABELS)
    done_when = document.labelled("Done when", until=_CONTRACT_LABELS) or document.section("Done when")
    clauses = _clauses(done_when)
    next_step = first_line(document.labelled("Next step") or "")
    handoff = document.section("Handoff")
    return Task(
        title=re.sub(r"^(?:TASK|Lane): *", "", heading, flags=re.IGNORECASE),
        count=count,
        status=first_line(document.labelled("Status") or ""),
        goal=document.section("Goal") if goal is None else goal,
        contract=document.section("Contract"),
        done_when=clauses,
        commands=tuple(found[2].strip() for clause in clauses for found in _PASSES.finditer(clause)),
        items=document.items(),
        next_step="" if _PLACEHOLDER.fullmatch(next_step) else next_step,
        handoff="" if _PLACEHOLDER.fullmatch(handoff) else handoff,
        unfilled=_unfilled(document, goal, done_when),
    )


def _clauses(done_when: str) -> tuple[str, ...]:
    if bullets := Document(done_when).bullets:
        lead = [] if re.match(r"[-*+] |\d+[.)] ", done_when) else [done_when.partition("\n")[0]]
        return tuple(" ".join(clause.split("\n")) for clause in (*lead, *bullets))
    # A semicolon inside backticks belongs to the command.
    parts = (found[0].strip() for found in re.finditer(r"(?:(`+).+?\1|[^;])+", done_when.replace("\n", " ")))
    return tuple(filter(None, parts))


def _unfilled(document: Document, goal: str | None, done_when: str) -> str:
    if goal is not None and (_PLACEHOLDER.fullmatch(goal) or "(replace with" in goal):
        return "its Goal is not filled in"
    if re.search(r"`<[\w ]+>`\s+passes|^<[^<>]*>$", done_when):
        return "its `Done when` is not filled in"
    if all(re.match(r"\s*($|#|\W*(Run|Status)\b)", line, re.IGNORECASE) for line in document.lines):
        return "it states no goal"
    return ""


def count_in(text: str) -> Count | None:
    found = _RUN_LINE.search(text)
    return Count(int(found[1]), int(found[3])) if found else None


def with_count(text: str, count: Count) -> str:
    if found := _RUN_LINE.search(text):
        return f"{text[: found.start(1)]}{count.used}{found[2]}{count.limit}{text[found.end(3) :]}"
    line = f"Run: {count.used} / {count.limit}"
    if mangled := re.search(_RUN_LABEL + r"[^\r\n]*", text, re.MULTILINE | re.IGNORECASE):
        return text[: mangled.start()] + line + text[mangled.end() :]
    title = re.match(r"#.*\n(?:\r?\n)?", text)
    place = title.end() if title else 0
    return text[:place] + line + _line_end(text) + text[place:]


def with_answer(text: str, question: str, answer: str, at: float) -> str:
    """The answer stays one line, so that nothing in it can become a heading or a run budget."""
    end = _line_end(text)
    lines = [f"### Owner answer, {stamp(at)[:10]}", f"Question: {first_line(question)}"]
    entry = end.join([*lines, f"Answer: {one_line(answer, 20_000)}", ""])
    if entry in text:
        return text
    if not text.endswith("\n"):
        text += end
    if heading := re.search(r"^## +Decisions.*\n", text, re.MULTILINE | re.IGNORECASE):
        return text[: heading.end()] + entry + end + text[heading.end() :]
    return f"{text}{end}## Decisions{end}{entry}"


def _line_end(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"
