"""Builds the columns and the cells of the inbox's table."""

from collections.abc import Sequence
from typing import NamedTuple

from rich.text import Text

from lanes.model.review import READY_FOR_REVIEW, ChangeSummary
from lanes.record.facts import Proof
from lanes.util.text import format_names
from lanes.util.times import format_duration
from lanes.views.inbox import InboxRow
from lanes.views.inbox_item import InboxItem, InboxKind
from lanes.views.inbox_landed import LandedRow
from lanes.views.work.change_text import QUESTION, TO_REVIEW, joined, short_proof_text, size_text
from lanes.views.work.landed import FLAKY
from lanes.views.work.pull_requests import IN_PULL_REQUEST
from widgets.base.canvas import dotted, line, span
from widgets.base.table import Cell, Column, widest
from widgets.pull_requests import pull_request_style

WIDE = 130  # columns, from which the size, the proof and the remark have columns of their own
STATE_WIDTH, MAX_TITLE_WIDTH, MAX_OWNER_WIDTH = 18, 50, 24

AnyRow = InboxRow | LandedRow

_KIND_MARKS: dict[InboxKind, tuple[str, str, str]] = {
    "question": ("?", QUESTION, "warn"),
    "candidate": ("!", TO_REVIEW, "warn"),
    "plan": ("!", "plan to approve", "warn"),
    "red": ("✗", "fails its checks", "bad"),
    "checkpoint": ("‖", "checkpoint", "info"),
    "no_reward": ("‖", "no progress", "warn"),
    "budget": ("‖", "budget spent", "warn"),
    "claim": ("◇", "says it is done", "info"),
    "crash": ("✗", "crashed", "bad"),
    "halt": ("!", "", "warn"),
}
_IN_PROGRESS_WORDS = {
    "answer": "answering",
    "approve_plan": "approving",
    "replan": "replanning",
    "attach": "talking",
    "accept": "accepting",
    "reject": "rejecting",
    "revise": "revising",
    "resume": "resuming",
    "cancel": "cancelling",
    "verify": "verifying",
    "reopen": "reopening",
    "retry_item": "retrying",
    "skip_item": "skipping",
}


class _Texts(NamedTuple):
    """What a row says, before it is fitted to a width."""

    title: str
    size: str
    proof: Text
    state: Text
    remark: Text
    flag: Text  # must stay in view, however narrow the screen is
    since: float | None
    is_dim: bool


def kind_mark(row: AnyRow) -> tuple[str, str, str]:
    """Return the symbol, the words and the style for the row's state."""
    if isinstance(row, LandedRow):
        if row.only and row.only.pull_request and row.is_seen:
            return "✓", f"landed as #{row.only.pull_request.number}", "muted"
        return ("✓", "landed, seen", "muted") if row.is_seen else ("✓", "landed, not seen", "good")
    item = row.item
    if item.pull_request:
        return ("✗", "CI fails", "bad") if item.needs_you else ("◷", IN_PULL_REQUEST, "info")
    if item.blocking_gates:
        return "!", "held by a gate", "warn"
    if item.is_revised:
        return "!", "revised", "warn"
    if item.kind == "claim" and item.report:
        return "✗", "not really done", "bad"
    symbol, word, style = _KIND_MARKS[item.kind]
    return symbol, word or row.worker.state, style


def reason_text(row: InboxRow) -> str:
    """Return why the row's work waits, or "" if that would only repeat its state."""
    return (
        "" if row.item.pull_request or row.item.summary in (READY_FOR_REVIEW, kind_mark(row)[1]) else row.item.summary
    )


def in_progress_text(item: InboxItem) -> str:
    """Return the word, such as "accepting", for the decision that is being carried out."""
    return _IN_PROGRESS_WORDS.get(item.pending_signal, item.pending_signal)


def inbox_columns(rows: Sequence[AnyRow], width: int) -> list[Column]:
    owner = Column("LANE", widest("LANE", [row.owner for row in rows], MAX_OWNER_WIDTH), min_table_width=100)
    state, age = Column("STATE", STATE_WIDTH), Column("FOR", 6, right=True, min_table_width=100)
    if width < WIDE:
        return [Column("WHAT"), state, owner, age]
    figures = [_figures(row) for row in rows]
    return [
        Column("WHAT", widest("WHAT", [row.title for row in rows], MAX_TITLE_WIDTH) + 2),
        Column("SIZE", widest("SIZE", [size_text(change) for change, _ in figures], 16)),
        Column("PROOF", widest("PROOF", [short_proof_text(proof) for _, proof in figures], 20)),
        state,
        Column(""),
        owner,
        age,
    ]


