"""The adapter for Codex."""

from collections.abc import Mapping
from pathlib import Path

from lanes.agent_settings import AgentSettings
from lanes.events import Event
from runners.agents.base import Access, Agent
from runners.agents.codex.events import read_events
from runners.agents.codex.meter import CodexMeter
from runners.hooks.wiring import SETTINGS

_SANDBOXES: dict[Access, tuple[str, ...]] = {
    # Without the two folders every commit fails, and the stream does not show it.
    "work": ("--sandbox", "workspace-write", "--add-dir", "{git_common_dir}", "--add-dir", "{git_dir}"),
    "notes": ("--sandbox", "workspace-write"),
    "read": ("--sandbox", "read-only"),
}
_SKIP = "--dangerously-bypass-approvals-and-sandbox"


class Codex(Agent):
    """Runs `codex exec` with JSON output, inside Codex's sandbox unless permissions are skipped."""

    def command(self, settings: AgentSettings, *, skip_permissions: bool, access: Access = "work") -> list[str]:
        sandbox = _SANDBOXES[access]
        if any(word.partition("=")[0] in ("-s", "--sandbox") for word in settings.args):
            sandbox = sandbox[2:]  # Codex refuses the option twice
        return [
            *("codex", "exec", "--json"),
            *([_SKIP] if skip_permissions else [*sandbox, "-c", "approval_policy=never"]),
            *("-c", SETTINGS),
            *("-c", "allow_login_shell=false"),  # /etc/profile may replace the PATH that the run is given
            *(["--model", settings.model] if settings.model else []),
            "-",
        ]

    def sessions_folder(self, env: Mapping[str, str]) -> Path:
        return Path(env.get("CODEX_HOME") or Path(env.get("HOME") or Path.home(), ".codex"), "sessions")

    def hook_argument(self, settings_file: Path) -> str:
        from runners.agents.codex.hooks import hooks_override

        return hooks_override(settings_file)

    def events(self, line: bytes) -> list[Event]:
        return read_events(line)

    def meter(self) -> CodexMeter:
        return CodexMeter()
