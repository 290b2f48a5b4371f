"""Finds the task, prompt and progress files of a repository's Ralph loop."""

from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from lanes.files import names_in
from lanes.layouts import block_file
from lanes.layouts.base import Place
from lanes.layouts.plans.script import code_of
from lanes.layouts.ralph.harness import scripts_in
from lanes.layouts.ralph.prd import is_prd
from lanes.layouts.reading import optional
from lanes.model import LanePaths
from lanes.settings import SETTINGS_FILES

LAYOUT = "ralph"
PRD, PROGRESS = "prd.json", "progress.txt"
QUESTION = block_file.path_for(LAYOUT)
FOLDERS = ("", "scripts/ralph", "ralph", ".ralph", "tasks", "plans", "scripts")

_OWN_FOLDERS = FOLDERS[:4]
_PLANS = ("fix_plan.md", "@fix_plan.md", "implementation_plan.md")
_PROMPTS = ("prompt.md", "prompt_build.md")


def task_names(place: Place) -> Iterator[str]:
    """Yield the path of each file that holds a Ralph loop's work. The lane works on the first."""
    listed = {folder: _listing(place.root, folder) for folder in FOLDERS}
    for names in listed.values():
        if PRD in names and _is_ours(place, names[PRD]):
            yield names[PRD]
    for folder in _OWN_FOLDERS:
        if any(prompt in listed[where] for prompt in _PROMPTS for where in (folder, "")):
            yield from (listed[folder][name] for name in _PLANS if name in listed[folder])


def leftover_name(root: Path) -> str:
    """Return the task file of a lane that has a history, but whose prompt is gone or whose task is not recognised."""
    listed = [_listing(root, folder) for folder in _OWN_FOLDERS]
    return next((names[name] for name in (PRD, *_PLANS) for names in listed if name in names), PRD)


def _is_ours(place: Place, name: str) -> bool:
    """Return whether this prd.json belongs to a Ralph loop.

    Stories alone are weak evidence: they may be an old leftover, and taking them for a loop would start an agent in the
    checkout.
    """
    root, folder = place.root, name.rpartition("/")[0]
    if any(scripts_in(root, [folder])) or (root / beside(name, PROGRESS)).exists():
        return True
    if not optional(root, place.cache, name, is_prd):
        return False
    if folder in _OWN_FOLDERS[1:] or (root / PROGRESS).exists() or (root / ".ralph-tui").is_dir():
        return True
    prompts = (path for where in {folder, ""} for low, path in _listing(root, where).items() if low in _PROMPTS)
    if any(name in text for text in (*scripts_in(root, FOLDERS), *(code_of(root, path) for path in prompts))):
        return True
    return not folder and not _has_another_loop(place)


def _has_another_loop(place: Place) -> bool:
    from lanes.layouts import LAYOUTS  # which imports this module

    return any(layout.roster(place, (), ()).lanes for name, layout in LAYOUTS.items() if name != LAYOUT)


def _listing(root: Path, folder: str) -> dict[str, str]:
    """Return the paths in a folder, keyed by their lower-case file names."""
    return {name.lower(): f"{folder}/{name}".lstrip("/") for name in names_in(root / folder)}


def beside(name: str, other: str) -> str:
    """Return the path of the file `other` in the same folder as `name`."""
    return str(PurePosixPath(name).with_name(other))


def is_json(task: str) -> bool:
    return task.lower().endswith(".json")


def paths_for(root: Path, task: str) -> LanePaths:
    prompt = tuple(filter(None, [prompt_for(root, task)]))
    progress = tuple(filter(None, [progress_for(root, task)]))
    return LanePaths(
        task=task,
        blocked=(QUESTION,),
        inputs=(task, *prompt, *progress),
        notes=(task, *progress),
        own=(task, *progress),
        # Ralph's agents are meant to add what they learn to the root's CLAUDE.md.
        blueprints=(*(name for name in prompt if name != "CLAUDE.md"), *SETTINGS_FILES),
        reviewer_writes=progress,
    )


def progress_for(root: Path, task: str) -> str:
    """Return the path of the task's progress file. For a Markdown plan, it is empty unless that file exists."""
    names = (beside(task, PROGRESS), PROGRESS)
    return next((name for name in names if (root / name).exists()), names[0] if is_json(task) else "")


def prompt_for(root: Path, task: str) -> str:
    """Return the path of the task's prompt file, or an empty string if it has none."""
    folder = task.rpartition("/")[0]
    here, top = _listing(root, folder), _listing(root, "")
    if not is_json(task):
        return next((names[name] for names in (here, top) for name in _PROMPTS if name in names), "")
    found = [here[name] for name in (*_PROMPTS, "claude.md") if name in here]
    code = "".join(scripts_in(root, [folder]))
    if named := [name for name in found if PurePosixPath(name).name in code]:
        # The usual script names one prompt file for each agent.
        return next((name for name in named if name.endswith("CLAUDE.md")), named[0])
    if folder:
        return found[0] if found else ""
    # At the root, CLAUDE.md belongs to the project, and PROMPT.md may belong to a loopkit loop.
    has_rival = (root / ".claude/IMPLEMENTATION_PLAN.md").exists()
    mine = (name for name in found if name.lower() != "claude.md" and (not has_rival or PRD in code_of(root, name)))
    return next(mine, "")
