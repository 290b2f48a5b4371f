"""Edits loop-tui's own cairn journal. Each edit takes the text with its original line endings and returns new text."""

import re
from collections.abc import Iterable, Sequence
from datetime import datetime

from lanes.files import with_lf
from lanes.layouts.cairn import journal
from lanes.layouts.cairn.journal import EVENTS, JUDGED, LABELS, Journal, Section
from lanes.layouts.desk import Recap, Turn
from lanes.layouts.inert import inert, unescaped
from lanes.layouts.plans.lines import document_of, split
from lanes.layouts.splice import spliced
from lanes.layouts.verdict_words import LANDED, verdict_words
from lanes.model import Commit
from lanes.text import clip, counted, first_line
from lanes.times import stamp

TOPIC = "loop-tui"

_NAME = f"today's {TOPIC} journal"  # the file's name in error messages
_QUESTIONS = "## Things I'd like your review on\n"
_NOT_LANDED = rf"\*\*Verdict:\*\* (?!{LANDED}).*{JUDGED}"
_MOST_FILES = 12


def name_on(moment: float) -> str:
    """Return the journal's file name for the local day of `moment`."""
    return f"{datetime.fromtimestamp(moment):%Y-%m-%d}-{TOPIC}.md"


def begun(moment: float) -> str:
    """Return the text of an empty journal for the local day of `moment`."""
    return f"# {datetime.fromtimestamp(moment):%Y-%m-%d} — {TOPIC}\n\n{_QUESTIONS}"


def with_pick(text: str, turn: Turn) -> str:
    """Add an entry that announces the task that the run has picked."""
    pick = turn.task.next_step or "What the operator asked for"
    return _with_section(
        text,
        f"## {datetime.fromtimestamp(turn.started):%H:%M} — {inert(pick, 70)}\n"
        f"<!-- loop-tui run {turn.run} at {stamp(turn.started)} -->\n\n"
        f"**Task picked:** {inert(pick, 600)}\n\n"
        f"Autonomy level: {_level(turn.policy.autonomy)}\n\n",
    )


def with_verdict(text: str, turn: Turn) -> str:
    """Complete the run's entry with the verdict and with the parts that the agent left out, each in its place."""
    text = _questions_last(text)
    sections = _sections_of(text, turn.run)
    if not sections:
        text = with_pick(text, turn)
        sections = _sections_of(text, turn.run)
    theirs = {label for section in sections for label in section.parts}
    named = [sha for section in sections for sha in section.commits]
    commits = [commit for commit in turn.commits if not commit.sha.startswith(tuple(named))]
    reason = f" ({inert(turn.reason)})" if turn.reason and turn.verdict != "accepted" else ""
    parts = {
        "What shipped": "" if "What shipped" in theirs else _shipped(turn),
        "Gates": "" if "Gates" in theirs else _gates(turn),
        "Commit(s)": _bullets(map(_commit, commits)),
        "Verdict": f" {verdict_words(turn.verdict, turn.outcome)}{reason}. {JUDGED}",
    }
    order, last = list(LABELS), sections[-1]
    # Insert from last to first, so that the lines above keep their numbers.
    line = _end_of(text, last)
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
    text = _questions_last(text)
    entry = next((each for each in reversed(_read(text).sections) if each.run), None)
    if entry is None or any(JUDGED in each.text for each in _sections_of(text, entry.run)):
        return text
    if re.fullmatch(r"##.*\n<!--.*\n\n\*\*Task picked:.*\n\nAutonomy level:.*", entry.text):
        lines = split(text)
        return "".join([*lines[: entry.line], *lines[entry.end :]])
    verdict = f"**Verdict:** {verdict_words(None, None)}. {JUDGED}\n\n"
    return _with_paragraph(text, _end_of(text, _sections_of(text, entry.run)[-1]), verdict)


def pick_left_red(diary: Journal) -> str:
    """Return the task of the last entry if its work failed its checks, conflicted or was never checked.

    Otherwise return an empty string.
    """
    red = tuple(verdict_words(verdict, None) for verdict in ("failed_checks", "conflict", None))
    last = (entry for entry in diary.of("entry")[-1:] if entry.run and entry.said("Verdict").startswith(red))
    return next((unescaped(first_line(entry.said("Task picked"), 1200)) for entry in last), "")


def with_checkpoint(text: str, recap: Recap, candidates: Sequence[str]) -> str:
    """Add a checkpoint section. `candidates` are the tasks that could come next."""
    commits = counted(len(recap.commits), "commit")
    return _with_recap(
        text,
        recap,
        f"Checkpoint — {_timestamp(recap.now)} — {commits} this session",
        {
            "Shipped so far": _shipped_commits(text, recap),
            "Autonomy level": f" {_level(recap.policy.autonomy)}",
            "Pausing because": f" {inert(recap.reason)}",
            "Next candidates if you want to continue": _bullets(map(inert, candidates)) or " None.",
        },
    )


def with_handoff(text: str, recap: Recap, candidates: Sequence[str]) -> str:
    """Add a handoff section, unless the journal already ends with a handoff for the same reason."""
    last = _read(text).of(*EVENTS)[-1:]
    if any(each.kind == "handoff" and each.said("Because") == inert(recap.reason) for each in last):
        return text
    return _with_recap(
        text,
        recap,
        f"Handoff — {_timestamp(recap.now)}",
        {
            "Shipped this loop": _shipped_commits(text, recap),
            "Autonomy level used": f" {_level(recap.policy.autonomy)}",
            "Stopped because": f" {inert(recap.reason)}",
            "Total autonomous cycles this session": f" {recap.runs}",
            "Queued if you want more": _bullets(map(inert, candidates)) or " Nothing.",
        },
    )


