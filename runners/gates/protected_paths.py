"""The gates that need only a path: protected_path, identity_level_write, and the rule ci_change."""

from collections.abc import Iterator

from lanes.util.globs import matches
from runners.gates.commit_range import CommitDiff
from runners.gates.file_kinds import CI_FILES, in_any_folder, is_test
from runners.gates.findings import GateContext, GateFinding

# Matched in lower case, because some file systems ignore case.
_INSTRUCTIONS = in_any_folder("claude.md", "claude.local.md", "agents.md", "agents.override.md", "gemini.md")
_IDENTITY = (
    *_INSTRUCTIONS,
    *in_any_folder(".claude", ".claude/**", ".cursor/**", ".codex/**", ".gemini/**", ".opencode/**", ".agents/**"),
    *in_any_folder(".mcp.json", ".cursorrules", ".windsurfrules", ".clinerules", ".clinerules/**", ".windsurf/**"),
    *("opencode.json", "opencode.jsonc", ".aider.conf.yml", ".roo/**", ".vscode/mcp.json"),
    *(".ai/method.md", ".ai/loop-prompt.md", ".github/copilot-instructions.md", ".github/instructions/**"),
    *("codeowners", ".github/codeowners", ".gitlab/codeowners", "docs/codeowners", ".github/agents/**"),
)
_CI_DEFINITIONS = (*CI_FILES, ".github/actions/**", ".woodpecker/**", "Jenkinsfile")


def check_protected_paths(context: GateContext, diff: CommitDiff) -> Iterator[GateFinding]:
    """Yield findings for changed paths that the lane's path rules deny."""
    strict = context.path_rules._replace(allow=())
    for path in (path for change in diff.changes for path in change.paths):
        if context.commit_range.is_operator_change(diff, path):
            continue
        on_base = path in context.commit_range.base_versions
        if strict_denial := strict.denial_for(path, on_base=on_base):
            lenient_denial = context.path_rules.denial_for(path, on_base=on_base)
            denial = lenient_denial or strict_denial
            rules = context.path_rules if lenient_denial else strict
            # A merged migration is the one denial that depends on the base. Its own reason is advice to the agent.
            if denial != rules.denial_for(path, on_base=False):
                denial = denial._replace(reason=f"touches {path}, a merged migration")
            yield GateFinding(denial, allowed=lenient_denial is None)


def check_identity_writes(context: GateContext, diff: CommitDiff) -> Iterator[GateFinding]:
    """Yield findings for changes to files that instruct or configure agents, other than the lane's own."""
    for path in (path for change in diff.changes for path in change.paths):
        if _is_identity_file(path) and not (
            matches(path, context.worker.spec.paths.own_files) or context.commit_range.is_operator_change(diff, path)
        ):
            yield context.finding("identity_level_write", f"touches {path}, which governs agents")


def check_ci_changes(context: GateContext, diff: CommitDiff) -> Iterator[GateFinding]:
    """Yield findings for changes to CI in a lane that opens pull requests.

    The push would run them with the repository's secrets before anyone has read them. And an agent that is told to
    mend failing CI must not do so by turning it off.
    """
    for path in (path for change in diff.changes for path in change.paths):
        if context.worker.settings.opens_pull_requests and matches(path, _CI_DEFINITIONS):
            yield context.finding("ci_change", f"changes {path}, which CI would run as soon as it is pushed")


def _is_identity_file(path: str) -> bool:
    folder, _, name = path.rpartition("/")
    # Exclude a manual's page named agents.md, and test fixtures: agents do not load them.
    is_page = folder and name.islower() and matches(name, _INSTRUCTIONS) and not matches(f"{folder}/x", _IDENTITY)
    is_fixture = not path.startswith(".") and is_test(f"{folder}/") and not matches(name.lower(), _INSTRUCTIONS)
    return matches(path.lower(), _IDENTITY) and not (is_page or is_fixture)
