"""Notices a change to an agent's own settings during a run, where the sandbox could not keep them read-only."""

from collections.abc import Hashable, Mapping
from itertools import islice
from pathlib import Path

from lanes.settings.agent import AgentSettings
from lanes.settings.agent_programs import AGENT_PROGRAMS
from lanes.util.files import file_signature
from lanes.util.shell_paths import locate
from lanes.util.text import format_names
from runners.agents import AGENTS, agents_behind
from runners.sandbox.description import with_tilde

_MAX_FILES = 500  # in one folder
_UPDATED_BY_THE_AGENT = ("plugins", "local")


class SettingsWatch:
    """Remembers the state of the files that tell an agent's later sessions what to run."""

    def __init__(self, agent: AgentSettings, env: Mapping[str, str]) -> None:
        names = [name for name in agents_behind(agent) or AGENT_PROGRAMS if not AGENTS[name].subfolders_to_write(env)]
        paths = (locate(place, env)[0] for name in names for place in AGENT_PROGRAMS[name].state.settings)
        self._paths = [path for path in paths if path.name not in _UPDATED_BY_THE_AGENT]
        self._before = self._signatures()

    def describe_change(self) -> str | None:
        """Return a warning if any of the files has changed. It is not undone, because it may be the operator's."""
        before, after = self._before, self._signatures()
        changed = sorted(with_tilde(path) for path in {*before, *after} if before.get(path) != after.get(path))
        if not changed:
            return None
        return (
            f"{format_names(changed)} changed during the run; if that was not you, look at it before your next session"
        )

    def _signatures(self) -> dict[Path, Hashable]:
        files = (each for path in self._paths for each in (path, *islice(path.glob("**/*"), _MAX_FILES)))
        return {file: file_signature(file) for file in files if file.is_file()}
