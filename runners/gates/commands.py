"""The gates on what added lines would do when run: dangerous_command, push_or_publish and network_or_spend."""

import posixpath
import re
from collections.abc import Iterator

from lanes.globs import matches
from lanes.pattern import Pattern
from runners.gates.executed import is_ci, is_dockerfile, shell_lines, yaml_values
from runners.gates.findings import Case, Finding
from runners.gates.kinds import anywhere, is_doc, is_test
from runners.gates.work import Diff, Edit

_INFRASTRUCTURE = anywhere(
    *("*.tf", "*.tf.json", "*.tfvars", "*.tofu", "terragrunt.hcl", "*.bicep", "Pulumi.yaml", "Pulumi.*.yaml"),
    *("serverless.yml", "serverless.yaml", "cdk.json", "samconfig.toml", "*.cfn.yml", "*.cfn.yaml"),
    *("cloudformation/**", "fly.toml", "render.yaml"),
)
_PUBLISHING_ACTION = Pattern(
    r"publish|deploy|gh-release|create-release|release-action|release-please|semantic-release|goreleaser|gh-pages"
    r"|upload-release|github-push|auto-commit|changesets/action|wrangler-action|vercel-action",
    re.IGNORECASE,
)
_REPORTING_ACTION = Pattern(r"test|junit|coverage|report", re.IGNORECASE)


def side_effects(case: Case, diff: Diff) -> Iterator[Finding]:
    """Yield findings for infrastructure changes, new publishing CI actions, and added lines that the guard denies."""
    changes = [change for change in diff.changes if _is_live(change.path)]
    for edit in case.work.edits(changes):
        path = edit.change.path
        if matches(path, _INFRASTRUCTURE) and _without_comments(edit.old_text) != _without_comments(edit.new_text):
            yield case.finding("network_or_spend", f"changes infrastructure in {path}")
        if is_ci(path):
            for action in sorted(_publishers(edit.new_text) - _publishers(edit.old_text)):
                yield case.finding("publish", f"publishes with {action} in {path}")
        yield from _added_commands(case, edit)


def _is_live(path: str) -> bool:
    return is_ci(path) or not (is_test(path) or is_doc(path))


def _added_commands(case: Case, edit: Edit) -> Iterator[Finding]:
    before, after = edit.change
    lines = shell_lines(after, edit.new_text) if after else []
    earlier = shell_lines(before, edit.old_text) if lines and before and _is_live(before.path) else []
    known = {line.text for line in earlier}
    added = [line for line in dict.fromkeys(lines) if line.text not in known]
    if not added:
        return
    from runners.guard import Scope, judge  # it loads a shell parser, which most landings never need

    path, root, policy = edit.change.path, str(case.work.git.folder.resolve()), case.lane.policy
    # Images and CI machines are disposable, so losing their folders and branches does no harm.
    harmless = ("recursive_delete", "hard_reset", "stash", "other_branch") if is_dockerfile(path) or is_ci(path) else ()
    cwd = posixpath.dirname(f"{root}/{path}")
    strict = Scope(root, cwd, branch=None, never=policy.never, allow=harmless)
    lenient = Scope(root, cwd, branch=None, never=policy.never, allow=(*harmless, *policy.allow))
    for line in added:
        if would := judge(line.in_context, strict):
            standing = judge(line.in_context, lenient)
            found = standing or would
            # Do not quote the line, which may hold a password. Drop the advice to the agent after the semicolon.
            reason = f"in {path}, {found.reason[:1].lower()}{found.reason[1:].partition('; ')[0]}"
            yield Finding(found._replace(reason=reason), allowed=standing is None)


def _publishers(workflow: str) -> set[str]:
    """Return a workflow's actions that publish, without their versions, so that an upgrade does not count as new."""
    actions = {action.partition("@")[0] for action in yaml_values(workflow, ("uses",))}
    found = {action for action in actions if _PUBLISHING_ACTION.search(action) and not _REPORTING_ACTION.search(action)}
    if any(value != "false" for value in yaml_values(workflow, ("push",))):
        found |= {action for action in actions if action.startswith("docker/b")}
    return found


def _without_comments(text: str) -> list[str]:
    return re.sub(r"(?m)^[ \t]*(?:#|//).*", "", text).split()
