"""Builds the files for the children of a split lane: a task file for each, and their entries in lanes.json."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from lanes.formats.json_edit import edit_json
from lanes.formats.json_file import parse_json
from lanes.formats.markdown import MarkdownDocument
from lanes.layouts.compounding import task_file, texts
from lanes.layouts.compounding.lane_discovery import LANES_FILE, LanesFile, lane_paths
from lanes.layouts.shared.escaping import escape_line
from lanes.model.lane_split import LaneShare
from lanes.model.types import LaneSpec, RunCount, Task
from lanes.util.files import edit_text, with_lf
from lanes.util.text import one_line

_CONTRACT, _PLAN = "\n## Contract\n", "\n## Plan\n"
_MAX_LINE_LENGTH = 20_000
_PLAIN_LINE = re.compile(r"(?:[-*+] +|\d+[.)] +)?[*_`]{0,2}[^\W\d_]")


def child_lane_files(
    parent: LaneSpec, task: Task, shares: Sequence[LaneShare], read: Callable[[str], bytes | None]
) -> dict[str, bytes]:
    """Return each child's task file and the updated lanes.json, by path. `read` returns a file of the base."""
    contract = _child_contract(task)
    tasks = {lane_paths(share.name).task: _child_task_file(parent, task, contract, share, shares) for share in shares}
    files = {path: text.encode(errors="replace") for path, text in tasks.items()}
    lanes = edit_text(read(LANES_FILE) or b"{}\n", lambda text: _with_children(text, parent.name, shares))
    return files | {LANES_FILE: lanes}


def _child_task_file(parent: LaneSpec, task: Task, contract: str, share: LaneShare, shares: Sequence[LaneShare]) -> str:
    head, _, rest = texts.new_task_file(f"{share.name}: {task.title}", ()).partition(_CONTRACT)
    siblings = ", ".join(f"`{other.name}`" for other in shares if other is not share)
    note = (
        f"**Share:** Lane `{parent.name}` was split into this one and {siblings}. Do only the items under Plan in your "
        f"own task file, and what the goal needs within your paths. `{one_line(parent.paths.task)}` is no longer the "
        "plan: read there what was decided and tried, and leave it as it is."
    )
    rows = "".join(f"{row}\n" for row in _plan_rows(share))
    text = f"{head}{_CONTRACT}{contract}\n\n{note}\n{_PLAN}{rows}{rest.partition(_PLAN)[2]}"
    return text if share.runs is None else task_file.with_run_count(text, RunCount(0, share.runs))


def _child_contract(task: Task) -> str:
    """Return the contract for a child's task file.

    The parent's contract is copied if it parses to the same terms here. Otherwise, as when it comes from another
    layout, it is quoted below a newly generated one.
    """
    copy = f"Run: 0 / 1\n{_CONTRACT}{task.contract}\n{_PLAN}"
    parsed = task_file.parse_task(copy, "the contract")
    parses_completely = parsed.contract == task.contract and parsed.goal and not parsed.unfilled
    if parses_completely and (parsed.goal, parsed.done_when, parsed.commands) == (
        task.goal,
        task.done_when,
        task.commands,
    ):
        return task.contract
    generated = MarkdownDocument(texts.new_task_file(task.goal or task.title, task.commands)).section("Contract")
    original_terms = [task.contract, *(clause for clause in task.done_when if clause not in task.contract)]
    quoted = "\n".join(f"    {line}".rstrip() for line in "\n".join(filter(None, original_terms)).splitlines())
    return f"{generated}\n\n**As the split lane had it:**\n\n{quoted}" if quoted else generated


def _plan_rows(share: LaneShare) -> Iterator[str]:
    """Yield the checklist rows of a child's plan."""
    own = {item.id for item in share.items}
    # An item may depend only on items of the same checklist, so add a ticked row for each other dependency.
    for name in dict.fromkeys(name for item in share.items for name in item.needs if name not in own):
        yield f"- [x] `{name}` was done before the split"
    for item in share.items:
        yield f"- [ ] {one_line(item.text, _MAX_LINE_LENGTH)}"
        for line in item.detail.splitlines():
            to_line = one_line if _PLAIN_LINE.match(line) else escape_line
            yield f"  {to_line(line, _MAX_LINE_LENGTH)}"


def _with_children(text: str, parent: str, shares: Sequence[LaneShare]) -> str:
    """Replace the parent in lanes.json with its children, which inherit its other fields, such as its schedule."""

    def replace_parent(declared: dict[str, Any]) -> None:
        lanes = declared.setdefault("lanes", [])
        position = next((index for index, lane in enumerate(lanes) if lane["name"] == parent), len(lanes))
        inherited = lanes[position] if position < len(lanes) else {}
        lanes[position : position + 1] = [{**inherited, "name": each.name, "owns": list(each.owns)} for each in shares]

    parse_json(with_lf(text), LANES_FILE, LanesFile)
    return edit_json(text, LANES_FILE, replace_parent)
