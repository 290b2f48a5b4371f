"""The compounding layout's prompts and the files of a new loop. The longer texts are in `method/`."""

import re
from collections.abc import Collection, Mapping
from pathlib import Path

from lanes.files import read_text
from lanes.layouts.compounding.task_file import count_in
from lanes.literal import code_span
from lanes.model import LanePaths
from lanes.text import counted, one_line
from lanes.times import stamp

# These get their own folder, because an agent may well write its own notes to `.ai/retro.md` or `.ai/handoff.md`.
_TEXTS = ("task-template", "handoff", "retro", "stuck", "reviewer")
METHOD_FILES = {"method": ".ai/method.md", **{name: f".ai/method/{name}.md" for name in _TEXTS}}
COMMANDS = ("loop-init", "handoff", "retro", "stuck")  # Claude Code has an `/init` of its own

_GOAL = "<what should be true when this is finished>"

INDEX = """\
# Knowledge index

Each entry in `.ai/knowledge/` has a line here: its id, its trigger and its lesson, parted by ` · `.

"""

LOG = """\
# Task log

A line for each finished task: date · task · result · runs · lesson.

"""


def packaged(name: str) -> str:
    """Return the text of this name that ships with loop-tui."""
    return (Path(__file__).with_name("method") / f"{name}.md").read_text(encoding="utf-8")


def in_force(root: Path, name: str) -> str:
    """Return the repository's own version of a method text, or else the packaged one."""
    own = read_text(root, METHOD_FILES[name]) or ""
    return own if own.strip() else packaged(name)


def task(goal: str, checks: Collection[str], root: Path | None = None) -> str:
    """Return a new task file. With a `root`, use that repository's own template if it is usable."""
    template = in_force(root, "task-template") if root else ""
    if _GOAL not in template or count_in(template) is None:
        template = packaged("task-template")
    goal = one_line(goal, 20_000)
    blanks = {
        "- `<command>` passes\n": "".join(f"- {code_span(check)} passes\n" for check in checks if check.isprintable())
    }
    return _filled(template, blanks | ({"<a short name>": one_line(goal, 70), _GOAL: goal} if goal else {}))


def _filled(template: str, blanks: Mapping[str, str]) -> str:
    """Replace each blank in the template. It takes one pass, so inserted text is never mistaken for a blank."""
    return re.sub("|".join(map(re.escape, blanks)), lambda found: blanks[found[0]], template)


def log_line(at: float, lane: str, title: str, runs: int) -> str:
    """Return the task log's line for a finished task."""
    name = ": ".join(dict.fromkeys(filter(None, (lane, one_line(title, 120))))) or "task"
    return f"{stamp(at)[:10]} · {name} · done · {counted(runs, 'run')} · no lesson noted"


def control_method(paths: LanePaths) -> str:
    """Return the working method for the control lane's prompt."""
    return _filled(packaged("control"), {"{{blocked}}": paths.blocked[0]}).strip()


def method(root: Path, paths: LanePaths, outbox: str) -> str:
    """Return the working method for a lane's prompt. `outbox` is empty for the unnamed lane, which has none."""
    blanks = {"{{task}}": paths.task, "{{done}}": paths.done[0], "{{blocked}}": paths.blocked[0]}
    blanks["{{messages}}\n"] = _filled(packaged("messages"), {"{{outbox}}": outbox}) + "\n" if outbox else ""
    for name in ("handoff", "retro"):
        # Demote their headings so that they nest under the prompt's own.
        blanks["{{" + name + "}}"] = re.sub(r"(?m)^(?=#{1,2} )", "##", in_force(root, name).strip())
    return _filled(packaged("prompt"), blanks).strip()
