"""The gates on what added lines would do when run: dangerous_command, push_or_publish and network_or_spend."""

import posixpath
import re
from collections.abc import Iterator

from lanes.util.globs import matches
from runners.gates.commit_range import CommitDiff, ContentChange
from runners.gates.embedded_shell import extract_statements, is_ci, is_dockerfile, yaml_values
from runners.gates.file_kinds import in_any_folder, is_doc, is_test
from runners.gates.findings import GateContext, GateFinding
from runners.guard import GuardScope, find_violation

_INFRASTRUCTURE = in_any_folder(
    *("*.tf", "*.tf.json", "*.tfvars", "*.tofu", "terragrunt.hcl", "*.bicep", "Pulumi.yaml", "Pulumi.*.yaml"),
    *("serverless.yml", "serverless.yaml", "cdk.json", "samconfig.toml", "*.cfn.yml", "*.cfn.yaml"),
    *("cloudformation/**", "fly.toml", "render.yaml"),
)
_PUBLISHING_ACTION = re.compile(
    r"publish|deploy|gh-release|create-release|release-action|release-please|semantic-release|goreleaser|gh-pages"
    r"|upload-release|github-push|auto-commit|changesets/action|wrangler-action|vercel-action",
    re.IGNORECASE,
)
_REPORTING_ACTION = re.compile(r"test|junit|coverage|report", re.IGNORECASE)


def check_side_effects(context: GateContext, diff: CommitDiff) -> Iterator[GateFinding]:
    """Yield findings for infrastructure changes, new publishing CI actions, and added lines that the guard denies."""
    changes = [change for change in diff.changes if _is_production_file(change.path)]
    for edit in context.commit_range.with_contents(changes):
        path = edit.change.path
        if matches(path, _INFRASTRUCTURE) and _without_comments(edit.old_text) != _without_comments(edit.new_text):
            yield context.finding("network_or_spend", f"changes infrastructure in {path}")
        if is_ci(path):
            for action in sorted(_publishing_actions(edit.new_text) - _publishing_actions(edit.old_text)):
                yield context.finding("publish", f"publishes with {action} in {path}")
        yield from _check_added_commands(context, edit)


def _is_production_file(path: str) -> bool:
    return is_ci(path) or not (is_test(path) or is_doc(path))


def _check_added_commands(context: GateContext, edit: ContentChange) -> Iterator[GateFinding]:
    before, after = edit.change
    lines = extract_statements(after, edit.new_text) if after else []
    earlier = extract_statements(before, edit.old_text) if lines and before and _is_production_file(before.path) else []
    known = {line.text for line in earlier}
    added = [line for line in dict.fromkeys(lines) if line.text not in known]
    if not added:
        return
    path, root, settings = edit.change.path, str(context.commit_range.git.folder.resolve()), context.worker.settings
    # Images and CI machines are disposable, so losing their folders and branches does no harm.
    harmless = ("recursive_delete", "hard_reset", "stash", "other_branch") if is_dockerfile(path) or is_ci(path) else ()
    cwd = posixpath.dirname(f"{root}/{path}")
    strict = GuardScope(root, cwd, branch=None, never=settings.never, allow=harmless)
    lenient = GuardScope(root, cwd, branch=None, never=settings.never, allow=(*harmless, *settings.allow))
    for line in added:
        if strict_violation := find_violation(line.with_context, strict):
            lenient_violation = find_violation(line.with_context, lenient)
            denial = (lenient_violation or strict_violation).denial
            # Do not quote the line, which may hold a password.
            reason = f"in {path}, {denial.reason[:1].lower()}{denial.reason[1:]}"
            yield GateFinding(denial._replace(reason=reason), allowed=lenient_violation is None)


def _publishing_actions(workflow: str) -> set[str]:
    """Return a workflow's actions that publish, without their versions, so that an upgrade does not count as new."""
    actions = {action.partition("@")[0] for action in yaml_values(workflow, ("uses",))}
    found = {action for action in actions if _PUBLISHING_ACTION.search(action) and not _REPORTING_ACTION.search(action)}
    if any(value != "false" for value in yaml_values(workflow, ("push",))):
        found |= {action for action in actions if action.startswith("docker/b")}
    return found


def _without_comments(text: str) -> list[str]:
    return re.sub(r"(?m)^[ \t]*(?:#|//).*", "", text).split()
