"""Edits loop-tui's own cairn journal. Each edit takes the text with its original line endings and returns new text."""

import re
from collections.abc import Iterable, Sequence
from datetime import datetime

from lanes.formats.markdown import MarkdownDocument
from lanes.layouts.cairn import journal
from lanes.layouts.cairn.journal import EVENT_KINDS, LABELS, VERDICT_MARKER, CairnJournal, JournalSection
from lanes.layouts.shared.escaping import escape_line, unescape
from lanes.layouts.shared.file_editor import RunInfo, StopInfo
from lanes.layouts.shared.line_edits import insert_block
from lanes.layouts.shared.verdict_text import LANDED, describe_verdict
from lanes.model.types import Commit
from lanes.util.files import split_lines, with_lf
from lanes.util.text import clip, first_line, format_count
from lanes.util.times import format_iso

TOPIC = "loop-tui"

_NAME = f"today's {TOPIC} journal"  # the file's name in error messages
_QUESTIONS = "## Things I'd like your review on\n"
_NOT_LANDED = rf"\*\*Verdict:\*\* (?!{LANDED}).*{VERDICT_MARKER}"
_MAX_FILES = 12


def journal_name(moment: float, topic: str = TOPIC) -> str:
    """Return the journal's file name for the local day of `moment`."""
    return f"{datetime.fromtimestamp(moment):%Y-%m-%d}-{topic}.md"


def new_journal(moment: float) -> str:
    """Return the text of an empty journal for the local day of `moment`."""
    return f"# {datetime.fromtimestamp(moment):%Y-%m-%d} — {TOPIC}\n\n{_QUESTIONS}"


def with_pick(text: str, run_info: RunInfo) -> str:
    """Add an entry that announces the task that the run has picked."""
    pick = run_info.task.next_step or "What the operator asked for"
    return _with_section(
        text,
        f"## {datetime.fromtimestamp(run_info.started):%H:%M} — {escape_line(pick, 70)}\n"
        f"<!-- loop-tui run {run_info.run} at {format_iso(run_info.started)} -->\n\n"
        f"**Task picked:** {escape_line(pick, 600)}\n\n"
        f"Autonomy level: {_format_autonomy(run_info.settings.autonomy)}\n\n",
    )


def with_verdict(text: str, run_info: RunInfo) -> str:
    """Complete the run's entry with the verdict and with the parts that the agent left out, each in its place."""
    text = _with_questions_last(text)
    sections = _run_entries(text, run_info.run)
    if not sections:
        text = with_pick(text, run_info)
        sections = _run_entries(text, run_info.run)
    existing_labels = {label for section in sections for label in section.parts}
    listed_shas = [sha for section in sections for sha in section.commits]
    commits = [commit for commit in run_info.commits if not commit.sha.startswith(tuple(listed_shas))]
    reason = f" ({escape_line(run_info.reason)})" if run_info.reason and run_info.verdict != "accepted" else ""
    parts = {
        "What shipped": "" if "What shipped" in existing_labels else _format_shipped(run_info),
        "Gates": "" if "Gates" in existing_labels else _format_checks(run_info),
        "Commit(s)": _bullets(map(_format_commit, commits)),
        "Verdict": f" {describe_verdict(run_info.verdict, run_info.outcome)}{reason}. {VERDICT_MARKER}",
    }
    order, last = list(LABELS), sections[-1]
    # Insert from last to first, so that the lines above keep their numbers.
    line = _append_position(text, last)
    for label, value in reversed(parts.items()):
        later = (last.parts[other].line for other in order[order.index(label) + 1 : -1] if other in last.parts)
        line = min([line, *later])
        if value:
            text = _with_paragraph(text, line, f"**{label}:**{value}\n\n")
    return text


def without_open_pick(text: str) -> str:
    """Close the last entry if its run never got a verdict.

    An entry to which nothing was added is removed. Any other is marked as never checked.
    """
    text = _with_questions_last(text)
    entry = next((each for each in reversed(_parse(text).sections) if each.run), None)
    if entry is None or any(VERDICT_MARKER in each.text for each in _run_entries(text, entry.run)):
        return text
    if re.fullmatch(r"##.*\n<!--.*\n\n\*\*Task picked:.*\n\nAutonomy level:.*", entry.text):
        lines = split_lines(text)
        return "".join([*lines[: entry.line], *lines[entry.end :]])
    verdict = f"**Verdict:** {describe_verdict(None, None)}. {VERDICT_MARKER}\n\n"
    return _with_paragraph(text, _append_position(text, _run_entries(text, entry.run)[-1]), verdict)


