"""Where a repository keeps its Ralph loop, and which processes run it."""

import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from lanes.errors import FileError
from lanes.files import names_in
from lanes.layouts import block_file
from lanes.layouts.base import Place
from lanes.layouts.plans.script import code_of
from lanes.layouts.ralph.prd import is_prd
from lanes.model import LanePaths
from lanes.neighbours import Neighbour
from lanes.settings import SETTINGS_FILES

PRD, PROGRESS = "prd.json", "progress.txt"
QUESTION = block_file.path_for("ralph")
FOLDERS = ("", "scripts/ralph", "ralph", ".ralph", "tasks", "plans", "scripts")

_OWN_FOLDERS = FOLDERS[:4]
_PLANS = ("fix_plan.md", "@fix_plan.md", "implementation_plan.md")
_PROMPTS = ("prompt.md", "prompt_build.md")
_LOOP_FILES = r"(?i)\bprompt\w*\.md|prd\.json|fix_plan\.md|implementation_plan\.md"
_SCRIPTS = {"ralph.sh": "", "ralph_loop.sh": "", "ralph-loop.sh": "", "afk-ralph.sh": "", "loop.sh": _LOOP_FILES}
_ONLY_LOOKS = {"status", "dashboard", "logs", "help", "init", "--status", "--help", "-h", "--version"}


def task_names(place: Place) -> Iterator[str]:
    """Each file here that holds a Ralph loop's work. The lane works on the first."""
    listed = {folder: _listing(place.root, folder) for folder in FOLDERS}
    for names in listed.values():
        if PRD in names and _is_ours(place, names[PRD], has_script=bool(_SCRIPTS.keys() & names)):
            yield names[PRD]
    for folder in _OWN_FOLDERS:
        if any(prompt in listed[where] for prompt in _PROMPTS for where in (folder, "")):
            yield from (listed[folder][name] for name in _PLANS if name in listed[folder])


def leftover_name(root: Path) -> str:
    """For a lane with a history, whose prompt is gone or whose task no longer looks like one."""
    listed = [_listing(root, folder) for folder in _OWN_FOLDERS]
    return next((names[name] for name in (PRD, *_PLANS) for names in listed if name in names), PRD)


def _is_ours(place: Place, name: str, *, has_script: bool) -> bool:
    is_in_company = has_script or (place.root / beside(name, PROGRESS)).exists()
    try:
        return is_in_company or bool(place.cache.read(place.root, name, is_prd))
    except FileError:
        return False


def _listing(root: Path, folder: str) -> dict[str, str]:
    """The paths in a folder, by their names in lower case."""
    return {name.lower(): f"{folder}/{name}".lstrip("/") for name in names_in(root / folder)}


def beside(name: str, other: str) -> str:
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
    """A plan has one only if the repository does."""
    names = (beside(task, PROGRESS), PROGRESS)
    return next((name for name in names if (root / name).exists()), names[0] if is_json(task) else "")


def prompt_for(root: Path, task: str) -> str:
    folder = task.rpartition("/")[0]
    here, top = _listing(root, folder), _listing(root, "")
    if not is_json(task):
        return next((names[name] for names in (here, top) for name in _PROMPTS if name in names), "")
    found = [here[name] for name in (*_PROMPTS, "claude.md") if name in here]
    code = "".join(code_of(root, here[name]) for name in _SCRIPTS if name in here)
    if named := [name for name in found if PurePosixPath(name).name in code]:
        # The usual script has one for each agent.
        return next((name for name in named if name.endswith("CLAUDE.md")), named[0])
    if folder:
        return found[0] if found else ""
    # At the root, CLAUDE.md is the project's own, and PROMPT.md may be another loop's.
    has_rival = (root / ".claude/IMPLEMENTATION_PLAN.md").exists()
    mine = (name for name in found if name.lower() != "claude.md" and (not has_rival or PRD in code_of(root, name)))
    return next(mine, "")


def script_code(root: Path) -> str:
    """Of the repository's own loop script, if it has one."""
    codes = ((code_of(root, f"{folder}/{name}".lstrip("/")), name) for folder in FOLDERS for name in _SCRIPTS)
    return next((code for code, name in codes if code.strip() and re.search(_SCRIPTS[name], code)), "")


def runs_a_loop(root: Path, process: Neighbour) -> bool:
    program, (first, *arguments) = process.program, process.words
    if _ONLY_LOOKS.intersection(arguments[:1]):
        return False
    if program in _SCRIPTS and process.script and process.script.is_relative_to(root):
        return process.runs_script(root, str(process.script.relative_to(root)), _SCRIPTS[program])
    if program.endswith("sh") and any(re.fullmatch(r"-[a-zA-Z]*c[a-zA-Z]*", word) for word in arguments):
        line = " ".join(arguments)
        is_loop = re.search(r"\b(?:while|until|for)\b", line) and re.search(r"\bdone\b", line)
        is_foreign = re.search(_LOOP_FILES, line) and not re.search(r"\bloop-tui +(?:-C +\S+ +)?run\b", line)
        return bool(is_loop and is_foreign) and process.works_in(root)
    if "ralph-tui" in PurePosixPath(first).parts and arguments[:1] in (["run"], ["resume"]):
        return process.works_in(root)
    # One that is installed for all projects.
    return (program == "ralph" or _SCRIPTS.get(program) == "") and process.works_in(root)
