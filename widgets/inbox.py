"""Builds an inbox entry's table row, and the details that the operator needs to decide on it."""

from collections.abc import Mapping, Sequence

from msgspec import structs
from rich.cells import cell_len

from lanes import wording
from lanes.changes import Changes
from lanes.inbox import Entry
from lanes.matters import Kind, Matter
from lanes.text import counted, first_line, listed, money
from lanes.times import clock_time
from lanes.times import span as time_span
from lanes.views import LaneView
from widgets.canvas import span
from widgets.document import Paragraph, labelled
from widgets.evidence import checks_tab
from widgets.table import Cell, Column

MOST_COMMITS = 20

_KINDS: dict[Kind, tuple[str, str, str]] = {
    "question": ("?", "question", "warn"),
    "candidate": ("◆", "candidate", "info"),
    "checkpoint": ("‖", "checkpoint", "info"),
    "no_reward": ("‖", "no reward", "warn"),
    "budget": ("‖", "budget", "warn"),
    "claim": ("?", "claim", "info"),
    "crash": ("✗", "crash", "bad"),
    "halt": ("!", "", "warn"),
}
_UNDERWAY = {
    "answer": "answering",
    "accept": "accepting",
    "reject": "rejecting",
    "resume": "resuming",
    "cancel": "cancelling",
    "verify": "verifying",
    "reopen": "reopening",
}
_REPORT_LABELS = {"Spent since the last reward": "Spent", "Likely causes": "Causes", "Strategy already used": "Tried"}


def kind_of(entry: Entry) -> tuple[str, str, str]:
    """Return the symbol, word and style for the entry's kind."""
    matter = entry.matter
    if matter.gates:
        return "!", "gate", "warn"
    if matter.kind == "claim" and matter.report:
        return "✗", "false claim", "bad"
    sign, word, style = _KINDS[matter.kind]
    return sign, word or entry.worker.state, style


def underway_text(matter: Matter) -> str:
    """Return the word, such as "accepting", for the decision that is being carried out."""
    return _UNDERWAY.get(matter.underway, matter.underway)


def entry_columns(entries: Sequence[Entry]) -> list[Column]:
    widest = max((cell_len(entry.owner) for entry in entries), default=0)
    return [Column("LANE", min(24, max(4, widest))), Column("NEEDS", 13), Column("FOR", 6, right=True), Column("WHAT")]


def entry_cells(entry: Entry, now: float) -> list[Cell]:
    matter, (sign, word, style) = entry.matter, kind_of(entry)
    what = f"run {matter.number} · {matter.summary}" if matter.number else matter.summary
    if entry.worker.cut_off:
        texts = entry.owner, f"{sign} {word}", "" if matter.since is None else time_span(now - matter.since)
        return [*(span(text, "faint") for text in texts), (span(what, "faint"), span(" · cut off", "warn"))]
    return [
        span(entry.owner, "muted" if matter.underway else "text.bold"),
        span(f"◐ {underway_text(matter)}", "accent") if matter.underway else span(f"{sign} {word}", style),
        span("" if matter.since is None else time_span(max(0, now - matter.since)), "muted"),
        (span(what, "muted" if matter.underway else ""), span(" · refused" if matter.refused else "", "bad")),
    ]


def progress(entry: Entry) -> list[Paragraph]:
    """Return a paragraph saying that a decision on the entry is under way or was refused, if either is so."""
    matter = entry.matter
    if matter.underway:
        when = "once the run in flight has ended" if entry.worker.active else "now"
        return labelled("Decided", [f"{underway_text(matter).capitalize()} {when}; nothing more is needed."], "accent")
    return labelled("Refused", [matter.refused], "bad")


