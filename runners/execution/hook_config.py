"""Builds and writes the configuration that an agent's hooks read."""

import json
import shlex
import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from lanes.knowledge.read import read_lessons
from lanes.layouts import LAYOUTS
from lanes.model.lesson_triggers import LessonTrigger
from lanes.model.types import Lesson
from lanes.reader.repo_reader import RepoReader
from lanes.reader.repo_state import RepoState
from lanes.state.worker import Worker
from lanes.util.errors import FileError
from lanes.util.files import read_text
from lanes.util.text import clip
from runners.agents import in_protected_folder, protected_folders
from runners.hooks.config import HookConfig
from runners.hooks.operator_files import OPERATOR_FILES
from runners.hooks.registration import hook_table
from runners.process.detach import loop_tui_command

MAX_LESSON_CHARS = 1500
MAX_SECTION_CHARS = 2500  # characters in each section of the opening context: goal, plan and notes


class _AfterEditTool(NamedTuple):
    """A formatter or linter that the hooks run on an edited file, if the project uses it."""

    globs: tuple[str, ...]
    markers: tuple[str, ...]  # any of these shows that the project uses it: `file`, or `file:text`
    command: str
    is_formatter: bool


_JAVASCRIPT_GLOBS = ("*.js", "*.jsx", "*.mjs", "*.cjs", "*.ts", "*.tsx")
_RUFF_MARKERS = ("pyproject.toml:[tool.ruff", "ruff.toml", ".ruff.toml")
# Formatters come before linters.
_AFTER_EDIT_TOOLS = (
    _AfterEditTool(("*.py",), ("pyproject.toml:[tool.black",), 'black -q "$FILE"', is_formatter=True),
    _AfterEditTool(("*.py",), _RUFF_MARKERS, 'ruff format -q --force-exclude "$FILE"', is_formatter=True),
    _AfterEditTool(("*.py",), _RUFF_MARKERS, 'ruff check -q --force-exclude --no-fix "$FILE"', is_formatter=False),
    _AfterEditTool(
        (*_JAVASCRIPT_GLOBS, "*.css"),
        ('package.json:"prettier"',),
        'node_modules/.bin/prettier --log-level warn --write "$FILE"',
        is_formatter=True,
    ),
    _AfterEditTool(
        _JAVASCRIPT_GLOBS, ('package.json:"eslint"',), 'node_modules/.bin/eslint --quiet "$FILE"', is_formatter=False
    ),
    _AfterEditTool(("*.go",), ("go.mod",), 'gofmt -w "$FILE"', is_formatter=True),
)


def lesson_triggers(lessons: Iterable[Lesson]) -> list[LessonTrigger]:
    """Return the triggers of the lessons that are still in use and have both text and a trigger."""
    kinds = ("errors", "files", "commands", "topics")
    return [
        LessonTrigger(
            each.id,
            each.status == "confirmed",
            clip(each.text, MAX_LESSON_CHARS),
            *(each.triggers.get(kind, ()) for kind in kinds),
        )
        for each in lessons
        if each.triggers and each.text and each.status not in ("stale", "retired", "wrong", "superseded")
    ]


