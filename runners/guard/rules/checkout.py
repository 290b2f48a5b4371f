"""Rules for the operator's own checkout, where git's state is theirs and uncommitted files may be their only copy."""

import os
import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase

from lanes.util.text import format_names
from runners.guard.command import (
    UNKNOWN,
    UNSET,
    ParsedArgs,
    RuleMatch,
    ShellCommand,
    for_display,
    is_known,
    parse_args,
    resolve_path,
)
from runners.guard.find_args import parse_find
from runners.guard.rules.deletes import covers
from runners.guard.rules.git import GitCall, is_mutating, parse_git
from runners.guard.rules.writes import written_by_copy
from runners.guard.scope import GuardScope, is_within

RULE = "operator_files"
_RESTORE_ADVICE = "name each file of your own, as in `git restore FILE`, or undo your edit with another edit"
_DELETE_ADVICE = "remove only the files that you made, by name"
_OVERWRITE_ADVICE = "change it with an edit, or write to another name"
# These change the operator's other branches, settings or means of recovery.
_CHANGE_THE_REPOSITORY = (
    *("switch", "branch", "update-ref", "symbolic-ref", "worktree", "config", "remote", "reflog", "prune"),
    *("filter-branch", "filter-repo"),
)


def check(command: ShellCommand, scope: GuardScope) -> Iterator[RuleMatch]:
    """Check a command in the checkout. Outside a run, only `git stash` and `git reset --hard` are denied."""
    git = parse_git(command)
    if not scope.is_in_checkout or (git and (not is_mutating(git) or all(map(scope.is_scratch, git.target_paths)))):
        return
    if git and git.subcommand == "stash":
        yield RuleMatch("stash", "`git stash` takes the operator's uncommitted edits too", "commit the work instead")
    if git and git.subcommand == "reset" and parse_args(git.args).has("--hard --merge"):
        yield RuleMatch("hard_reset", "`git reset --hard` throws work away", "use `git restore FILE` or `git revert`")
    if scope.branch is None:
        return
    if git:
        yield from _check_branches(git, scope)
        yield from _check_git_discards(git, scope)
    else:
        yield from _check_named(
            f"`{command.program}` would delete", _deleted(command), command.cwd, scope, _DELETE_ADVICE
        )
        # A name that is known only when the line runs is allowed, since it is nearly always a new file.
        overwritten = filter(is_known, _overwritten(command))
        harm = f"`{command.program or '>'}` would overwrite"
        yield from _check_named(harm, overwritten, command.cwd, scope, _OVERWRITE_ADVICE)


def _check_branches(git: GitCall, scope: GuardScope) -> Iterator[RuleMatch]:
    parsed = parse_args(git.args, "--onto -s --strategy -X --strategy-option -x --exec --conflict")
    match git.subcommand:
        case "switch" | "checkout" if list(git.args) == [scope.branch]:
            changes = False
        case "checkout":
            changes = not _checked_out_paths(git, parsed) and bool(parsed.operands or parsed.has("--detach"))
        case "rebase":
            changes = any(name != scope.branch for name in parsed.operands[0 if parsed.has("--root") else 1 :])
        case "fetch" | "pull":
            changes = any(re.search(r":(refs/heads/|(?!refs/).)", refspec) for refspec in parsed.operands[1:])
        case "gc":
            changes = parsed.has("--prune")
        case _:
            changes = git.subcommand in _CHANGE_THE_REPOSITORY
    if changes:
        harm = f"`git {git.subcommand}` would change the operator's branches or repository"
        advice = f"stay on {scope.branch}; `git show BRANCH:FILE` reads a file, and `git restore FILE` restores one"
        yield RuleMatch("other_branch", harm, advice)


def _checked_out_paths(git: GitCall, parsed: ParsedArgs) -> Sequence[str]:
    """Return the paths that `git checkout` would restore. There are none if it would switch to a branch or commit."""
    if "--" in git.args:
        return git.args[git.args.index("--") + 1 :]
    if parsed.has("-b -B --orphan -t --track --detach"):
        return []
    if parsed.has("--ours --theirs -p --patch"):
        return parsed.operands
    first = parsed.operand(0)
    is_path = "*" in first or first.startswith(":") or os.path.lexists(resolve_path(first, git.cwd) or "")
    return parsed.operands[0 if is_path else 1 :]