def with_answer(text: str, question: str, answer: str, at: float) -> str:
    """Add a section with a question and the operator's answer."""
    return _with_section(
        text,
        f"## The operator's answer, {datetime.fromtimestamp(at):%H:%M}\n\n"
        f"**Question:** {inert(question, 1000)}\n\n**Answer:** {inert(answer, 5000)}\n\n",
    )


def with_questions(text: str, questions: Iterable[str]) -> str:
    """Add each question that is not there yet to the numbered list at the end of the journal."""
    for question in (inert(each, 1000) for each in questions if each.strip()):
        text = _questions_last(text)
        if _closing(_read(text)) is None:
            text = _with_paragraph(text, len(split(text)), _QUESTIONS)
        listed = [each for section in _read(text).of("questions") for each in section.questions]
        if unescaped(question) not in listed:
            goes_on = re.match(r"\d+[.)] ", split(text)[-1])
            text = spliced(text, _NAME, None, ("" if goes_on else "\n") + f"{len(listed) + 1}. {question}\n")
    return text


def _read(text: str) -> Journal:
    return journal.parse(with_lf(text), _NAME)


def _sections_of(text: str, run: str) -> list[Section]:
    """Return the run's entry, followed by any entries that its agent started below it."""
    entries = _read(text).of("entry")
    first = next((index for index, entry in enumerate(entries) if entry.run == run), len(entries))
    return entries[first:]


def _closing(read: Journal) -> Section | None:
    """Return the journal's closing list of questions, ignoring lists under a subheading."""
    return next((each for each in reversed(read.of("questions")) if not each.text.startswith("###")), None)


def _questions_last(text: str) -> str:
    """Move the list of questions back to the end of the file, if an agent has appended text below it."""
    if (questions := _closing(_read(text))) is None:
        return text
    prose = document_of(text, _NAME).prose()
    strays = (number for number, line in prose if questions.line < number < questions.end and _is_label(line))
    end = next(strays, questions.end)
    lines = split(text)
    if end >= len(lines):
        return text
    rest = "".join([*lines[: questions.line], *lines[end:]])
    return _with_paragraph(rest, len(lines), with_lf("".join(lines[questions.line : end])).rstrip() + "\n")


def _is_label(line: str) -> bool:
    return not line.startswith(("-", "* ", "+")) and journal.label_of(line, LABELS) is not None


def _with_section(text: str, section: str) -> str:
    """Add a section at the end of the journal, but above the list of questions."""
    text = _questions_last(text)
    questions = _closing(_read(text))
    return _with_paragraph(text, questions.line if questions else len(split(text)), section)


def _with_paragraph(text: str, line: int, paragraph: str) -> str:
    above = split(text)[:line]
    return spliced(text, _NAME, line, ("\n" if above and above[-1].strip() else "") + paragraph)


def _end_of(text: str, section: Section) -> int:
    """Return the line at which to append to a section: above its closing `---`, if it has one."""
    lines = split(text)[: section.end]
    last = max((number for number, line in enumerate(lines) if line.strip()), default=0)
    return last if lines[last].strip() == "---" and not lines[last - 1].strip() else len(lines)


def _with_recap(text: str, recap: Recap, title: str, parts: dict[str, str]) -> str:
    """Add a checkpoint or handoff section with these parts, followed by the open questions."""
    listed = (each for section in _read(text).of("questions") for each in section.questions)
    questions = dict.fromkeys(filter(None, (recap.question, *listed)))
    review = "".join(f"\n{number}. {_formatted(each)}" for number, each in enumerate(questions, 1))
    parts = parts | {"For your review": review or " Nothing."}
    return _with_section(
        text, f"## {title}\n\n" + "".join(f"**{label}:**{value}\n\n" for label, value in parts.items())
    )


def _formatted(question: str) -> str:
    return inert(question.replace("**", ""), 1000)


def _shipped(turn: Turn) -> str:
    if turn.verdict != "accepted":
        return " Nothing."
    files = [f"- {inert(file)}" for file in turn.files[:_MOST_FILES]]
    files += [f"- and {len(turn.files) - _MOST_FILES} more"] if len(turn.files) > _MOST_FILES else []
    words = inert(turn.words or "; ".join(commit.subject for commit in turn.commits), 1000)
    return f" {words}" + "".join(f"\n{line}" for line in files)


def _gates(turn: Turn) -> str:
    results = (f"{inert(clip(check.line, 200))} — {check.state.replace('_', ' ')}" for check in turn.checks)
    return _bullets(results) or " No check was run."


def _shipped_commits(text: str, recap: Recap) -> str:
    """Return bullets for the commits, marking those that the journal says did not land with their run."""
    doubtful = (entry for entry in _read(text).of("entry") if re.search(_NOT_LANDED, entry.text))
    unlanded = tuple(sha for entry in doubtful for sha in entry.commits)
    note = " (NOT LANDED when its run ended)"
    lines = (_commit(commit) + (note if commit.sha.startswith(unlanded) else "") for commit in recap.commits)
    return _bullets(lines) or " Nothing."


def _commit(commit: Commit) -> str:
    return f"`{commit.sha[:7]}` — {inert(commit.subject)}"


def _bullets(lines: Iterable[str]) -> str:
    return "".join(f"\n- {line}" for line in lines)


def _level(autonomy: int | None) -> str:
    return "none set" if autonomy is None else f"L{autonomy}"


def _timestamp(moment: float) -> str:
    return f"{datetime.fromtimestamp(moment).astimezone():%Y-%m-%d %H:%M %z}".replace("+0000", "UTC")
