"""The gates that need only a path: protected_path and identity_level_write."""

from collections.abc import Iterator

from lanes.globs import matches
from runners.gates.findings import Case, Finding
from runners.gates.kinds import anywhere, is_test
from runners.gates.work import Diff

# Matched in lower case, because some file systems ignore case.
_INSTRUCTIONS = anywhere("claude.md", "claude.local.md", "agents.md", "agents.override.md", "gemini.md")
_IDENTITY = (
    *_INSTRUCTIONS,
    *anywhere(".claude", ".claude/**", ".cursor/**", ".codex/**", ".gemini/**", ".opencode/**", ".agents/**"),
    *anywhere(".mcp.json", ".cursorrules", ".windsurfrules", ".clinerules", ".clinerules/**", ".windsurf/**"),
    *("opencode.json", "opencode.jsonc", ".aider.conf.yml", ".roo/**", ".vscode/mcp.json"),
    *(".ai/method.md", ".ai/loop-prompt.md", ".github/copilot-instructions.md", ".github/instructions/**"),
    *("codeowners", ".github/codeowners", ".gitlab/codeowners", "docs/codeowners", ".github/agents/**"),
)


def trespasses(case: Case, diff: Diff) -> Iterator[Finding]:
    """Yield findings for changed paths that the lane's path rules deny."""
    strict = case.territory._replace(allow=())
    for path in (path for change in diff.changes for path in change.paths):
        if case.work.is_operators(diff, path):
            continue
        on_base = path in case.work.on_base
        if would := strict.objection(path, on_base=on_base):
            standing = case.territory.objection(path, on_base=on_base)
            found = standing or would
            if "merged_migration" in found.cure:  # the hook's wording is advice to the agent
                found = found._replace(reason=f"touches {path}, a merged migration")
            yield Finding(found, allowed=standing is None)


def identity_writes(case: Case, diff: Diff) -> Iterator[Finding]:
    """Yield findings for changes to files that instruct or configure agents, other than the lane's own."""
    for path in (path for change in diff.changes for path in change.paths):
        if _is_identity(path) and not (matches(path, case.lane.spec.paths.own) or case.work.is_operators(diff, path)):
            yield case.finding("identity_level_write", f"touches {path}, which governs agents")


def _is_identity(path: str) -> bool:
    folder, _, name = path.rpartition("/")
    # Exclude documentation such as docs/agents.md, and test fixtures: agents do not load them.
    is_page = folder and name.islower() and matches(name, _INSTRUCTIONS) and not matches(f"{folder}/x", _IDENTITY)
    is_fixture = not path.startswith(".") and is_test(f"{folder}/") and not matches(name.lower(), _INSTRUCTIONS)
    return matches(path.lower(), _IDENTITY) and not (is_page or is_fixture)
