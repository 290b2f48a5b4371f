"""Finds the provider and the login that Claude Code will use, from its variables and its settings files."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from lanes.settings.agent_programs import AGENT_PROGRAMS
from lanes.util.shell_paths import locate
from runners.agents.base import Payer
from runners.agents.sandbox_needs import AWS, AZURE, GOOGLE_CLOUD, settings_text
from runners.sandbox.policy import AgentNeeds

(STATE_FOLDER,) = AGENT_PROGRAMS["claude"].state.folders


class Cloud(NamedTuple):
    """A cloud provider that serves Claude's models."""

    name: str
    needs: AgentNeeds


_CLOUDS = {
    "BEDROCK": Cloud("Amazon Bedrock", AWS),
    "MANTLE": Cloud("Amazon Bedrock", AWS),
    "ANTHROPIC_AWS": Cloud("AWS", AWS),
    "VERTEX": Cloud("Google Vertex AI", GOOGLE_CLOUD),
    "FOUNDRY": Cloud("Microsoft Foundry", AZURE),
}
_CLOUD_SWITCH = re.compile(r'CLAUDE_CODE_USE_(\w+)"?\s*[:=]\s*"?(?i:1|true|yes|on)\b')
_KEY_SOURCES = ("ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_API_KEY", "apiKeyHelper")  # each is preferred to a subscription


def clouds_in_use(env: Mapping[str, str], project_files: Sequence[Path]) -> list[Cloud]:
    """Return the cloud providers that a variable or a settings file switches on."""
    switches = _CLOUD_SWITCH.findall(" ".join([settings_of(env, project_files), *map("=".join, env.items())]))
    return [_CLOUDS[name] for name in switches if name in _CLOUDS]


def find_payer(env: Mapping[str, str], project_files: Sequence[Path]) -> Payer | None:
    """Return who pays, or None if Claude Code seems not to be logged in."""
    if clouds := clouds_in_use(env, project_files):
        return Payer(f"is billed by the token, by {clouds[0].name}")
    settings = settings_of(env, project_files)
    login = settings_text([locate(STATE_FOLDER, env)[0] / ".credentials.json"])
    has_subscription = bool(env.get("CLAUDE_CODE_OAUTH_TOKEN")) or "claudeAiOauth" in login
    for source in _KEY_SOURCES:
        if env.get(source) or re.search(rf'"{source}"\s*:\s*"[^"]', settings):
            key = Payer.api_key(source if env.get(source) else f"its settings ({source})")
            return Payer(f"{key.text}, not to your subscription") if has_subscription else key
    if has_subscription:
        return Payer("runs on your subscription", is_billed=False)
    profile = settings_text([locate("${CLAUDE_CONFIG_DIR:-~}/.claude.json", env)[0]])
    return Payer.api_key("its login") if re.search(r'"primaryApiKey"\s*:\s*"[^"]', profile) else None


def settings_of(env: Mapping[str, str], project_files: Sequence[Path]) -> str:
    """Return the text of all its settings files, the project's last."""
    files = (locate(STATE_FOLDER, env)[0] / "settings.json", Path("/etc/claude-code/managed-settings.json"))
    return settings_text([*files, *project_files])