def inbox_cells(row: AnyRow, now: float, *, is_wide: bool, is_marked: bool) -> list[Cell]:
    texts = _landed_texts(row) if isinstance(row, LandedRow) else _waiting_texts(row)
    title = line(
        span("* " if is_marked else "", "accent.bold"), span(texts.title, "muted" if texts.is_dim else "text.bold")
    )
    age = span("" if texts.since is None else format_duration(max(0, now - texts.since)), "muted")
    size, owner = span(texts.size, "muted" if texts.is_dim else ""), span(row.owner, "muted")
    pull = row.item.pull_request if isinstance(row, InboxRow) else None
    pull_text = span(pull.text, "muted" if texts.is_dim else pull_request_style(pull)) if pull else line()
    if is_wide:
        return [title, size, texts.proof, texts.state, dotted(texts.flag, pull_text, texts.remark), owner, age]
    if pull:
        return [(title, _after_dot(dotted(pull_text, texts.flag))), texts.state, owner, age]
    if isinstance(row, InboxRow) and row.item.kind != "candidate":
        return [(dotted(title, texts.remark), _after_dot(texts.flag)), texts.state, owner, age]
    return [(title, _after_dot(dotted(size, texts.proof, texts.flag))), texts.state, owner, age]


def _waiting_texts(row: InboxRow) -> _Texts:
    item, worker, (symbol, word, style) = row.item, row.worker, kind_mark(row)
    remark = item.summary
    if item.kind == "candidate":
        built_on = f"built on {format_names(worker.built_on)}" if worker.built_on else ""
        risks = "changes existing tests" if item.change and item.change.changes_tests else ""
        flaky = FLAKY if item.evidence and item.evidence.flaky_checks else ""
        remark = joined(built_on, reason_text(row), risks, flaky)
    state = span(f"◐ {in_progress_text(item)}", "accent") if item.pending_signal else span(f"{symbol} {word}", style)
    flag = dotted(
        span("cut off" if worker.cut_off else "", "warn"),
        span("refused" if item.refusal else "", "bad"),
        _draft_flag(item.has_draft and not item.pending_signal),
    )
    change, proof = _figures(row)
    is_dim = bool(item.pending_signal or worker.cut_off)
    remark_text = span(remark, "muted" if is_dim or (item.kind == "candidate" and not item.blocking_gates) else "")
    state = span(state.plain, "faint") if worker.cut_off else state
    return _Texts(
        row.title, size_text(change), _proof_text(proof, is_dim), state, remark_text, flag, item.since, is_dim
    )


def _landed_texts(row: LandedRow) -> _Texts:
    (change, proof), (symbol, word, style), only = _figures(row), kind_mark(row), row.only
    return _Texts(
        row.title,
        size_text(change),
        _proof_text(proof, row.is_seen),
        span(f"{symbol} {word}", style),
        span(joined(*only.risks) if only else "", "muted" if row.is_seen else "warn"),
        _draft_flag(bool(only and only.has_draft)),
        only.landed_at if only else None,
        row.is_seen,
    )


def _figures(row: AnyRow) -> tuple[ChangeSummary | None, Proof | None]:
    if isinstance(row, InboxRow):
        evidence = row.item.evidence if row.item.kind == "candidate" else None
        return row.item.change, evidence.proof if evidence else None
    if row.only:
        return row.only.change, row.only.proof
    return None, None  # the sum of their sizes is not that of their net diff


def _proof_text(proof: Proof | None, is_dim: bool) -> Text:
    return span(short_proof_text(proof), "muted" if is_dim else "good" if proof and proof.holds else "warn")


def _draft_flag(has_draft: bool) -> Text:
    return span("comments not sent" if has_draft else "", "warn")


def _after_dot(text: Text) -> Text:
    return line(span(" · ", "faint"), text) if text else text
