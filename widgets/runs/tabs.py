"""Builds the heading and the Prompt, Checks, Evidence and Cost tabs of an opened run."""

from lanes.model.spending.budget import amounts_text
from lanes.util.text import abbreviate_count, format_usd
from lanes.util.times import format_exact_duration
from lanes.views.work.change_text import joined
from lanes.views.work.runs import RunDetail
from lanes.views.work.timeline import RunRow
from widgets.base.document import Paragraph, labelled
from widgets.lanes.checks_tab import run_checks_tab
from widgets.runs.rows import RunAppearance

_COST_BASIS_LABELS = {
    "reported": "as the agent reported",
    "estimated": "estimated from its tokens",
    "lease": "its whole spending limit, since the agent reported no cost",
}
_PROGRESS_WORDS = {"primary": "yes", "secondary": "yes", "weak": "a little", None: "known once you decide"}


def run_heading(row: RunRow, appearance: RunAppearance, detail: RunDetail | None) -> list[Paragraph]:
    """Return the run's work and its result, and warn if its files were trimmed or an external runner made it."""
    has_word = row.change or row.reason.startswith(appearance.word)
    result_text = row.result_text if has_word else ": ".join(filter(None, (appearance.word, row.reason)))
    result_text = joined(row.title, row.size, row.short_proof, result_text)
    result = Paragraph(result_text, "", None, appearance.symbol.value, appearance.style)
    caveat = detail and (
        detail.trim_note or (detail.source and f"Another runner made it. What is shown comes from {detail.source}.")
    )
    notes = {row.pull_request and row.pull_request.url: "muted", caveat: "warn"}
    return [result, *(Paragraph(text, style, None, " ") for text, style in notes.items() if text)]


def run_tab(tab: str, detail: RunDetail, *, shows_reward: bool) -> list[Paragraph]:
    """Return the named tab's paragraphs, or a note that says why it is empty."""
    builders = {"prompt": _prompt_tab, "checks": _checks_tab, "cost": _cost_tab}
    if paragraphs := _evidence_tab(detail, shows_reward) if tab == "evidence" else builders[tab](detail):
        return paragraphs
    if detail.source:
        return [Paragraph(f"An unverified run has no {tab} on record. See its activity and its diff.", "muted")]
    if tab == "prompt":
        return [Paragraph("Its prompt is not kept. Its checks, evidence and cost are.", "muted")]
    return [Paragraph("No check was run on it." if detail.run.ended else "This comes once it has ended.", "muted")]


def _prompt_tab(detail: RunDetail) -> list[Paragraph]:
    return [Paragraph(text, "text.bold" if text.startswith("#") else "") for text in detail.prompt.splitlines()]


def _checks_tab(detail: RunDetail) -> list[Paragraph]:
    return run_checks_tab(detail.run.evidence) if detail.run.evidence else []


def _evidence_tab(detail: RunDetail, shows_reward: bool) -> list[Paragraph]:
    run, rewarded = detail.run, detail.run.rewarded
    paragraphs = [
        *labelled("Run", [joined(run.id, run.agent, run.persona, run.host)]),
        *labelled("Ended", [": ".join(filter(None, (run.outcome, run.detail)))]),
        *labelled("Asked", [run.question]),
        *labelled("Summary", [run.summary]),
    ]
    if rewarded:
        evidence = rewarded.evidence
        withdrawn = rewarded.withdrawn and rewarded.withdrawn.reward
        if shows_reward:
            reward = (rewarded.reward or "none until you decide") + (
                f"; {withdrawn} until it was undone" if withdrawn else ""
            )
        else:
            reward = "undone" if withdrawn else _PROGRESS_WORDS.get(rewarded.reward, "no")
        reward += "" if rewarded.counts else " (not counted)"
        events = ", ".join(event.replace("_", " ") for event in evidence.events)
        paragraphs += [
            *labelled("Reward" if shows_reward else "Progress", [": ".join(filter(None, (reward, events)))]),
            *labelled("Contract", [evidence.contract]),
            *labelled("Checks", [": ".join([evidence.validation.replace("_", " "), *evidence.commands[:1]])]),
            *labelled("", evidence.commands[1:]),
            *labelled("Metrics", [f"{name}: {old:g} to {new:g}" for name, (old, new) in evidence.metrics.items()]),
            *labelled("Surfaces", [f"{each.surface}: {each.after_ref}" for each in evidence.deltas]),
            *labelled("Files", [", ".join(evidence.files)]),
        ]
    return [
        *paragraphs,
        *labelled("Commits", detail.commits),
        *labelled("Lessons", [", ".join(run.lessons_fired.lessons if run.lessons_fired else ())]),
        *labelled("Denied", run.denials, "warn"),
    ]


def _cost_tab(detail: RunDetail) -> list[Paragraph]:
    run, tokens = detail.run, detail.run.tokens
    basis = _COST_BASIS_LABELS["estimated" if run.usd_estimated and run.basis == "reported" else run.basis]
    price = f"{format_usd(run.usd)}, {basis}" + ("; API-equivalent, on a subscription" if run.subscription else "")
    unknown = "not known" if run.ended or detail.source else "known once it has ended"
    kinds = (
        {"in": tokens.input, "out": tokens.output, "cache read": tokens.cache_read, "cache write": tokens.cache_write}
        if tokens
        else {}
    )
    return [
        *labelled("Cost", [unknown if run.usd is None else price]),
        *labelled(
            "Tokens", [" · ".join(f"{abbreviate_count(number)} {kind}" for kind, number in kinds.items() if number)]
        ),
        *labelled("Took", [format_exact_duration(run.ended - run.started) if run.ended else ""]),
        *labelled("Limit", [amounts_text(run.lease.amounts) if run.lease else ""]),
        *labelled("Charged", [amounts_text(run.charged or {})]),
        *labelled("Nested", [amounts_text(run.nested_charges)]),
        *labelled("In all", [amounts_text(run.rewarded.cost) if run.rewarded else ""]),
    ]
