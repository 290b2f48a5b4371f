"""What a new loopkit loop gives Claude Code: a verifier subagent, skills, a permission list and MCP servers.

The texts are in `claude/`, which mirrors a repository's `.claude/`.
"""

import json
from pathlib import Path
from typing import Any

from msgspec import Struct

from lanes.formats.json_file import parse_json
from lanes.util.errors import FileError
from lanes.util.files import read_text

MCP_FILE = ".mcp.json"

_PACKAGED_DIR = Path(__file__).with_name("claude")
_LOCAL_SETTINGS = ".claude/settings.local.json"
# Both are remote, so that opening the repository downloads and runs nothing. Claude Code expands the variable.
_SERVERS = {
    "github": {
        "type": "http",
        "url": "https://api.githubcopilot.com/mcp/",
        "headers": {"Authorization": "Bearer ${GITHUB_TOKEN:-}"},
    },
    "context7": {"type": "http", "url": "https://mcp.context7.com/mcp"},
}


class _McpFile(Struct, rename="camel"):
    mcp_servers: dict[str, Any] = {}


class _Approvals(Struct, rename="camel"):
    enabled_mcpjson_servers: list[str] = []
    enable_all_project_mcp_servers: bool = False


def files(*, with_mcp: bool) -> dict[str, str]:
    """Return the text of each file, by its path in a repository."""
    packaged = sorted(path for pattern in ("*.md", "*.json") for path in _PACKAGED_DIR.rglob(pattern))
    texts = {f".claude/{path.relative_to(_PACKAGED_DIR)}": path.read_text(encoding="utf-8") for path in packaged}
    return texts | ({MCP_FILE: json.dumps({"mcpServers": _SERVERS}, indent=2) + "\n"} if with_mcp else {})


def unapproved_servers(root: Path, workspace: Path) -> tuple[str, ...]:
    """Return the servers that we added, and that the operator has neither changed nor approved.

    Unattended, Claude Code connects to every server of a project without asking, and waits for each.
    """
    try:
        servers = parse_json(read_text(workspace, MCP_FILE) or "{}", MCP_FILE, _McpFile).mcp_servers
    except FileError:
        return ()
    try:
        approvals = parse_json(read_text(root, _LOCAL_SETTINGS) or "{}", _LOCAL_SETTINGS, _Approvals)
    except FileError:
        approvals = _Approvals()
    approved = servers if approvals.enable_all_project_mcp_servers else approvals.enabled_mcpjson_servers
    return tuple(name for name, ours in _SERVERS.items() if servers.get(name) == ours and name not in approved)
