"""Builds and writes the configuration that an agent's hooks read."""

import json
import shlex
import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path

from lanes.cues import Cue
from lanes.errors import FileError
from lanes.files import read_text
from lanes.knowledge import read_lessons
from lanes.lane import Lane
from lanes.model import Lesson
from lanes.site import Site
from lanes.survey import Survey
from lanes.text import clip
from runners.detach import own_command
from runners.hooks.brief import Brief
from runners.hooks.wiring import hook_table

HOOKS = "hooks"  # the hooks' subfolder in a run's folder
LONGEST_LESSON = 1500
LONGEST_PART = 2500  # characters in each section of the opening context: goal, plan and notes

_SCRIPTS = ("*.js", "*.jsx", "*.mjs", "*.cjs", "*.ts", "*.tsx")
# Each row has a tool's file globs, the markers that show a project uses it (`file` or `file:text`), and its commands.
# Formatters come before linters.
_TIDIERS: tuple[tuple[tuple[str, ...], tuple[str, ...], tuple[str, ...]], ...] = (
    (("*.py",), ("pyproject.toml:[tool.black",), ('black -q "$FILE"',)),
    (
        ("*.py",),
        ("pyproject.toml:[tool.ruff", "ruff.toml", ".ruff.toml"),
        ('ruff format -q --force-exclude "$FILE"', 'ruff check -q --force-exclude --no-fix "$FILE"'),
    ),
    (
        (*_SCRIPTS, "*.css"),
        ('package.json:"prettier"',),
        ('node_modules/.bin/prettier --log-level warn --write "$FILE"',),
    ),
    (_SCRIPTS, ('package.json:"eslint"',), ('node_modules/.bin/eslint --quiet "$FILE"',)),
    (("*.go",), ("go.mod",), ('gofmt -w "$FILE"',)),
)


def cues_of(lessons: Iterable[Lesson]) -> list[Cue]:
    """Return the triggers of the lessons that are still in use and have both text and a trigger."""
    kinds = ("errors", "files", "commands", "topics")
    return [
        Cue(
            each.id,
            each.status == "confirmed",
            clip(each.text, LONGEST_LESSON),
            *(each.triggers.get(kind, ()) for kind in kinds),
        )
        for each in lessons
        if each.triggers and each.text and each.status not in ("stale", "retired", "wrong", "superseded")
    ]


def brief_for(survey: Survey, site: Site, lane: Lane, workspace: Path, branch: str | None, path: str | None) -> Brief:
    """Return the hook configuration for a run in `workspace`. The hooks look for formatters on `search_path`."""
    task, paths = lane.files.task, lane.spec.paths
    armed = task is not None and not (task.unfilled or lane.files.claim or lane.block)
    branches = survey.repo.git("for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads").split("\n")
    # If the checkout is on another branch, it lacks the lessons that have landed since, so read the workspace's.
    lessons, _ = read_lessons(survey.repo.root if site.on_base else workspace, survey.cache)
    return Brief(
        workspace=str(workspace.resolve()),
        checkout=str(survey.repo.root),
        base=site.base,
        branch=branch,
        branches=[name for name in branches if name and name != branch],
        territory=site.territory(lane.spec),
        cues=cues_of(lessons),
        after_edit=_detected_tidiers(workspace, path) if lane.policy.after_edit is None else lane.policy.after_edit,
        opening=_opening(lane) if armed else "",
        checks=lane.checks if armed else (),
        check_timeout=lane.policy.check_timeout,
        task=paths.task if armed else "",
        blocked=paths.blocked,
        own=[glob for glob in paths.own if glob.startswith(".claude/")],
    )


def write_hook_settings(brief: Brief, folder: Path) -> Path:
    """Write the hook configuration and an agent settings file into `folder`, and return the latter's path.

    The repository's own agent settings are not changed, and still apply.
    """
    brief.save(folder)
    # If the stop hook times out, the agent is allowed to stop, so its timeout must exceed that of all the checks.
    stop_timeout = brief.check_timeout * len(brief.checks) + 60
    # Python exits 2 when its script is gone, as during an upgrade, and 2 would deny every tool.
    command = shlex.join(own_command("_hook", str(folder))) + " || exit 1"
    hooks = hook_table(command=command, stop_timeout=stop_timeout)
    (folder / "settings.json").write_text(json.dumps({"disableAllHooks": False, "hooks": hooks}))
    return folder / "settings.json"


def _opening(lane: Lane) -> str:
    """Return the context that the hooks give the agent at its start: the goal, the plan and the latest notes."""
    task = lane.files.task
    assert task
    plan = [f"- [{'x' if item.done else ' '}] {item.text}" for item in sorted(task.items, key=lambda item: item.done)]
    notes = "\n".join(filter(None, (task.handoff, task.next_step and f"Next step: {task.next_step}")))
    parts = {
        "Goal": clip(task.contract or task.goal or task.title, LONGEST_PART),
        "Plan, open steps first": clip("\n".join(plan), LONGEST_PART),
        "The latest notes": notes if len(notes) <= LONGEST_PART else "…" + notes[-LONGEST_PART:],
    }
    sections = (f"{title}:\n{text}" for title, text in parts.items() if text)
    return "\n\n".join([f"The loop's task is in {lane.spec.paths.task}.", *sections])


def _detected_tidiers(workspace: Path, path: str | None) -> Mapping[str, list[str]]:
    """Return, by file glob, the commands of the formatters and linters that are both configured and installed."""

    def shows(sign: str) -> bool:
        name, _, words = sign.partition(":")
        try:
            text = read_text(workspace, name)
        except FileError:
            return False
        return text is not None and words in text

    found: dict[str, list[str]] = {}
    for globs, signs, lines in _TIDIERS:
        program = lines[0].split()[0]
        if any(map(shows, signs)) and shutil.which(workspace / program if "/" in program else program, path=path):
            for glob in globs:
                known = found.setdefault(glob, [])
                # Two formatters would undo each other.
                known += [line for line in lines if not (known and " format " in line)]
    return found
