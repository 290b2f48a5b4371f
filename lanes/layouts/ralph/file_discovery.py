"""Finds the task, prompt and progress files of a repository's Ralph loop."""

import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from lanes.layouts import possible_layouts
from lanes.layouts.base import LayoutContext
from lanes.layouts.ralph.external_runner import read_loop_scripts
from lanes.layouts.ralph.prd import looks_like_prd
from lanes.layouts.shared import block_file
from lanes.layouts.shared.shell_script import read_script
from lanes.model.types import LanePaths
from lanes.settings.schema import SETTINGS_FILES
from lanes.util.files import list_names

LAYOUT_NAME = "ralph"
PRD, PROGRESS = "prd.json", "progress.txt"
BLOCK_FILE = block_file.path_for(LAYOUT_NAME)
FOLDERS = ("", "scripts/ralph", "ralph", ".ralph", "tasks", "plans", "scripts")

_OWN_FOLDERS = FOLDERS[:4]
_PLANS = ("fix_plan.md", "@fix_plan.md", "implementation_plan.md")
_PROMPTS = ("prompt.md", "prompt_build.md")
# A path in a prompt whose file name says that it lists the work.
_NAMED_PLAN = re.compile(r"(?<![\w./-])(?:\./)?((?:\.?[\w-]++/){0,3}(?i:(?:[a-z]+[_-])?(?:todos?|plan|tasks)\.md))\b")
# The files that Ralph prompts usually tell the agent to read.
_AGENT_NOTES = ("AGENT.md", "@AGENT.md", "AGENTS.md", "specs/**", ".ralph/AGENT.md", ".ralph/specs/**")


def find_task_files(layout_context: LayoutContext) -> Iterator[str]:
    """Yield the path of each file that holds a Ralph loop's work. The lane works on the first."""
    listed = {folder: _list_folder(layout_context.root, folder) for folder in FOLDERS}
    for names in listed.values():
        if PRD in names and _is_ralph_prd(layout_context, names[PRD]):
            yield names[PRD]
    for folder in _OWN_FOLDERS:
        if any(prompt in listed[where] for prompt in _PROMPTS for where in (folder, "")):
            yield from (listed[folder][name] for name in _PLANS if name in listed[folder])


def find_likely_task_files(layout_context: LayoutContext) -> Iterator[str]:
    """Yield the files that are taken for a Ralph loop's work only if the repository has no other loop.

    They are a plan that a prompt names, a plan with no prompt, and an empty prd.json.
    """
    root = layout_context.root
    listed = {folder: _list_folder(root, folder) for folder in _OWN_FOLDERS}
    for prompt in (names[name] for names in listed.values() for name in _PROMPTS if name in names):
        named = layout_context.read_optional(prompt, _named_plans) or ()
        yield from (name for name in named if not name.startswith((".claude/", ".ai/")) and (root / name).is_file())
    for folder, names in listed.items():
        # Projects with no loop at all keep an IMPLEMENTATION_PLAN.md too.
        plans = [names[name] for name in _PLANS if name in names]
        yield from (
            name for name in plans if folder or "fix_plan" in name.lower() or any(read_loop_scripts(root, [""]))
        )
        if PRD in names and layout_context.read_optional(names[PRD], _is_empty):
            yield names[PRD]


def _named_plans(text: str, name: str) -> list[str]:
    return _NAMED_PLAN.findall(text)


def _is_empty(text: str, name: str) -> bool:
    return not text.strip()


def fallback_task_file(layout_context: LayoutContext) -> str:
    """Return the task file of a lane that is known to exist, but whose prompt is gone or whose task is unusual."""
    if likely := next(find_likely_task_files(layout_context), None):
        return likely
    listed = [_list_folder(layout_context.root, folder) for folder in _OWN_FOLDERS]
    return next((names[name] for name in (PRD, *_PLANS) for names in listed if name in names), PRD)


def _is_ralph_prd(layout_context: LayoutContext, name: str) -> bool:
    """Return whether this prd.json belongs to a Ralph loop.

    Stories alone are weak evidence: they may be an old leftover, and taking them for a loop would start an agent on
    them.
    """
    root, folder = layout_context.root, name.rpartition("/")[0]
    if any(read_loop_scripts(root, [folder])) or (root / sibling_path(name, PROGRESS)).exists():
        return True
    if not layout_context.read_optional(name, looks_like_prd):
        return False
    if folder in _OWN_FOLDERS[1:] or (root / PROGRESS).exists() or (root / ".ralph-tui").is_dir():
        return True
    prompts = (
        path
        for where in {folder, ""}
        for lower_name, path in _list_folder(root, where).items()
        if lower_name in _PROMPTS
    )
    if any(
        name in text for text in (*read_loop_scripts(root, FOLDERS), *(read_script(root, path) for path in prompts))
    ):
        return True
    others = (layout for layout in possible_layouts(root) if layout.name != LAYOUT_NAME)
    return not folder and not any(layout.find_lanes(layout_context, (), ()).lanes for layout in others)


def _list_folder(root: Path, folder: str) -> dict[str, str]:
    """Return the paths in a folder, keyed by their lower-case file names."""
    return {name.lower(): f"{folder}/{name}".lstrip("/") for name in list_names(root / folder)}


def sibling_path(name: str, other: str) -> str:
    """Return the path of the file `other` in the same folder as `name`."""
    return str(PurePosixPath(name).with_name(other))


def is_json(task: str) -> bool:
    return task.lower().endswith(".json")


def lane_paths(root: Path, task: str) -> LanePaths:
    prompt = tuple(filter(None, [prompt_file(root, task)]))
    progress = tuple(filter(None, [progress_file(root, task)]))
    return LanePaths(
        task=task,
        blocked=(BLOCK_FILE,),
        inputs=(task, *prompt, *progress),
        notes=(task, *progress),
        own_files=(task, *progress),
        # Ralph's agents are meant to add what they learn to the root's CLAUDE.md.
        blueprints=(*(name for name in prompt if name != "CLAUDE.md"), *SETTINGS_FILES),
        reviewer_writes=progress,
        also_carried=_AGENT_NOTES,
    )


def progress_file(root: Path, task: str) -> str | None:
    """Return the path of the task's progress file. For a Markdown plan, it is None unless that file exists."""
    names = (sibling_path(task, PROGRESS), PROGRESS)
    return next((name for name in names if (root / name).exists()), names[0] if is_json(task) else None)


def prompt_file(root: Path, task: str) -> str | None:
    """Return the path of the task's prompt file, or None if it has none."""
    folder = task.rpartition("/")[0]
    here, top = _list_folder(root, folder), _list_folder(root, "")
    if not is_json(task):
        places = (
            here,
            top,
            *(_list_folder(root, each) for each in _OWN_FOLDERS[1:] if not task.lower().endswith(_PLANS)),
        )
        return next((names[name] for names in places for name in _PROMPTS if name in names), None)
    found = [here[name] for name in (*_PROMPTS, "claude.md") if name in here]
    code = "".join(read_loop_scripts(root, [folder]))
    if named := [name for name in found if PurePosixPath(name).name in code]:
        # The usual script names one prompt file for each agent.
        return next((name for name in named if name.endswith("CLAUDE.md")), named[0])
    if folder:
        return found[0] if found else None
    # At the root, CLAUDE.md belongs to the project, and PROMPT.md may belong to a loopkit loop.
    has_loopkit_plan = (root / ".claude/IMPLEMENTATION_PLAN.md").exists()
    candidates = (
        name
        for name in found
        if name.lower() != "claude.md" and (not has_loopkit_plan or PRD in read_script(root, name))
    )
    return next(candidates, None)
