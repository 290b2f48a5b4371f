"""The adapter for opencode."""

import json
from collections.abc import Mapping
from pathlib import Path

from lanes.agent_settings import AgentSettings
from lanes.events import Event
from runners.agents.base import Access, Agent
from runners.agents.fields import Fields
from runners.agents.opencode.events import read_events
from runners.agents.opencode.meter import OpencodeMeter

PLUGIN = Path(__file__).with_name("plugin.js")
_CONFIG = "OPENCODE_CONFIG_CONTENT"  # overrides the user's and the repository's configuration


class Opencode(Agent):
    """Runs `opencode run` with JSON output, and a plugin that calls our hooks."""

    hooked_by_environment = True

    def command(self, settings: AgentSettings, *, skip_permissions: bool, access: Access = "work") -> list[str]:
        return [
            *("opencode", "run", "--format", "json", "--thinking"),
            # Without these, it takes $PWD for the working directory, and pays for a model call to make a title.
            *("--dir", "{workspace}", "--title", "loop-tui"),
            *("--print-logs", "--log-level", "ERROR"),  # only its log shows that it is waiting out a rate limit
            *(["--auto"] if skip_permissions else []),
            *(["--model", settings.model] if settings.model else []),
        ]

    def environment(self, given: Mapping[str, str], *, skip_permissions: bool, access: Access) -> dict[str, str]:
        theirs = given.get(_CONFIG, "").strip() or "{}"
        config = Fields.parse(theirs.encode(errors="replace"))
        if not config and theirs != "{}":
            return dict(given)  # an unparsable config cannot be extended; the run will warn that no hook fired
        plugins = config.raw.get("plugin")
        ours: dict[str, object] = {
            "plugin": [*(plugins if isinstance(plugins, list) else []), PLUGIN.as_uri()],
            # Otherwise the first denial ends the run, with exit status 0.
            "experimental": {"continue_loop_on_deny": True, **config["experimental"].raw},
        }
        if access == "read" and not skip_permissions:
            rules = config.raw.get("permission")
            ours["permission"] = {**({"*": rules} if isinstance(rules, str) else Fields(rules).raw), "edit": "deny"}
        return {**given, _CONFIG: json.dumps(config.raw | ours)}

    def events(self, line: bytes) -> list[Event]:
        return read_events(line)

    def meter(self) -> OpencodeMeter:
        return OpencodeMeter()