def brief(entry: Entry) -> list[Paragraph]:
    """Return the short summary that is shown above a candidate's diff."""
    matter = entry.matter
    results = matter.examined.checks if matter.examined else ()
    odd = [f"{each.line}: {each.state.replace('_', ' ')}" for each in results if each.state != "passed"]
    passed = len(results) - len(odd)
    checks = " · ".join([*odd, f"{passed} passed"] if passed else odd) or "none ran"
    findings = [text for text in (matter.examined.review if matter.examined else ()) if text != "PASS"]
    more = f" (and {len(findings) - 1} more)" if len(findings) > 1 else ""
    return [
        *progress(entry),
        _why_held(matter),
        *labelled("Checks", [checks], "good" if passed and not odd else "warn"),
        *labelled("Reviewer", [first_line(text, 200) + more for text in findings[:1]]),
        *labelled("With", [earlier_text(entry)], "muted"),
    ]


def earlier_text(entry: Entry) -> str:
    """Return a sentence naming the earlier runs that are accepted with this candidate, or "" if there are none."""
    earlier = entry.stack[0]
    return f"The work of {runs_text(earlier)} is part of it, and is accepted with it." if earlier else ""


def runs_text(matters: Sequence[Matter]) -> str:
    """Return the items' run numbers as a phrase that starts with "run" or "runs"."""
    return f"run{'s' if len(matters) > 1 else ''} {listed([str(each.number) for each in matters], 6)}"


def evidence(entry: Entry, changes: Changes, keys: Mapping[str, str], now: float, *, root: str) -> list[Paragraph]:
    """Return the entry's details and choices. `keys` has the key for each decision that applies to it."""
    matter, lane = entry.matter, entry.worker
    goal = labelled("Goal", [lane.task.goal if lane.task and not entry.is_shared else ""], "muted")
    match matter.kind:
        case "question":
            facts = _question(entry)
        case "candidate":
            facts = [
                _why_held(matter),
                *labelled("With", [earlier_text(entry)]),
                *labelled("Commits", changes.commits),
                *checks_tab(structs.replace(lane, examined=matter.examined)),
            ]
        case "checkpoint":
            commits = [f"{each.sha[:7]}  {clock_time(each.at, now)}  {each.subject}" for each in lane.commits]
            facts = [
                _headline("Paused", matter),
                *labelled("Commits", commits[:MOST_COMMITS]),
                *labelled("Handoff", [lane.task.handoff if lane.task else ""]),
                *labelled("Next step", [lane.task.next_step if lane.task else ""]),
            ]
        case "no_reward":
            facts = [_headline("Paused", matter), *_pause_report(matter.report)]
        case "budget":
            facts = [_headline("Stopped", matter), *_spending(entry, now)]
        case "claim":
            facts = [
                _headline("Disproved" if matter.report else "Untested", matter),
                *labelled("Plan", [wording.items(lane) and f"{wording.items(lane)} items ticked"]),
                *checks_tab(structs.replace(lane, examined=matter.examined)),
            ]
        case "crash" | "halt":
            facts = [_headline(lane.state.capitalize(), matter), *_left_behind(lane, now, root)]
    choices = [] if matter.underway else _choices(entry, keys)
    # The decision comes before the long evidence, so that a small screen shows it.
    lead = 2 if matter.kind == "question" and lane.guess else 1
    return [*progress(entry), *facts[:lead], *choices, Paragraph(), *facts[lead:], *goal]


def _headline(label: str, matter: Matter) -> Paragraph:
    style = "bad" if matter.kind == "crash" or (matter.kind == "claim" and matter.report) else "warn"
    return Paragraph(matter.summary, "text.bold", label, label_style=style)


def _why_held(matter: Matter) -> Paragraph:
    gates = f"{', '.join(matter.gates)}: " if matter.gates else ""
    return Paragraph(gates + matter.summary, "text.bold", "Gate" if gates else "Held", label_style="warn")