def last_failed_pick(session_journal: CairnJournal) -> str | None:
    """Return the task of the last entry if its work failed its checks, conflicted or was never checked."""
    failed_verdicts = tuple(describe_verdict(verdict, None) for verdict in ("failed_checks", "conflict", None))
    last = (
        entry
        for entry in session_journal.sections_of_kind("entry")[-1:]
        if entry.run and entry.text_under("Verdict").startswith(failed_verdicts)
    )
    return next((unescape(first_line(entry.text_under("Task picked"), 1200)) for entry in last), None)


def with_checkpoint(text: str, stop_info: StopInfo, candidates: Sequence[str]) -> str:
    """Add a checkpoint section. `candidates` are the tasks that could come next."""
    commits = format_count(len(stop_info.commits), "commit")
    return _with_stop_section(
        text,
        stop_info,
        f"Checkpoint — {_timestamp(stop_info.now)} — {commits} this session",
        {
            "Shipped so far": _format_shipped_commits(text, stop_info),
            "Autonomy level": f" {_format_autonomy(stop_info.settings.autonomy)}",
            "Pausing because": f" {escape_line(stop_info.reason)}",
            "Next candidates if you want to continue": _bullets(map(escape_line, candidates)) or " None.",
        },
    )


def with_handoff(text: str, stop_info: StopInfo, candidates: Sequence[str]) -> str:
    """Add a handoff section, unless the journal already ends with a handoff for the same reason."""
    last = _parse(text).sections_of_kind(*EVENT_KINDS)[-1:]
    if any(each.kind == "handoff" and each.text_under("Because") == escape_line(stop_info.reason) for each in last):
        return text
    return _with_stop_section(
        text,
        stop_info,
        f"Handoff — {_timestamp(stop_info.now)}",
        {
            "Shipped this loop": _format_shipped_commits(text, stop_info),
            "Autonomy level used": f" {_format_autonomy(stop_info.settings.autonomy)}",
            "Stopped because": f" {escape_line(stop_info.reason)}",
            "Total autonomous cycles this session": f" {stop_info.runs}",
            "Queued if you want more": _bullets(map(escape_line, candidates)) or " Nothing.",
        },
    )


def with_answer(text: str, question: str, answer: str, at: float) -> str:
    """Add a section with a question and the operator's answer."""
    return _with_section(
        text,
        f"## The operator's answer, {datetime.fromtimestamp(at):%H:%M}\n\n"
        f"**Question:** {escape_line(question, 1000)}\n\n**Answer:** {escape_line(answer, 5000)}\n\n",
    )


def with_questions(text: str, questions: Iterable[str]) -> str:
    """Add each question that is not there yet to the numbered list at the end of the journal."""
    for question in (escape_line(each, 1000) for each in questions if each.strip()):
        text = _with_questions_last(text)
        if _closing_questions(_parse(text)) is None:
            text = _with_paragraph(text, len(split_lines(text)), _QUESTIONS)
        listed = [each for section in _parse(text).sections_of_kind("questions") for each in section.questions]
        if unescape(question) not in listed:
            continues_list = re.match(r"\d+[.)] ", split_lines(text)[-1])
            text = insert_block(
                text, _NAME, None, ("" if continues_list else "\n") + f"{len(listed) + 1}. {question}\n"
            )
    return text


def _parse(text: str) -> CairnJournal:
    return journal.parse_journal(text, _NAME)


def _run_entries(text: str, run: str) -> list[JournalSection]:
    """Return the run's entry, followed by any entries that its agent started below it."""
    entries = _parse(text).sections_of_kind("entry")
    first = next((index for index, entry in enumerate(entries) if entry.run == run), len(entries))
    return entries[first:]


def _closing_questions(session_journal: CairnJournal) -> JournalSection | None:
    """Return the journal's closing list of questions, ignoring lists under a subheading."""
    return next(
        (each for each in reversed(session_journal.sections_of_kind("questions")) if not each.text.startswith("###")),
        None,
    )


