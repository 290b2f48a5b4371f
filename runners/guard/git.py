"""Rules for git: no push, no stash, no hard reset, and no change outside the agent's own branch."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from runners.guard.command import Command, Finding, arguments, is_known, resolve, shown
from runners.guard.scope import Scope, within

_CHANGING = """add am apply checkout cherry-pick clean commit fetch filter-branch filter-repo gc init merge mv prune
    pull push rebase repack reset restore revert rm switch update-index update-ref read-tree checkout-index"""
_CHANGING_VERBS = {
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
_REBASE_VALUED = "--onto -s --strategy -X --strategy-option -x --exec"


class GitCall(NamedTuple):
    """A git command, with its global options resolved."""

    verb: str
    args: Sequence[str]
    cwd: str | None
    places: Sequence[str | None]  # the repository and the work tree that it acts on


def read_git(command: Command) -> GitCall:
    """Parse a git command. For any other program, the result's `subcommand` is empty."""
    if command.program != "git":
        return GitCall("", (), None, ())
    given = arguments(command.args, "-C -c --git-dir --work-tree --namespace --config-env", options_first=True)
    cwd = command.cwd
    for folder in filter(None, given.values("-C")):
        cwd = resolve(folder, cwd)
    if given.operand(0) == "init":
        cwd = resolve(arguments(given.operands[1:], "-b --initial-branch --template").operand(0) or ".", cwd)
    repository = given.values("--git-dir") or [command.git_dir or "."]
    places = [resolve(place, cwd) for place in repository + given.values("--work-tree")]
    return GitCall(given.operand(0), given.operands[1:], cwd, places)


def change_by(command: Command) -> str | None:
    """Return the command's name, such as `git commit`, if it is a git command that changes anything."""
    git = read_git(command)
    return f"git {git.verb}" if _changes(git) else None


def findings(command: Command, scope: Scope) -> Iterator[Finding]:
    git = read_git(command)
    if git.verb in ("push", "send-pack") or (git.verb in ("subtree", "lfs") and "push" in git.args):
        yield "push", "`git push` sends work out unchecked; commit, and it will be landed for you"
        return
    if not _changes(git) or all(place and scope.is_scratch(place) for place in git.places):
        return
    if git.verb == "stash":
        yield "stash", "`git stash` is shared by every worktree; commit the work instead"
    if git.verb == "reset" and arguments(git.args).has("--hard"):
        yield "hard_reset", "`git reset --hard` throws work away; use `git restore FILE` or `git revert`"
    if scope.branch is None:
        return
    for place in git.places:
        if place and not within(place, scope.workspace) and not scope.is_scratch(place):
            yield "other_branch", f"`git {git.verb}` would change {shown(place)}; work in your own workspace"
    if git.verb == "worktree":
        yield "other_branch", "`git worktree` changes other checkouts; read them with `git show BRANCH:FILE`"
    for name in _branches_touched(git, scope):
        if name.removeprefix("refs/heads/") not in (scope.branch, "HEAD", "") and is_known(name):
            yield "other_branch", f"`git {git.verb}` would use or change branch {shown(name)}; stay on {scope.branch}"


def _changes(git: GitCall) -> bool:
    given = arguments(git.args, "-m --message --sort --format --file")
    match git.verb:
        case "stash":
            return not git.args or git.args[0] not in ("list", "show")
        case "branch":
            return bool(_branches_named(git.args)) or arguments(git.args).has("-u --set-upstream-to --unset-upstream")
        case "tag":
            return bool(given.operands) and not given.has(f"-l --list -n -v --verify {_LIST_FILTERS}")
        case "config":
            if given.has("--get --get-all --get-regexp") or given.operand(0) in ("get", "list"):
                return False
            return len(given.operands) > 1 or given.has("--unset --unset-all --remove-section -e --edit")
        case "symbolic-ref":
            return len(given.operands) > 1 or given.has("-d --delete")
        case "apply":
            return given.has("--apply") or not given.has("--check --stat --numstat --summary")
        case "add" | "clean" | "rm" | "mv" if given.has("-n"):
            return False
    if git.verb in _CHANGING_VERBS:
        return given.operand(0) in _CHANGING_VERBS[git.verb].split()
    return git.verb in _CHANGING.split() and not given.has("--dry-run")


def _branches_touched(git: GitCall, scope: Scope) -> list[str]:
    """Return the branches that the command would switch to, create, move or delete."""
    match git.verb:
        case "checkout" | "switch":
            return _branches_entered(git, scope)
        case "branch":
            return _branches_named(git.args)
        case "update-ref":
            return arguments(git.args, "-m").operands[:1]
        case "symbolic-ref":
            given = arguments(git.args, "-m")
            return given.operands[1:] if given.operand(0) == "HEAD" else []
        case "rebase":
            given = arguments(git.args, _REBASE_VALUED)
            return given.operands[0 if given.has("--root") else 1 :]
        case "fetch" | "pull":
            targets = [refspec.partition(":")[2] for refspec in arguments(git.args, "--depth -j").operands[1:]]
            return [target for target in targets if target.startswith("refs/heads/") or not target.startswith("refs/")]
    return []


def _branches_entered(git: GitCall, scope: Scope) -> list[str]:
    creating = "-b -B --orphan" if git.verb == "checkout" else "-c -C --create --force-create --orphan"
    given = arguments(git.args, f"{creating} --conflict")
    if given.has(creating):
        return given.values(creating)
    names_files = len(given.operands) > 1 or "--" in git.args[:-1] or given.has("-p --patch --ours --theirs")
    if given.has("-d --detach") or (git.verb == "checkout" and names_files):
        return []
    name = given.operand(0)
    if name == "-":
        return ["@{-1}"]
    is_branch = name in scope.branches or name.startswith(("origin/", "refs/heads/", "@{-")) or given.has("-t --track")
    return [name] if is_branch or git.verb == "switch" else []


def _branches_named(args: Sequence[str]) -> list[str]:
    """Return the branches that `git branch` would change, given its arguments."""
    given = arguments(args, "--sort --format -u --set-upstream-to")
    if given.has("-d -D --delete -m -M --move"):
        return given.operands
    if given.has("-c -C --copy"):
        return given.operands[-1:]
    return [] if given.has(f"-l --list -a --all -r --remotes {_LIST_FILTERS}") else given.operands[:1]
