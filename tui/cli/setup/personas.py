"""The part of `init` that adds personas, and suggests those that fit the repository."""

from collections.abc import Sequence

from lanes.formats.personas import DEFAULT_PERSONAS
from lanes.layouts.base import Layout
from lanes.reader.repo_state import RepoState
from lanes.settings.values import suggestion
from lanes.util.errors import UsageError
from runners.commands.init.new_loop import task_specs_of
from runners.commands.init.personas import SPECIALISTS, add_persona, suggest_personas
from runners.commands.init.writer import InitWriter
from tui.cli.common import print_text
from tui.cli.questions import confirm


def validate_personas(chosen: Sequence[str]) -> None:
    """Raise UsageError if one of these is no persona that `init` can add."""
    for key in chosen:
        if key not in SPECIALISTS:
            raise UsageError(f"there is no persona `{key}`; {suggestion(key, SPECIALISTS)}")


def offer_personas(
    files: InitWriter, repo_state: RepoState, layout: Layout, chosen: Sequence[str], *, suggest: bool
) -> None:
    """Add the chosen personas to the lanes' lists. If none is chosen, suggest some, and add them if agreed."""
    settings = dict.fromkeys(repo_state.settings_of(lane).personas for lane in task_specs_of(repo_state, layout))
    lists = [path for path in settings if path and path != DEFAULT_PERSONAS]
    if chosen and not lists:
        print_text("warning: added no persona, because no lane has a list of them; see `personas` in the settings")
    for path in lists:
        for key in chosen or (_agreed_suggestions(files, layout, path) if suggest else ()):
            add_persona(files, path, key)
            print_text(f"{path} now has {key}")


def _agreed_suggestions(files: InitWriter, layout: Layout, list_path: str) -> list[str]:
    if not (reasons := suggest_personas(files.repo, list_path)):
        return []
    print_text()
    print_text("Personas that fit this repository:")
    for key, reason in reasons.items():
        print_text(f"  {key} ({reason})")
        print_text(f"    {SPECIALISTS[key].description}")
    if confirm("Add them to the rotation? [y/N] "):
        return list(reasons)
    print_text(f"To add them: loop-tui init --layout {layout.name} {' '.join(f'--persona {key}' for key in reasons)}")
    return []