def _with_questions_last(text: str) -> str:
    """Move the list of questions back to the end of the file, if an agent has appended text below it."""
    if (questions := _closing_questions(_parse(text))) is None:
        return text
    prose = MarkdownDocument(text, _NAME).prose_lines()
    strays = (number for number, line in prose if questions.line < number < questions.end and _is_label(line))
    end = next(strays, questions.end)
    lines = split_lines(text)
    if end >= len(lines):
        return text
    rest = "".join([*lines[: questions.line], *lines[end:]])
    return _with_paragraph(rest, len(lines), with_lf("".join(lines[questions.line : end])).rstrip() + "\n")


def _is_label(line: str) -> bool:
    return not line.startswith(("-", "* ", "+")) and journal.split_label(line, LABELS) is not None


def _with_section(text: str, section: str) -> str:
    """Add a section at the end of the journal, but above the list of questions."""
    text = _with_questions_last(text)
    questions = _closing_questions(_parse(text))
    return _with_paragraph(text, questions.line if questions else len(split_lines(text)), section)


def _with_paragraph(text: str, line: int, paragraph: str) -> str:
    above = split_lines(text)[:line]
    return insert_block(text, _NAME, line, ("\n" if above and above[-1].strip() else "") + paragraph)


def _append_position(text: str, section: JournalSection) -> int:
    """Return the line at which to append to a section: above its closing `---`, if it has one."""
    lines = split_lines(text)[: section.end]
    last = max((number for number, line in enumerate(lines) if line.strip()), default=0)
    return last if lines[last].strip() == "---" and not lines[last - 1].strip() else len(lines)


def _with_stop_section(text: str, stop_info: StopInfo, title: str, parts: dict[str, str]) -> str:
    """Add a checkpoint or handoff section with these parts, followed by the open questions."""
    listed = (each for section in _parse(text).sections_of_kind("questions") for each in section.questions)
    questions = dict.fromkeys(filter(None, (stop_info.question, *listed)))
    review = "".join(f"\n{number}. {_format_question(each)}" for number, each in enumerate(questions, 1))
    parts = parts | {"For your review": review or " Nothing."}
    return _with_section(
        text, f"## {title}\n\n" + "".join(f"**{label}:**{value}\n\n" for label, value in parts.items())
    )


def _format_question(question: str) -> str:
    return escape_line(question.replace("**", ""), 1000)


def _format_shipped(run_info: RunInfo) -> str:
    if run_info.verdict != "accepted":
        return " Nothing."
    files = [f"- {escape_line(file)}" for file in run_info.changed_files[:_MAX_FILES]]
    files += (
        [f"- and {len(run_info.changed_files) - _MAX_FILES} more"] if len(run_info.changed_files) > _MAX_FILES else []
    )
    summary = escape_line(run_info.final_message or "; ".join(commit.subject for commit in run_info.commits), 1000)
    return f" {summary}" + "".join(f"\n{line}" for line in files)


def _format_checks(run_info: RunInfo) -> str:
    results = (f"{escape_line(clip(check.line, 200))} — {check.state.replace('_', ' ')}" for check in run_info.checks)
    return _bullets(results) or " No check was run."


def _format_shipped_commits(text: str, stop_info: StopInfo) -> str:
    """Return bullets for the commits, marking those that the journal says did not land with their run."""
    unlanded_entries = (entry for entry in _parse(text).sections_of_kind("entry") if re.search(_NOT_LANDED, entry.text))
    unlanded = tuple(sha for entry in unlanded_entries for sha in entry.commits)
    note = " (NOT LANDED when its run ended)"
    lines = (_format_commit(commit) + (note if commit.sha.startswith(unlanded) else "") for commit in stop_info.commits)
    return _bullets(lines) or " Nothing."


def _format_commit(commit: Commit) -> str:
    return f"`{commit.sha[:7]}` — {escape_line(commit.subject)}"


def _bullets(lines: Iterable[str]) -> str:
    return "".join(f"\n- {line}" for line in lines)


def _format_autonomy(autonomy: int | None) -> str:
    return "none set" if autonomy is None else f"L{autonomy}"


def _timestamp(moment: float) -> str:
    return f"{datetime.fromtimestamp(moment).astimezone():%Y-%m-%d %H:%M %z}".replace("+0000", "UTC")