def _check_git_discards(git: GitCall, scope: GuardScope) -> Iterator[RuleMatch]:
    name = f"`git {git.subcommand}`"
    parsed = parse_args(git.args, "-s --source -e --exclude --conflict")
    discards_all = False
    match git.subcommand:
        case "restore" if parsed.has("-W --worktree") or not parsed.has("-S --staged"):
            yield from _check_restore(name, parsed.operands, git, scope)
        case "checkout" if paths := _checked_out_paths(git, parsed):
            yield from _check_restore(name, paths, git, scope)
        case "checkout" | "switch":
            discards_all = parsed.has("-f --force --discard-changes -p --patch --pathspec-from-file")
        case "clean":
            paths = list(map(_from_pathspec, parsed.operands))
            if not paths or any(
                covers(resolve_path(path, git.cwd) or "/", scope.workspace) or UNKNOWN in path for path in paths
            ):
                yield RuleMatch(RULE, f"{name} deletes the operator's untracked or ignored files too", _DELETE_ADVICE)
            yield from _check_named(f"{name} would delete", paths, git.cwd, scope, _DELETE_ADVICE)
        case "rm" if not parsed.has("--cached"):
            paths = list(map(_from_pathspec, parsed.operands))
            yield from _check_named(
                f"{name} would delete",
                paths,
                git.cwd,
                scope._replace(operator_files=scope.operator_edits),
                _DELETE_ADVICE,
            )
        case "mv" if parsed.has("-f --force"):
            yield from _check_named(f"{name} would overwrite", parsed.operands[-1:], git.cwd, scope, _OVERWRITE_ADVICE)
        case "add" if not parsed.has("-u --update"):
            everything = [scope.workspace] if parsed.has("-A --all") else []
            paths = list(map(_from_pathspec, parsed.operands)) or everything
            untracked = scope if parsed.has("-f --force") else scope._replace(operator_files=scope.operator_untracked)
            sweeping = [path for path in paths if not _names_one_file(path, git.cwd)]
            yield from _check_named(f"{name} would stage", sweeping, git.cwd, untracked, "add your own files by name")
        case "checkout-index":
            discards_all = parsed.has("-f --force") and not parsed.has("--prefix")
        case "read-tree":
            discards_all = parsed.has("--reset") and parsed.has("-u")
        case "submodule":
            discards_all = parsed.has("-f --force")
        case "sparse-checkout":
            discards_all = parsed.operand(0) != "disable"
        case "apply" if parsed.has("-R --reverse") and not parsed.has("--cached"):
            discards_all = parsed.operand(0) in ("", "-")  # as in `git diff | git apply -R`
    if discards_all:
        yield RuleMatch(RULE, f"{name} in this form discards the operator's uncommitted files too", _RESTORE_ADVICE)


def _check_restore(name: str, pathspecs: Sequence[str], git: GitCall, scope: GuardScope) -> Iterator[RuleMatch]:
    """Deny all but named files, because the operator may have begun to edit others since the run started."""
    paths = list(map(_from_pathspec, pathspecs))
    if not paths or not all(_names_one_file(path, git.cwd) for path in paths):
        yield RuleMatch(RULE, f"{name} of more than named files discards the operator's edits too", _RESTORE_ADVICE)
    yield from _check_named(f"{name} would discard", paths, git.cwd, scope, "undo your own edit with another edit")


def _from_pathspec(pathspec: str) -> str:
    """Return a pathspec as a shell word. In a pathspec `*` matches across folders, and magic may match anything."""
    return (
        f"/{UNKNOWN}"
        if pathspec.startswith(":")
        else pathspec.replace("*", f"./{UNKNOWN}" if pathspec[:1] == "*" else UNKNOWN)
    )


def _names_one_file(word: str, cwd: str | None) -> bool:
    path = resolve_path(word, cwd)
    return path is not None and is_known(path) and not posixpath.isdir(path)


def _deleted(command: ShellCommand) -> list[str]:
    """Return the words for the paths that a command other than git would remove or move away."""
    parsed = parse_args(command.args, "-n -s -t --target-directory" if command.program in ("shred", "mv") else "")
    match command.program:
        case "rm" | "unlink" | "shred" | "rimraf":
            return parsed.operands
        case "mv":
            return parsed.operands if parsed.has("-t --target-directory") else parsed.operands[:-1]
        case "find" if (find := parse_find(command.args)).deletes:
            return find.results
        case "rsync" if any(name.startswith("--del") for name, _ in parsed.options) and not parsed.has("-n --dry-run"):
            return parsed.operands[-1:]
    return []


def _overwritten(command: ShellCommand) -> list[str]:
    """Return the words for the files whose whole content a command would replace."""
    parsed = parse_args(command.args, "-s -r --size")
    match command.program:
        case "cp" | "mv" | "ln" | "install" if not parse_args(command.args).has("-n --no-clobber"):
            return [
                word
                for word in written_by_copy(command.args, command.cwd, moves=False)
                if _names_one_file(word, command.cwd)
            ]
        case "tee" if not parsed.has("-a --append"):
            return parsed.operands
        case "truncate":
            return parsed.operands
        case "dd":
            return [word[3:] for word in command.args if word.startswith("of=")]
    return [word for word in command.outputs if word not in command.appended]


def _check_named(
    harm: str, words: Iterable[str], cwd: str | None, scope: GuardScope, advice: str
) -> Iterator[RuleMatch]:
    """Yield a match if any of the words covers one of the operator's files."""
    for path in filter(None, (resolve_path(word, cwd) for word in words)):
        if files := _operator_files_at(path, scope):
            yield RuleMatch(RULE, f"{harm} the operator's uncommitted {for_display(format_names(files))}", advice)


def _operator_files_at(pattern: str, scope: GuardScope) -> list[str]:
    """Return the operator's files that the absolute path or glob names, or that are in a folder that it names."""
    if "\0" in pattern:
        return []
    pattern = posixpath.join(os.path.realpath(posixpath.dirname(pattern)), posixpath.basename(pattern))
    has_unknown_part, is_glob = not is_known(pattern), any(mark in pattern for mark in "*?[")
    glob = re.sub(f"[{UNKNOWN}{UNSET}*]+", "*", pattern[:1000])

    def is_covered(file: str) -> bool:
        if is_within(pattern, file):  # the file itself, or something in a folder that is listed as a whole
            return has_unknown_part or is_glob or os.path.lexists(pattern)
        if has_unknown_part:
            return fnmatchcase(file, glob) or fnmatchcase(file, f"{glob}/*")
        return covers(pattern, file) if is_glob else is_within(file, pattern)

    files = ((name, f"{scope.workspace}/{name}") for name in scope.operator_files)
    return [name for name, file in files if is_covered(file) and os.path.lexists(file)]
