"""The adapter for opencode."""

import json
import re
from collections.abc import Mapping
from pathlib import Path

from lanes.model.events import Event
from lanes.settings.agent import AgentSettings
from lanes.settings.agent_programs import MODEL_KEYS
from lanes.util.shell_paths import locate
from runners.agents.base import AccessLevel, Agent
from runners.agents.json_fields import JsonFields
from runners.agents.opencode.conversations import OpencodeConversations
from runners.agents.opencode.events import parse_events
from runners.agents.opencode.meter import OpencodeMeter
from runners.agents.sandbox_needs import AWS, AZURE, GOOGLE_CLOUD, combine, settings_text
from runners.sandbox.policy import AgentNeeds

PLUGIN = Path(__file__).with_name("plugin.js")
_CONFIG_VARIABLE = "OPENCODE_CONFIG_CONTENT"  # overrides the user's and the repository's configuration
_CONFIG_FOLDER = "${XDG_CONFIG_HOME:-~/.config}/opencode"
_PROVIDERS = {
    "amazon-bedrock": AWS,
    "google-vertex": GOOGLE_CLOUD,
    "google-vertex-anthropic": GOOGLE_CLOUD,
    "azure": AZURE,
    "github-copilot": AgentNeeds(variables=("GITHUB_TOKEN",)),
    "huggingface": AgentNeeds(variables=("HF_TOKEN",)),
}


class OpencodeAgent(Agent):
    """Runs `opencode run` with JSON output, and a plugin that calls our hooks."""

    conversations = OpencodeConversations()
    hooks_via_environment = True
    npm_package = "opencode-ai"
    secret_variables = ("ANTHROPIC_API_KEY", "OPENAI_API_KEY")

    def command(self, settings: AgentSettings, *, skip_permissions: bool, access: AccessLevel = "work") -> list[str]:
        return [
            *("opencode", "run", "--format", "json", "--thinking"),
            # Without these, it takes $PWD for the working directory, and pays for a model call to make a title.
            *("--dir", "{workspace}", "--title", "loop-tui"),
            *("--print-logs", "--log-level", "ERROR"),  # only its log shows that it is waiting out a rate limit
            *(["--auto"] if skip_permissions else []),
            *(["--model", settings.model] if settings.model else []),
        ]

    def environment(
        self, base_env: Mapping[str, str], *, skip_permissions: bool, access: AccessLevel
    ) -> dict[str, str]:
        existing = base_env.get(_CONFIG_VARIABLE, "").strip() or "{}"
        config = JsonFields.parse(existing.encode(errors="replace"))
        if not config and existing != "{}":
            return dict(base_env)  # an unparsable config cannot be extended; the run will warn that no hook fired
        plugins = config.raw.get("plugin")
        overrides: dict[str, object] = {
            "plugin": [*(plugins if isinstance(plugins, list) else []), PLUGIN.as_uri()],
            # Otherwise the first denial ends the run, with exit status 0.
            "experimental": {"continue_loop_on_deny": True, **config["experimental"].raw},
        }
        if access == "read" and not skip_permissions:
            rules = config.raw.get("permission")
            overrides["permission"] = {
                **({"*": rules} if isinstance(rules, str) else JsonFields(rules).raw),
                "edit": "deny",
            }
        return {**base_env, _CONFIG_VARIABLE: json.dumps(config.raw | overrides)}

    def provider_needs(self, settings: AgentSettings, env: Mapping[str, str], workspace: Path) -> AgentNeeds:
        folders = (locate(_CONFIG_FOLDER, env)[0], workspace, workspace / ".opencode")
        files = [folder / name for folder in folders for name in ("opencode.json", "opencode.jsonc", "config.json")]
        text = settings_text([*files, *locate("${OPENCODE_CONFIG}", env)]) + env.get(_CONFIG_VARIABLE, "")
        models = [settings.model or "", *settings.command, *settings.args, *re.findall(r'model"\s*:\s*"([^"]*)', text)]
        providers = {match[1] for model in models if (match := re.match(r"(?:--model=)?(\w[\w-]*)/", model))}
        keys = [f"{name.upper().replace('-', '_')}_API_KEY" for name in providers]
        own = AgentNeeds(variables=(*MODEL_KEYS, *keys, *re.findall(r"\{env:(\w+)\}", text)), make=(_CONFIG_FOLDER,))
        return combine([own, *(_PROVIDERS[name] for name in providers & _PROVIDERS.keys())])

    def parse_events(self, line: bytes) -> list[Event]:
        return parse_events(line)

    def create_meter(self) -> OpencodeMeter:
        return OpencodeMeter()


ADAPTER = OpencodeAgent()
