"""Builds the files for the children of a split lane: a task file for each, and their entries in lanes.json."""

import json
import re
from collections.abc import Callable, Iterator, Sequence

from lanes.division import Share
from lanes.files import edited, line_end
from lanes.json_file import parse_json
from lanes.layouts.compounding import task_file, texts
from lanes.layouts.compounding.roster import LANES_FILE, LanesFile, paths_of
from lanes.layouts.inert import inert
from lanes.markdown import Document
from lanes.model import Count, LaneSpec, Task
from lanes.pattern import Pattern
from lanes.text import one_line

_CONTRACT, _PLAN = "\n## Contract\n", "\n## Plan\n"
_LONGEST = 20_000
_PLAIN_LINE = Pattern(r"(?:[-*+] +|\d+[.)] +)?[*_`]{0,2}[^\W\d_]")


def files_of(
    parent: LaneSpec, task: Task, shares: Sequence[Share], read: Callable[[str], bytes | None]
) -> dict[str, bytes]:
    """Return each child's task file and the updated lanes.json, by path. `read` returns a file of the base."""
    contract = _contract(task)
    tasks = {paths_of(share.name).task: _task(parent, task, contract, share, shares) for share in shares}
    files = {path: text.encode(errors="replace") for path, text in tasks.items()}
    lanes = edited(read(LANES_FILE) or b"{}", lambda text: _with_children(text, parent.name, shares))
    return files | {LANES_FILE: lanes}


def _task(parent: LaneSpec, task: Task, contract: str, share: Share, shares: Sequence[Share]) -> str:
    head, _, rest = texts.task(f"{share.name}: {task.title}", ()).partition(_CONTRACT)
    siblings = ", ".join(f"`{other.name}`" for other in shares if other is not share)
    note = (
        f"**Share:** Lane `{parent.name}` was split into this one and {siblings}. Do only the items under Plan in your "
        f"own task file, and what the goal needs within your paths. `{one_line(parent.paths.task)}` is no longer the "
        "plan: read there what was decided and tried, and leave it as it is."
    )
    rows = "".join(f"{row}\n" for row in _rows(share))
    text = f"{head}{_CONTRACT}{contract}\n\n{note}\n{_PLAN}{rows}{rest.partition(_PLAN)[2]}"
    return text if share.runs is None else task_file.with_count(text, Count(0, share.runs))


def _contract(task: Task) -> str:
    """Return the contract for a child's task file.

    The parent's contract is copied if it parses to the same terms here. Otherwise, as when it comes from another
    layout, it is quoted below a newly generated one.
    """
    copy = f"Run: 0 / 1\n{_CONTRACT}{task.contract}\n{_PLAN}"
    read = task_file.parse_task(copy, "the contract")
    is_whole = read.contract == task.contract and read.goal and not read.unfilled
    if is_whole and (read.goal, read.done_when, read.commands) == (task.goal, task.done_when, task.commands):
        return task.contract
    own = Document(texts.task(task.goal or task.title, task.commands)).section("Contract")
    said = [task.contract, *(clause for clause in task.done_when if clause not in task.contract)]
    quoted = "\n".join(f"    {line}".rstrip() for line in "\n".join(filter(None, said)).splitlines())
    return f"{own}\n\n**As the split lane had it:**\n\n{quoted}" if quoted else own


def _rows(share: Share) -> Iterator[str]:
    """Yield the checklist rows of a child's plan."""
    own = {item.id for item in share.items}
    # An item may depend only on items of the same checklist, so add a ticked row for each other dependency.
    for name in dict.fromkeys(name for item in share.items for name in item.needs if name not in own):
        yield f"- [x] `{name}` was done before the split"
    for item in share.items:
        yield f"- [ ] {one_line(item.text, _LONGEST)}"
        for line in item.detail.splitlines():
            yield f"  {one_line(line, _LONGEST) if _PLAIN_LINE.match(line) else inert(line, _LONGEST)}"


def _with_children(text: str, parent: str, shares: Sequence[Share]) -> str:
    """Replace the parent in lanes.json with its children, which inherit its other fields, such as its schedule."""
    parse_json(text, LANES_FILE, LanesFile)
    declared = json.loads(text)
    lanes = declared.setdefault("lanes", [])
    place = next((index for index, lane in enumerate(lanes) if lane["name"] == parent), len(lanes))
    inherited = lanes[place] if place < len(lanes) else {}
    lanes[place : place + 1] = [{**inherited, "name": share.name, "owns": share.owns} for share in shares]
    indent = re.search(r"(?m)^[ \t]+(?=\S)", text)
    written = json.dumps(declared, indent=indent[0] if indent else 2, ensure_ascii=False) + "\n"
    return written.replace("\n", line_end(text))
