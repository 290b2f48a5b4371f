"""The dialogs that confirm a decision in the inbox. Each lies at the top, and leaves the diff readable."""

from collections.abc import Sequence
from typing import TypeVar

from lanes.record.facts import Signal
from lanes.util.text import format_count, format_names
from lanes.views import wording
from lanes.views.change_text import figures_text, joined
from lanes.views.inbox import InboxRow
from lanes.views.inbox_landed import LandedRow
from tui.dialogs.base import ChoiceDialog, Dialog, DialogOption, FormDialog, FormField
from tui.dialogs.forms import reason_form
from tui.handlers.base import NO
from tui.keymap import key_hint
from widgets.base.document import Paragraph, labelled
from widgets.inbox.intro import earlier_runs_text, runs_text

DialogT = TypeVar("DialogT", bound=Dialog[str] | Dialog[Signal])


def accept_dialog(rows: Sequence[InboxRow], with_drafts: Sequence[InboxRow]) -> ChoiceDialog:
    """Build the question whether to accept these changes, of which some have comments that were not sent."""
    first, is_one = rows[0], len(rows) == 1
    items = {row.worker.item for row in rows}
    text = [Paragraph(_work_line(row), "text.bold" if is_one else "", mark="" if is_one else "✓") for row in rows]
    if gates := list(dict.fromkeys(gate for row in rows for gate in row.item.blocking_gates)):
        text.append(Paragraph(f"This overrules the {'gates' if gates[1:] else 'gate'} {', '.join(gates)}.", "warn"))
    if below := list(dict.fromkeys(each for row in rows for each in row.worker.built_on if each not in items)):
        text.append(Paragraph(f"Built on {format_names(below, 6)}, which must be accepted first.", "warn"))
    unmarked = {
        each.run: each
        for row in rows
        for each in row.stacked_candidates[0]
        if all(each.run != other.item.run for other in rows)
    }
    if unmarked and not is_one:
        runs = runs_text(list(unmarked.values()))
        text.append(Paragraph(f"The work of {runs} is not marked, but is part of these and lands too.", "warn"))
    if with_drafts:
        names = "" if is_one else f" on {format_names([row.title for row in with_drafts], 2)}"
        text.append(Paragraph(f"Your comments{names} are not sent. They are kept, to send once it has landed.", "warn"))
    if is_one:
        result = f"It {first.worker.workspace_kind.on_accept} if the checks still pass. {earlier_runs_text(first)}"
    else:
        result = "Each lands if the checks still pass, after those that it depends on."
    title = f"Accept {_work_name(first) if is_one else format_count(len(rows), 'change')}?"
    return _at_top(ChoiceDialog(title, [*text, Paragraph(result.strip())], [DialogOption("y", "Accept"), NO]))


def reject_form(row: InboxRow) -> FormDialog[Signal]:
    worker, later = row.worker, row.stacked_candidates[1]
    consequence = worker.workspace_kind.on_reject.format(branch=worker.branch)
    text = [
        Paragraph(_work_line(row), "text.bold"),
        *labelled("Sends back", [wording.sent_back_text(worker)], "warn"),
        Paragraph(f"It is saved under refs/loop/saved/, and {consequence}."),
    ]
    if later:
        text.append(Paragraph(f"The work of {runs_text(later)} is built on it, and goes too.", "warn"))
    if not worker.workspace_kind.commits_to_base:
        text.append(Paragraph(f"To keep it and have it changed, close this and press {key_hint('revise')}.", "muted"))
    reason = FormField(placeholder="Why? The next run reads this")
    return _at_top(reason_form("reject", f"Reject {_work_name(row)}?", text, reason, "reject"))


def seen_together_dialog(row: LandedRow) -> ChoiceDialog:
    title = f"Mark {format_count(len(row.changes), 'change')} as {'not seen' if row.is_seen else 'seen'}?"
    text = [Paragraph(each.title, mark="·") for each in row.changes]
    return _at_top(ChoiceDialog(title, text, [DialogOption("y", "Mark"), NO]))


def _work_name(row: InboxRow) -> str:
    return row.worker.label if row.worker.is_item else f"run {row.item.number} of {row.worker.name}"


def _work_line(row: InboxRow) -> str:
    return joined(row.title, figures_text(row.item.change, row.item.evidence.proof if row.item.evidence else None))


def _at_top(dialog: DialogT) -> DialogT:
    dialog.styles.align_vertical, dialog.styles.background = "top", "transparent"
    return dialog
