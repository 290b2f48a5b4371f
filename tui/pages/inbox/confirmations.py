"""The dialogs that confirm a decision in the inbox. Each lies at the top, and leaves the diff readable."""

from collections.abc import Sequence
from typing import TypeVar

from lanes.record.facts import Signal
from lanes.util.text import format_count, format_names
from lanes.views import wording
from lanes.views.inbox import InboxRow
from lanes.views.inbox_landed import LandedRow
from lanes.views.work.change_text import figures_text, joined
from tui.dialogs.base import ChoiceDialog, Dialog, DialogOption, FormDialog, FormField
from tui.dialogs.forms import reason_form
from tui.handlers.base import NO, accept_choice
from tui.keymap import key_hint
from widgets.base.document import Paragraph, labelled
from widgets.inbox.intro import earlier_runs_text, runs_text
from widgets.pull_requests import accept_effect, closing_rows, merge_rows

DialogT = TypeVar("DialogT", bound=Dialog[str] | Dialog[Signal])


def accept_dialog(rows: Sequence[InboxRow], with_drafts: Sequence[InboxRow]) -> ChoiceDialog:
    """Build the question whether to accept these changes, of which some have comments that were not sent."""
    first, is_one = rows[0], len(rows) == 1
    items = {row.worker.item for row in rows}
    text = [Paragraph(_work_line(row), "text.bold" if is_one else "", mark="" if is_one else "✓") for row in rows]
    if gates := list(dict.fromkeys(gate for row in rows for gate in row.item.blocking_gates)):
        text.append(Paragraph(f"This overrules the {'gates' if gates[1:] else 'gate'} {', '.join(gates)}.", "warn"))
    if below := list(dict.fromkeys(each for row in rows for each in row.worker.built_on if each not in items)):
        text.append(Paragraph(f"Built on {format_names(below, 6)}, {wording.comes_first_text(first.worker)}.", "warn"))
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
    text += accept_effects(rows)
    merges = [row.item.pull_request is not None for row in rows]
    verb = "Merge" if all(merges) else "Accept"
    title = f"{verb} {_work_name(first) if is_one else format_count(len(rows), 'change')}?"
    return _at_top(accept_choice(title, text, verb, is_final=any(merges)))


def accept_effects(rows: Sequence[InboxRow]) -> list[Paragraph]:
    """Say what accepting these changes does: it lands them, pushes them, or merges their pull requests."""
    if len(rows) == 1 and not rows[0].item.pull_request:
        effect = f"It {accept_effect(rows[0].worker)} if the checks still pass. {earlier_runs_text(rows[0])}"
        return [Paragraph(effect.strip())]
    if not any(row.worker.opens_pull_requests for row in rows):
        return [Paragraph("Each lands if the checks still pass, after those that it depends on.")]
    pulls = [row.item.pull_request for row in rows if row.item.pull_request]
    effects: dict[str, list[str]] = {}
    for row in (each for each in rows if not each.item.pull_request):
        effects.setdefault(accept_effect(row.worker), []).append(row.owner)
    return [
        *(Paragraph(text) for row in rows if row.item.pull_request and (text := earlier_runs_text(row))),
        *(merge_rows(*pulls) if pulls else ()),
        *(
            Paragraph(f"The work of {format_names(names, 6)} {text} if the checks still pass.")
            for text, names in effects.items()
        ),
    ]


def reject_form(row: InboxRow) -> FormDialog[Signal]:
    text = [Paragraph(_work_line(row), "text.bold"), *reject_effects(row)]
    if not row.worker.workspace_kind.commits_to_base:
        text.append(Paragraph(f"To keep it and have it changed, close this and press {key_hint('revise')}.", "muted"))
    reason = FormField(placeholder="Why? The next run reads this")
    return _at_top(reason_form("reject", f"Reject {_work_name(row)}?", text, reason, "reject"))


def reject_effects(row: InboxRow) -> list[Paragraph]:
    """Say what becomes of the rejected work, of its pull request, and of the work that is built on it."""
    worker, later = row.worker, row.stacked_candidates[1]
    consequence = worker.workspace_kind.on_reject.format(branch=worker.branch)
    text = [
        *labelled("If rejected", [wording.sent_back_text(worker)], "warn"),
        Paragraph(f"It is saved under refs/loop/saved/, and {consequence}."),
        *(closing_rows(worker) if row.first_run == worker.candidates[0].run else ()),
    ]
    if later:
        text.append(Paragraph(f"The work of {runs_text(later)} is built on it, and goes too.", "warn"))
    return text


def seen_together_dialog(row: LandedRow) -> ChoiceDialog:
    title = f"Mark {format_count(len(row.changes), 'change')} as {'not seen' if row.is_seen else 'seen'}?"
    text = [Paragraph(each.title, mark="·") for each in row.changes]
    return _at_top(ChoiceDialog(title, text, [DialogOption("y", "Mark"), NO]))


def _work_name(row: InboxRow) -> str:
    if row.item.pull_request:
        return f"pull request #{row.item.pull_request.number} of {row.worker.label}"
    return row.worker.label if row.worker.is_item else f"run {row.item.number} of {row.worker.name}"


def _work_line(row: InboxRow) -> str:
    return joined(row.title, figures_text(row.item.change, row.item.evidence.proof if row.item.evidence else None))


def _at_top(dialog: DialogT) -> DialogT:
    dialog.styles.align_vertical, dialog.styles.background = "top", "transparent"
    return dialog
