"""The compounding layout's prompts and the files of a new loop. The longer texts are in `method/`."""

import re
from collections.abc import Collection, Mapping
from pathlib import Path

from lanes.formats.markdown_escape import code_span
from lanes.layouts.compounding.task_file import parse_run_count
from lanes.layouts.shared.goal_text import write_goal
from lanes.layouts.shared.item_method import item_rules
from lanes.model.types import LanePaths
from lanes.util.files import read_text
from lanes.util.text import first_line, format_count, one_line
from lanes.util.times import format_iso

# These get their own folder, because an agent may well write its own notes to `.ai/retro.md` or `.ai/handoff.md`.
_TEXTS = ("task-template", "handoff", "retro", "stuck", "reviewer")
METHOD_FILES = {"method": ".ai/method.md", **{name: f".ai/method/{name}.md" for name in _TEXTS}}
COMMANDS = ("loop-init", "handoff", "retro", "stuck")  # Claude Code has an `/init` of its own

_GOAL_PLACEHOLDER = "<what should be true when this is finished>"


NEW_LOG = """\
# Task log

A line for each finished task: date · task · result · runs · lesson.

"""


def packaged_text(name: str) -> str:
    """Return the text of this name that ships with loop-tui."""
    return (Path(__file__).with_name("method") / f"{name}.md").read_text(encoding="utf-8")


def command_text(name: str) -> str:
    """Return a command for a repository's own `.claude/commands/`.

    `method/` is also a Claude Code plugin. A paragraph that refers to the plugin's folder is left out here.
    """
    return re.sub(r"\n.*\$\{CLAUDE_PLUGIN_ROOT\}.*\n", "", packaged_text(f"commands/{name}"))


def effective_text(root: Path, name: str) -> str:
    """Return the repository's own version of a method text, or else the packaged one."""
    own = read_text(root, METHOD_FILES[name]) or ""
    return own if own.strip() else packaged_text(name)


def new_task_file(goal: str, checks: Collection[str], root: Path | None = None) -> str:
    """Return a new task file. With a `root`, use that repository's own template if it is usable."""
    template = effective_text(root, "task-template") if root else ""
    if _GOAL_PLACEHOLDER not in template or parse_run_count(template) is None:
        template = packaged_text("task-template")
    if "\n" in (written := write_goal(goal)) and f"{_GOAL_PLACEHOLDER}\n" not in template:
        written += "\n"  # a fence ends its line
    blanks = {
        "- `<command>` passes\n": "".join(f"- {code_span(check)} passes\n" for check in checks if check.isprintable())
    }
    return _fill_template(
        template,
        blanks | ({"<a short name>": first_line(goal.lstrip("# "), 70), _GOAL_PLACEHOLDER: written} if written else {}),
    )


def _fill_template(template: str, blanks: Mapping[str, str]) -> str:
    """Replace each blank in the template. It takes one pass, so inserted text is never mistaken for a blank."""
    return re.sub("|".join(map(re.escape, blanks)), lambda found: blanks[found[0]], template)


def task_log_line(at: float, lane: str, title: str, runs: int) -> str:
    """Return the task log's line for a finished task."""
    name = ": ".join(dict.fromkeys(filter(None, (lane, one_line(title, 120))))) or "task"
    return f"{format_iso(at)[:10]} · {name} · done · {format_count(runs, 'run')} · no lesson noted"


def control_method(paths: LanePaths) -> str:
    """Return the working method for the control lane's prompt."""
    return _fill_template(packaged_text("control"), {"{{blocked}}": paths.blocked[0]}).strip()


def method_for_item(paths: LanePaths, outbox: str) -> str:
    """Return the working method for one item of a lane with `workers`."""
    blanks = {
        "{{task}}": paths.task,
        "{{messages}}\n": _messages_text(outbox),
        "{{rules}}": item_rules(paths.task, paths.blocked[0]),
    }
    return _fill_template(packaged_text("item"), blanks).strip()


def _messages_text(outbox: str) -> str:
    return _fill_template(packaged_text("messages"), {"{{outbox}}": outbox}) + "\n" if outbox else ""


def method(root: Path, paths: LanePaths, outbox: str) -> str:
    """Return the working method for a lane's prompt. `outbox` is empty for the unnamed lane, which has none."""
    blanks = {"{{task}}": paths.task, "{{done}}": paths.done[0], "{{blocked}}": paths.blocked[0]}
    blanks["{{messages}}\n"] = _messages_text(outbox)
    for name in ("handoff", "retro"):
        # Demote their headings so that they nest under the prompt's own.
        blanks["{{" + name + "}}"] = re.sub(r"(?m)^(?=#{1,2} )", "##", effective_text(root, name).strip())
    return _fill_template(packaged_text("prompt"), blanks).strip()
