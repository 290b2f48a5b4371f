"""Rules for git: no push, and without the sandbox no change to another repository."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from runners.guard.command import RuleMatch, ShellCommand, for_display, parse_args, resolve_path
from runners.guard.scope import GuardScope, is_within

_MUTATING_SUBCOMMANDS = """add am apply checkout cherry-pick clean commit fetch filter-branch filter-repo gc init
    merge mv prune pull push rebase repack reset restore revert rm switch update-index update-ref read-tree
    checkout-index"""
_MUTATING_ACTIONS = {
    "bisect": "start good bad old new skip reset run",
    "notes": "add append copy edit merge remove prune",
    "reflog": "expire delete drop",
    "remote": "add remove rm rename set-url set-head set-branches prune update",
    "sparse-checkout": "init set add reapply disable",
    "submodule": "add init deinit update sync set-url set-branch",
    "subtree": "add merge pull push",
    "worktree": "add remove move prune lock unlock repair",
}
_LIST_FILTERS = "--contains --no-contains --merged --no-merged --points-at"


class GitCall(NamedTuple):
    """A git command, with its global options resolved."""

    subcommand: str
    args: Sequence[str]
    cwd: str | None
    target_paths: Sequence[str | None]  # the repository and the work tree that it acts on


def parse_git(command: ShellCommand) -> GitCall | None:
    """Parse a git command. Return None for any other program."""
    if command.program != "git":
        return None
    parsed = parse_args(command.args, "-C -c --git-dir --work-tree --namespace --config-env", options_first=True)
    cwd = command.cwd
    for folder in filter(None, parsed.values("-C")):
        cwd = resolve_path(folder, cwd)
    if parsed.operand(0) == "init":
        cwd = resolve_path(parse_args(parsed.operands[1:], "-b --initial-branch --template").operand(0) or ".", cwd)
    repository = parsed.values("--git-dir") or [command.git_dir or "."]
    target_paths = [resolve_path(path, cwd) for path in repository + parsed.values("--work-tree")]
    return GitCall(parsed.operand(0), parsed.operands[1:], cwd, target_paths)


def mutating_command(command: ShellCommand) -> str | None:
    """Return the command's name, such as `git commit`, if it is a git command that changes anything."""
    git = parse_git(command)
    return f"git {git.subcommand}" if git and is_mutating(git) else None


def check(command: ShellCommand, scope: GuardScope) -> Iterator[RuleMatch]:
    if not (git := parse_git(command)):
        return
    if git.subcommand in ("push", "send-pack") or (git.subcommand in ("subtree", "lfs") and "push" in git.args):
        yield RuleMatch("push", "`git push` sends work out unchecked", "commit, and it will be landed for you")
        return
    if scope.is_confined or scope.branch is None or not is_mutating(git):
        return
    for path in git.target_paths:
        if path and not is_within(path, scope.workspace) and not scope.is_scratch(path):
            yield RuleMatch(
                "other_branch", f"`git {git.subcommand}` would change {for_display(path)}", "work in your own workspace"
            )


def is_mutating(git: GitCall) -> bool:
    """Return whether the command changes a repository or its files."""
    parsed = parse_args(git.args, "-m --message --sort --format --file")
    match git.subcommand:
        case "stash":
            return not git.args or git.args[0] not in ("list", "show")
        case "branch":
            sets_upstream = parse_args(git.args).has("-u --set-upstream-to --unset-upstream")
            return sets_upstream or bool(_branch_command_targets(git.args))
        case "tag":
            return bool(parsed.operands) and not parsed.has(f"-l --list -n -v --verify {_LIST_FILTERS}")
        case "config":
            if parsed.has("--get --get-all --get-regexp") or parsed.operand(0) in ("get", "list"):
                return False
            return len(parsed.operands) > 1 or parsed.has("--unset --unset-all --remove-section -e --edit")
        case "symbolic-ref":
            return len(parsed.operands) > 1 or parsed.has("-d --delete")
        case "apply":
            return parsed.has("--apply") or not parsed.has("--check --stat --numstat --summary")
        case "add" | "clean" | "rm" | "mv" if parsed.has("-n"):
            return False
    if git.subcommand in _MUTATING_ACTIONS:
        return parsed.operand(0) in _MUTATING_ACTIONS[git.subcommand].split()
    return git.subcommand in _MUTATING_SUBCOMMANDS.split() and not parsed.has("--dry-run")


def _branch_command_targets(args: Sequence[str]) -> list[str]:
    """Return the branches that `git branch` would change, given its arguments."""
    parsed = parse_args(args, "--sort --format -u --set-upstream-to")
    if parsed.has("-d -D --delete -m -M --move"):
        return parsed.operands
    if parsed.has("-c -C --copy"):
        return parsed.operands[-1:]
    return [] if parsed.has(f"-l --list -a --all -r --remotes {_LIST_FILTERS}") else parsed.operands[:1]
