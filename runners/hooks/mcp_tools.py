"""Denies a call to an MCP server if the tool's name says that it pushes, publishes, spends or deletes.

Inside the sandbox the project's servers are allowed as a whole, and the sandbox cannot see what they do elsewhere.
"""

import re
from itertools import pairwise
from pathlib import Path

from msgspec import Struct

from lanes.formats.json_file import parse_json
from lanes.model.side_effects import Denial, deny_unless_allowed
from lanes.util.errors import FileError
from lanes.util.files import read_text
from runners.hooks.config import HookConfig

_LOCAL_SETTINGS = ".claude/settings.local.json"
_READING_WORDS = {"get", "list", "read", "search", "find", "describe", "show", "view", "fetch"}
_WORDS_BY_RULE = {
    "push": {"push", "merge"},
    "publish": {"publish", "release", "send", "post", "reply", "comment", "create pull"},
    "network_or_spend": {"deploy", "deployment", "provision", "upload", "purchase", "pay", "payment", "refund"},
    "delete_or_destructive_write": {"delete", "remove", "drop", "destroy", "truncate", "purge"},
}
_KNOWN_WORDS = _READING_WORDS.union(*_WORDS_BY_RULE.values())


class _LocalSettings(Struct, rename="camel"):
    disabled_mcpjson_servers: list[str] = []


def check_mcp_tool(config: HookConfig, tool: str) -> Denial | None:
    """Return the denial of a tool with a name such as `mcp__github__merge_pull_request`, if any."""
    server, _, name = tool.removeprefix("mcp__").partition("__")
    if server in _servers_turned_off(config):
        return Denial("network_or_spend", f"the server {server} is turned off", f"turning it on in {_LOCAL_SETTINGS}")
    words = [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)]
    words += [" ".join(pair) for pair in pairwise(words)]
    # The first word that we know decides: `get_pull_request` reads, and `delete_list` does not.
    if next((word for word in words if word in _KNOWN_WORDS), "") in _READING_WORDS:
        return None
    reason = f"by its name, {tool} changes something outside the workspace"
    rules = (rule for rule, known in _WORDS_BY_RULE.items() if known.intersection(words))
    return next(filter(None, (deny_unless_allowed(rule, reason, config.path_rules.allow) for rule in rules)), None)


def _servers_turned_off(config: HookConfig) -> list[str]:
    """Return the servers that the operator turned off in their checkout. A clone lacks the file that says so."""
    try:
        text = read_text(Path(config.checkout), _LOCAL_SETTINGS) or "{}"
        names = parse_json(text, _LOCAL_SETTINGS, _LocalSettings).disabled_mcpjson_servers
    except FileError:  # Claude Code ignores such a file too
        return []
    return [re.sub(r"[^A-Za-z0-9_-]", "_", name) for name in names]
