"""The adapter for Codex."""

import json
import re
from collections.abc import Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

from lanes.model.events import Event
from lanes.settings.agent import AgentSettings
from runners.agents.base import AccessLevel, Agent, Payer
from runners.agents.codex.conversations import CodexConversations
from runners.agents.codex.events import parse_events
from runners.agents.codex.hooks import hooks_override
from runners.agents.codex.meter import CodexMeter
from runners.agents.codex.rollout import sessions_folder
from runners.agents.json_fields import JsonFields
from runners.agents.sandbox_needs import AWS, combine, settings_text
from runners.hooks.registration import HOOK_SETTINGS_PLACEHOLDER
from runners.sandbox.policy import AgentNeeds

_SANDBOXES: dict[AccessLevel, tuple[str, ...]] = {
    # Without the git folder every commit fails, and the stream does not show it.
    "work": ("--sandbox", "workspace-write", "--add-dir", "{git_dir}"),
    "notes": ("--sandbox", "workspace-write"),
    "read": ("--sandbox", "read-only"),
}
_SKIP_PERMISSIONS = "--dangerously-bypass-approvals-and-sandbox"
_KEY_VARIABLE = re.compile(r"""\benv_key\s*=\s*["']?(\w+)""")
_PROVIDER = re.compile(r"""\bmodel_provider\s*=\s*["']?([\w.-]+)""")
_HEADER_VARIABLES = re.compile(r"\benv_http_headers(?:\s*=\s*\{[^}]*|\][^\[]*)")


class CodexAgent(Agent):
    """Runs `codex exec` with JSON output, inside Codex's sandbox unless it is in ours or permissions are skipped."""

    conversations = CodexConversations()
    npm_package = "@openai/codex"
    secret_variables = ("CODEX_API_KEY",)
    folder_variables = ("CODEX_HOME",)

    def command(self, settings: AgentSettings, *, skip_permissions: bool, access: AccessLevel = "work") -> list[str]:
        sandbox = _SANDBOXES[access]
        if any(word.partition("=")[0] in ("-s", "--sandbox") for word in settings.args):
            sandbox = sandbox[2:]  # Codex refuses the option twice
        return [
            *("codex", "exec", "--json"),
            *([_SKIP_PERMISSIONS] if skip_permissions else [*sandbox, "-c", "approval_policy=never"]),
            *("-c", HOOK_SETTINGS_PLACEHOLDER),
            *("-c", "allow_login_shell=false"),  # /etc/profile may replace the PATH that the run is given
            *(["--model", settings.model] if settings.model else []),
            "-",
        ]

    def inside_sandbox(
        self, argv: Sequence[str], settings: AgentSettings, access: AccessLevel, workspace: Path | None
    ) -> list[str]:
        # Its own sandbox cannot start inside ours.
        return ["danger-full-access" if option == "--sandbox" else word for option, word in pairwise(["", *argv])]

    def provider_needs(self, settings: AgentSettings, env: Mapping[str, str], workspace: Path) -> AgentNeeds:
        files = (*self.sessions_folder(env).parent.glob("*config.toml"), Path("/etc/codex/config.toml"))
        text = "\n".join([settings_text(files), *settings.command, *settings.args])
        headers = re.findall(r"""=\s*["'](\w+)""", " ".join(_HEADER_VARIABLES.findall(text)))
        keys = AgentNeeds(variables=(*_KEY_VARIABLE.findall(text), *headers))
        return combine([keys, AWS]) if "amazon-bedrock" in text else keys

    def payer(self, settings: AgentSettings, env: Mapping[str, str], project_files: Sequence[Path]) -> Payer | None:
        home = self.sessions_folder(env).parent
        top_level = re.split(r"(?m)^\s*\[", settings_text([home / "config.toml"]))[0]
        providers = _PROVIDER.findall("\n".join([top_level, *settings.command, *settings.args]))
        if providers and providers[-1] != "openai":
            return Payer(f"uses the provider {providers[-1]}, at that provider's prices")
        if key := super().payer(settings, env, project_files):
            return key
        login = JsonFields.parse(settings_text([home / "auth.json"]).encode())
        if login["tokens"] and login.text("auth_mode") != "apikey":
            return Payer("runs on your ChatGPT subscription", is_billed=False)
        return Payer.api_key("its login") if login.text("OPENAI_API_KEY") else None

    def answer_schema_options(self, schema: Mapping[str, Any], folder: Path) -> list[str]:
        (file := folder / "answer-schema.json").write_text(json.dumps(_strict(schema)))
        return ["--output-schema", str(file)]

    def sessions_folder(self, env: Mapping[str, str]) -> Path:
        return sessions_folder(env)

    def hook_settings_argument(self, settings_file: Path) -> str:
        return hooks_override(settings_file)

    def parse_events(self, line: bytes) -> list[Event]:
        return parse_events(line)

    def create_meter(self) -> CodexMeter:
        return CodexMeter()


def _strict(schema: Mapping[str, Any]) -> dict[str, Any]:
    """Return the schema as OpenAI's strict mode needs it: with every property required, and no other allowed."""
    if properties := {name: _strict(each) for name, each in schema.get("properties", {}).items()}:
        return {**schema, "properties": properties, "required": list(properties), "additionalProperties": False}
    return {**schema, "items": _strict(schema["items"])} if "items" in schema else dict(schema)


ADAPTER = CodexAgent()
