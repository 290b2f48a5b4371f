"""The real Codex, opencode and Gemini CLI beside Claude Code, against one scripted model where only loopback exists."""

import json
import subprocess
from pathlib import Path

from tests.support.programs import require
from tests.support.project import LOOP_TUI, OWNER, path_with_stand_ins
from tests.support.real_agents.claude import ScriptedClaude
from tests.support.real_agents.model import conversation

CODEX_CONFIG = """\
model = "gpt-5.5"
model_provider = "scripted"
web_search = "disabled"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
features = {plugins = false, remote_plugin = false, apps = false, daemon_auto_start = false, daemon_updates = false}
model_providers.scripted = {name = "scripted", base_url = "URL/v1", env_key = "SCRIPTED_KEY", wire_api = "responses"}
"""
GEMINI_SETTINGS = {
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "privacy": {"usageStatisticsEnabled": False},
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
}
OPENCODE_OFF = ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD", "CLAUDE_CODE")


class ScriptedAgents(ScriptedClaude):
    """A ScriptedClaude that also sets up Codex, opencode and Gemini CLI."""

    PROGRAMS = ("claude", "codex", "opencode", "gemini")

    def __enter__(self):
        node = require("node")  # for Codex's launcher and Gemini CLI
        super().__enter__()
        (self.bin / "node").symlink_to(node)
        url, self.codex_home = self.env["ANTHROPIC_BASE_URL"], Path(self.env["HOME"], ".codex")
        self.codex_home.mkdir()
        (self.codex_home / "config.toml").write_text(CODEX_CONFIG.replace("URL", url))
        gemini_home = Path(self.env["HOME"], ".gemini")
        gemini_home.mkdir()
        (gemini_home / "settings.json").write_text(json.dumps(GEMINI_SETTINGS))
        opencode = {
            "share": "disabled",
            "enabled_providers": ["anthropic"],
            "provider": {"anthropic": {"options": {"baseURL": f"{url}/v1", "apiKey": "dummy"}}},
        }
        self.env |= {f"OPENCODE_DISABLE_{name}": "1" for name in OPENCODE_OFF} | {
            "PATH": path_with_stand_ins(self.env["PATH"]),
            "SCRIPTED_KEY": "dummy",
            "OPENCODE_CONFIG_CONTENT": json.dumps(opencode),
            "GEMINI_API_KEY": "dummy",
            "GOOGLE_GEMINI_BASE_URL": url,
            "npm_config_offline": "true",
            "npm_config_registry": url,
        }
        return self

    def loop_tui(self, project, *args):
        """Run a loop-tui command in the project, inside the model's namespace."""
        env = self.env | {name: project.env[name] for name in ("XDG_STATE_HOME", "GIT_CONFIG_NOSYSTEM", OWNER)}
        command = self.inside([LOOP_TUI, *args])
        env["PWD"] = str(project.root)  # as a shell would leave it
        return subprocess.run(
            command, cwd=project.root, env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True
        )

    def conversations(self):
        """Return the conversation of each request that offered tools, as JSON text."""
        return [json.dumps(conversation(request)) for request in self.requests() if request.get("tools")]
