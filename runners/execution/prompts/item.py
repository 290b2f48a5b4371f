"""Writes the parts of a prompt that are about an item, or about the run that follows the last item."""

from lanes.backlogs.sources import tool_of_list
from lanes.layouts import LAYOUTS
from lanes.model.types import Item
from lanes.state.items import LaneItems
from lanes.state.worker import Worker
from lanes.util.text import clip
from runners.execution.prompts.text import fenced

_MAX_SUMMARIES, _MAX_SUMMARY_CHARS = 30, 600


def item_sections(worker: Worker, item: Item | None, *, plan_only: bool) -> dict[str, str]:
    """Return the sections by title. There are none in a lane without `workers`."""
    items = LaneItems(worker)
    if item is None:
        return {"The last run": _last_run_section(worker, items)} if items.own and not plan_only else {}
    history = worker.history.item_history
    return {
        "Your item": _item_section(worker, item),
        "The items that yours builds on": _summaries(items, item.needs),
        "What your item's last run reported": fenced("\n\n".join(filter(None, (history.summary, history.notes)))),
    }


def earlier_messages(worker: Worker) -> list[str]:
    """Return the operator's messages to the whole lane, and the answers and messages that the item has had before."""
    own = (
        f'In answer to "{sent.signal.question}": {sent.signal.text}' if sent.signal.question else sent.signal.text
        for sent in (worker.history.sent_signals if worker.spec.is_item else ())
        if sent.signal.name in ("answer", "steer") and sent.state == "in_effect"
        if sent.sent_at > worker.history.task_began_at
    )
    return [*worker.lane_history.messages, *own]


def _item_section(worker: Worker, item: Item) -> str:
    path = worker.spec.paths.task
    return (
        f"Work on this item alone; other agents have the rest.\n{fenced(item.text + chr(10) + item.detail)}\n"
        f"{LAYOUTS[worker.spec.layout].how_to_offer_item(path)} No other change to that file lands, and the task as "
        "a whole is not yours to call done. If you find work that the task needs and no item covers, leave it, and "
        "add a new open item for it to that plan, with its details. That is a suggestion to the operator, so add none "
        "for your own steps. End with a short message on what you did, your choices and your doubts: the "
        f"operator and later runs read it.{_backlog_rules(worker)}"
    )


def _backlog_rules(worker: Worker) -> str:
    """Return what holds for an imported item. Some tasks of a specification change no code, yet others wait."""
    paths = worker.spec.paths
    if not paths.source:
        return ""
    text = f" The runner ticks it in `{paths.source}`."
    if tool_of_list(paths.source) != "Markdown":
        report = f"{paths.source.rpartition('/')[0]}/results/{paths.item_key}.md"
        text += (
            " Its specification is in that folder."
            " If it needs no change, as when it only asks you to check or find out something, write what you did and "
            f"saw into `{report}`, and commit that."
        )
    return text


def _last_run_section(worker: Worker, items: LaneItems) -> str:
    if worker.settings.triggers:
        return ""
    skipped = [item.id for item in items.own if not item.done]
    text = (
        "Every item has landed. Test the whole against the task, as its user would. If it holds, say that the task is "
        f"done. If something is missing, add an open item for it to the plan in `{worker.spec.paths.task}`, with "
        "the details that another agent needs, and make no claim. The operator decides on it."
    )
    if declined := worker.lane_history.planning.declined:
        text += f" The operator has declined these, so they are not missing:\n{fenced(chr(10).join(declined))}\n"
    if skipped:
        text += f" The operator skipped {', '.join(skipped)}: leave that as it is, and do not count it as missing."
    return f"{text}\n{_summaries(items, tuple(item.id for item in items.own))}".strip()


def _summaries(items: LaneItems, ids: tuple[str, ...]) -> str:
    """Return what the agents of these items said at their end."""
    histories = {item_id: items.history_of(item_id).item_history for item_id in ids[-_MAX_SUMMARIES:]}
    lines = (
        f"{item_id}: {'skipped by the operator' if each.is_skipped else clip(each.summary, _MAX_SUMMARY_CHARS)}"
        for item_id, each in histories.items()
        if each.summary or each.is_skipped
    )
    return fenced("\n".join(lines))
