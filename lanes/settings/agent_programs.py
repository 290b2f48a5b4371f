"""The registry of agent CLIs. To add one, add a line here, and a module `runners.agents.<name>` that sets `ADAPTER`.

An entry holds only what is needed to read the settings, and to hide an agent's login from other commands. The rest
is in the agent's adapter.
"""

from typing import NamedTuple

DEFAULT_AGENT = "claude"
TEXT_FORMAT = "text"  # the output format, and the adapter, of a `command` whose output is not parsed


class AgentState(NamedTuple):
    """Where an agent keeps its state and its login. Paths are written as in a shell: `${NAME:-~/default}/file`."""

    folders: tuple[str, ...] = ()  # writable to this agent alone
    logins: tuple[str, ...] = ()  # readable to this agent alone
    settings: tuple[str, ...] = ()  # in its folders; they name programs that its later sessions run
    variables: tuple[str, ...] = ()  # may hold its login; a name may have `*` in it


def _in_one_folder(folder: str, logins: str, settings: str, variables: str) -> AgentState:
    """Return the state of an agent that keeps all in one folder. The other arguments are names, split at spaces."""

    def inside(names: str) -> tuple[str, ...]:
        return tuple(f"{folder}/{name}" for name in names.split())

    return AgentState((folder,), inside(logins), inside(settings), tuple(variables.split()))


_CLAUDE = _in_one_folder(
    "${CLAUDE_CONFIG_DIR:-~/.claude}",
    logins=".credentials.json .credentials.json.sealed backups",
    settings="settings.json settings.local.json CLAUDE.md hooks commands agents skills plugins rules local",
    variables="ANTHROPIC_* CLAUDE_*",
)
_CLAUDE = _CLAUDE._replace(logins=(*_CLAUDE.logins, "${CLAUDE_CONFIG_DIR:-~}/.claude.json"))
_CODEX = _in_one_folder(
    "${CODEX_HOME:-~/.codex}",
    logins="auth.json .credentials.json .env",
    settings="config.toml hooks.json AGENTS.md rules prompts",
    variables="CODEX_* OPENAI_*",
)
_OPENCODE_DATA = "${XDG_DATA_HOME:-~/.local/share}/opencode"
_OPENCODE = AgentState(
    folders=(_OPENCODE_DATA, "${XDG_STATE_HOME:-~/.local/state}/opencode", "${XDG_CACHE_HOME:-~/.cache}/opencode"),
    logins=(f"{_OPENCODE_DATA}/auth.json", f"{_OPENCODE_DATA}/mcp-auth.json"),
    variables=("OPENCODE_*",),
)
_CURSOR = AgentState(
    folders=("${CURSOR_CONFIG_DIR:-~/.cursor}", "${XDG_CONFIG_HOME:-~/.config}/cursor"),
    logins=("${XDG_CONFIG_HOME:-~/.config}/cursor/auth.json",),
    settings=("${CURSOR_CONFIG_DIR:-~/.cursor}/hooks.json", "${CURSOR_CONFIG_DIR:-~/.cursor}/mcp.json"),
    variables=("CURSOR_*",),
)
_GEMINI = _in_one_folder(
    "${GEMINI_CLI_HOME:-~}/.gemini",
    logins="oauth_creds.json mcp-oauth-tokens.json .env",
    settings="settings.json GEMINI.md commands extensions",
    variables="GEMINI_* GOOGLE_API_KEY",
)
_GROK = _in_one_folder("${GROK_HOME:-~/.grok}", "auth.json", "config.toml hooks", "GROK_* XAI_*")
# The keys of model providers, for agents that work with any of them.
MODEL_KEYS = tuple(
    f"{name}_API_KEY"
    for name in (
        *("ANTHROPIC", "OPENAI", "OPENROUTER", "GEMINI", "GOOGLE_GENERATIVE_AI", "XAI", "GROQ", "MISTRAL", "DEEPSEEK"),
        *("TOGETHER", "FIREWORKS", "CEREBRAS", "MOONSHOT", "MINIMAX", "ZHIPU", "DASHSCOPE", "AI_GATEWAY"),
    )
)
_HERMES = _in_one_folder(
    "${HERMES_HOME:-~/.hermes}", "auth.json .env", "config.yaml hooks", " ".join(("HERMES_*", "NOUS_*", *MODEL_KEYS))
)
_OPENCLAW = _in_one_folder(
    "${OPENCLAW_STATE_DIR:-~/.openclaw}",
    logins="credentials agents openclaw.json .env",
    settings="openclaw.json hooks",
    variables=" ".join(("OPENCLAW_*", *MODEL_KEYS)),
)


class AgentProgram(NamedTuple):
    """What the settings may say about one agent CLI, and where it keeps its state."""

    executable: str
    state: AgentState
    keys: tuple[str, ...] = ("model", "permissions")  # those of `agent:` that it honours, besides `use` and `args`
    stream_argument: str | None = None  # turns on output that its adapter can parse from a custom `command` too
    skips_permissions: bool = False  # by default, because it could not edit anything unattended otherwise
    has_conversations: bool = False  # its adapter has `conversations`, so `attach` can open its sessions


AGENT_PROGRAMS = {
    "claude": AgentProgram(
        "claude",
        _CLAUDE,
        ("model", "permissions", "tools", "max_turns"),
        stream_argument="stream-json",
        has_conversations=True,
    ),
    "codex": AgentProgram("codex", _CODEX, stream_argument="--json", has_conversations=True),
    "opencode": AgentProgram("opencode", _OPENCODE, stream_argument="json", has_conversations=True),
    "cursor": AgentProgram("cursor-agent", _CURSOR, skips_permissions=True),
    "gemini": AgentProgram("gemini", _GEMINI, skips_permissions=True),
    "grok": AgentProgram("grok", _GROK, skips_permissions=True),
    "hermes": AgentProgram("hermes", _HERMES, skips_permissions=True),
    "openclaw": AgentProgram("openclaw", _OPENCLAW, ("model",)),
}
STREAM_ARGUMENTS = {name: each.stream_argument for name, each in AGENT_PROGRAMS.items() if each.stream_argument}
OUTPUT_FORMATS = (*STREAM_ARGUMENTS, TEXT_FORMAT)


def reports_cost(adapter: str) -> bool:
    """Return whether a run's cost can be read from the output that this adapter parses."""
    return adapter in STREAM_ARGUMENTS


def stream_format_of(executable: str) -> str | None:
    """Return the format in which a custom command's program can stream its output, or None if we parse none."""
    return next((name for name in STREAM_ARGUMENTS if AGENT_PROGRAMS[name].executable == executable), None)