def _question(entry: Entry) -> list[Paragraph]:
    lane = entry.worker
    told = [text.strip() for text in f"{lane.question}\n{lane.guess}".split("\n") if text.strip()]
    rest = [
        text for text in entry.matter.report.split("\n") if text.strip() and not text.rstrip().endswith(tuple(told))
    ]
    context: list[Paragraph] = []
    for text, following in zip(rest, [*rest[1:], "#"], strict=False):
        if not text.startswith("#"):
            context.append(Paragraph(text, "", "" if context else "Context"))
        elif not following.startswith("#"):
            context.append(Paragraph(text.lstrip("# "), "muted.bold", "" if context else "Context"))
    return [
        Paragraph(lane.question, "text.bold", "Question", label_style="warn"),
        *labelled("Best guess", [lane.guess]),
        *context,
        *labelled("Handoff", [lane.task.handoff if lane.task else ""]),
    ]


def _pause_report(report: str) -> list[Paragraph]:
    """Split the report of a no-reward pause into labelled paragraphs."""
    paragraphs, last = [], ""
    for text in report.split("\n"):
        label, found, rest = text.partition(": ")
        if label in ("Reason", "To go on"):
            continue
        if label.startswith("Run ") or not found:
            label, rest = "Runs" if found else "Needs", text
        label = _REPORT_LABELS.get(label, label)
        paragraphs.append(Paragraph(rest, "", "" if label == last else label))
        last = label
    return paragraphs


def _spending(entry: Entry, now: float) -> list[Paragraph]:
    economy = entry.worker.economy
    envelope = economy.envelope(entry.matter.scope)
    bought = [
        f"run {each.number}  {money(each.usd)}  {each.reason}" for each in economy.purchases if not entry.is_shared
    ]
    items = "" if entry.is_shared else wording.items(entry.worker)
    return [
        *labelled("Budget", [wording.envelope_text(envelope, now) if envelope else ""]),
        *labelled("Plan", [items and f"{items} items ticked · {counted(entry.worker.landings, 'landing')}"]),
        *labelled("Bought", bought),
    ]


def _left_behind(lane: LaneView, now: float, root: str) -> list[Paragraph]:
    """Return what a crashed or stopped worker left: its runs in flight, last action, work, lock and logs."""
    doing = f"{lane.doing.name} {first_line(lane.doing.text)}".strip() if lane.doing else ""
    return [
        *labelled("In flight", [f"run {run.number}, begun {clock_time(run.started, now)}" for run in lane.active]),
        *labelled("Last did", [doing]),
        *labelled("Unlanded", [lane.unlanded and f"{lane.unlanded} on {lane.branch}"], "warn"),
        *labelled("Lock", [wording.lock_text(lane, now) if lane.lock else ""]),
        *labelled("Log", [run.log.removeprefix(f"{root}/") for run in lane.active], "muted"),
    ]


def _choices(entry: Entry, keys: Mapping[str, str]) -> list[Paragraph]:
    texts = {
        "best_guess": "take the best guess",
        "answer": "answer in your own words",
        "accept": "accept: waive the gates, and keep it if the checks pass",
        "reject": "reject with a reason; the work is saved",
        "approve": "reset the count of commits, and let it go on"
        if entry.worker.obstacle
        else "approve, and let it go on",
        "refund": "refund it, with a new strategy" if entry.matter.kind == "no_reward" else "refund it",
        "recover": "recover: end what is left, keep the work, and go on",
        "verify": "test the claim again" if entry.matter.report else "test the claim",
        "reopen": "reopen: set the claim aside, and go on",
        "resume": "resume it",
        "start": "start it again, with a new cap" if entry.matter.scope == "cap" else "start it again",
        "cancel": "cancel: end what is left, keep the work, and hold the lane",
    }
    rows = [
        Paragraph(texts[name], "", "" if index else "Decide", key, "accent.bold")
        for index, (name, key) in enumerate(keys.items())
    ]
    if entry.is_shared:
        return labelled("Decide", ["Raise the repository's `budget:` in its settings, or let it wait."])
    return rows