def build_hook_config(
    reader: RepoReader,
    repo_state: RepoState,
    worker: Worker,
    workspace: Path,
    branch: str | None,
    search_path: str | None,
) -> HookConfig:
    """Return the hook configuration for a run in `workspace`. The hooks look for formatters on `search_path`."""
    task, paths = worker.files.task, worker.spec.paths
    layout = LAYOUTS[worker.spec.layout]
    has_active_task = task is not None and not (task.unfilled or worker.files.claim or worker.block)
    is_in_place = branch is not None and workspace.resolve() == reader.repo.root
    # If the checkout is on another branch, it lacks the lessons that have landed since, so read the workspace's.
    lessons, _ = read_lessons(reader.repo.root if repo_state.on_base else workspace, reader.cache)
    return HookConfig(
        workspace=str(workspace.resolve()),
        checkout=str(reader.repo.root),
        base=repo_state.base,
        branch=branch,
        path_rules=repo_state.path_rules(worker.spec),
        lesson_triggers=lesson_triggers(lessons),
        after_edit=_detect_after_edit_commands(workspace, search_path)
        if worker.settings.after_edit is None
        else worker.settings.after_edit,
        opening=_opening_context(worker) if has_active_task else "",
        checks=worker.checks if has_active_task else (),
        check_timeout=worker.settings.check_timeout,
        task=paths.task if has_active_task else "",
        blocked=paths.blocked,
        own_files=[glob for glob in paths.own_files if in_protected_folder(glob)],
        protected_folders=protected_folders(),
        operator_files=str(reader.repo.worker_file(worker.name, OPERATOR_FILES)) if is_in_place else "",
        handoff_step=layout.handoff_step(paths),
        deny_force=worker.settings.deny_force,
        mcp_servers_off=layout.unapproved_mcp_servers(reader.repo.root, workspace),
    )


def write_hook_settings(hook_config: HookConfig, folder: Path) -> Path:
    """Write the hook configuration and an agent settings file into `folder`, and return the latter's path.

    The repository's own agent settings are not changed, and still apply.
    """
    hook_config.save(folder)
    # If the stop hook times out, the agent is allowed to stop, so its timeout must exceed that of all the checks.
    stop_timeout = hook_config.check_timeout * len(hook_config.checks) + 60
    # Python exits 2 when its script is gone, as during an upgrade, and 2 would deny every tool.
    command = shlex.join(loop_tui_command("_hook", str(folder))) + " || exit 1"
    hooks = hook_table(command=command, stop_timeout=stop_timeout)
    if hook_config.is_confined:
        hooks["PermissionRequest"] = hooks["PreToolUse"]
    servers = {"disabledMcpjsonServers": hook_config.mcp_servers_off} if hook_config.mcp_servers_off else {}
    (folder / "settings.json").write_text(json.dumps({"disableAllHooks": False, "hooks": hooks, **servers}))
    return folder / "settings.json"


def _opening_context(worker: Worker) -> str:
    """Return the context that the hooks give the agent at its start: the goal, the plan and the latest notes."""
    task = worker.files.task
    assert task
    plan = [f"- [{'x' if item.done else ' '}] {item.text}" for item in sorted(task.items, key=lambda item: item.done)]
    notes = "\n".join(filter(None, (task.handoff, task.next_step and f"Next step: {task.next_step}")))
    parts = {
        "Goal": clip(task.contract or task.goal or task.title, MAX_SECTION_CHARS),
        "Plan, open steps first": clip("\n".join(plan), MAX_SECTION_CHARS),
        "The latest notes": notes if len(notes) <= MAX_SECTION_CHARS else "…" + notes[-MAX_SECTION_CHARS:],
    }
    sections = (f"{title}:\n{text}" for title, text in parts.items() if text)
    return "\n\n".join([f"The loop's task is in {worker.spec.paths.task}.", *sections])


def _detect_after_edit_commands(workspace: Path, search_path: str | None) -> Mapping[str, list[str]]:
    """Return, by file glob, the commands of the formatters and linters that are both configured and installed."""

    def has_marker(marker: str) -> bool:
        name, _, needle = marker.partition(":")
        try:
            text = read_text(workspace, name)
        except FileError:
            return False
        return text is not None and needle in text

    by_glob: dict[str, list[str]] = {}
    for tool in _AFTER_EDIT_TOOLS:
        name = tool.command.split()[0]
        program = workspace / name if "/" in name else name
        if any(map(has_marker, tool.markers)) and shutil.which(program, path=search_path):
            for glob in tool.globs:
                commands = by_glob.setdefault(glob, [])
                if not (commands and tool.is_formatter):  # two formatters would undo each other
                    commands.append(tool.command)
    return by_glob
