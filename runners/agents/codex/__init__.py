"""The adapter for Codex."""

from collections.abc import Mapping
from pathlib import Path

from lanes.model.events import Event
from lanes.settings.agent import AgentSettings
from runners.agents.base import AccessLevel, Agent
from runners.agents.codex.events import parse_events
from runners.agents.codex.hooks import hooks_override
from runners.agents.codex.meter import CodexMeter
from runners.hooks.registration import HOOK_SETTINGS_PLACEHOLDER

_SANDBOXES: dict[AccessLevel, tuple[str, ...]] = {
    # Without the two folders every commit fails, and the stream does not show it.
    "work": ("--sandbox", "workspace-write", "--add-dir", "{git_common_dir}", "--add-dir", "{git_dir}"),
    "notes": ("--sandbox", "workspace-write"),
    "read": ("--sandbox", "read-only"),
}
_SKIP_PERMISSIONS = "--dangerously-bypass-approvals-and-sandbox"


class CodexAgent(Agent):
    """Runs `codex exec` with JSON output, inside Codex's sandbox unless permissions are skipped."""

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

    def sessions_folder(self, env: Mapping[str, str]) -> Path:
        return Path(env.get("CODEX_HOME") or Path(env.get("HOME") or Path.home(), ".codex"), "sessions")

    def hook_settings_argument(self, settings_file: Path) -> str:
        return hooks_override(settings_file)

    def parse_events(self, line: bytes) -> list[Event]:
        return parse_events(line)

    def create_meter(self) -> CodexMeter:
        return CodexMeter()


ADAPTER = CodexAgent()
