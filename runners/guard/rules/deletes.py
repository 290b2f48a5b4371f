"""The rule against recursive deletes of the whole workspace, its git history, or anything outside it.

What is outside is left to the sandbox where there is one, and scratch folders may always be deleted.
"""

from collections.abc import Iterator
from fnmatch import fnmatchcase

from runners.guard.command import UNKNOWN, UNSET, RuleMatch, ShellCommand, for_display, parse_args, resolve_path
from runners.guard.find_args import parse_find
from runners.guard.scope import GuardScope, is_within

_GIT_FOLDERS = (".git", ".git/objects", ".git/refs")


def check(command: ShellCommand, scope: GuardScope) -> Iterator[RuleMatch]:
    if command.program == "rm" and (parsed := parse_args(command.args)).has("-r -R --recursive"):
        name, targets = "rm -r", parsed.operands
    elif command.program == "find" and (find := parse_find(command.args)).deletes:
        name, targets = "find", find.results
    else:
        return
    for target in targets:
        if target in (f"{UNSET}/", f"{UNSET}/*"):
            yield RuleMatch(
                "recursive_delete", f"`{name}` would delete / if the variable is empty", "write it as `${NAME:?}`"
            )
        elif (path := resolve_path(target, command.cwd)) and (found := _check_target(name, path, scope)):
            yield found


def _check_target(name: str, path: str, scope: GuardScope) -> RuleMatch | None:
    """Return what the command `name` would destroy by deleting the path, or None if that is safe."""
    if path.endswith(("/*", "/**")):
        path = path.rpartition("/")[0] or "/"  # deleting a folder's contents counts as deleting it
    if covers(path, scope.workspace):
        loss, advice = "the whole workspace", "name the folders to remove"
    elif any(covers(path, f"{scope.workspace}/{part}") for part in _GIT_FOLDERS):
        loss, advice = "the repository's history", "leave .git alone"
    elif scope.is_confined or is_within(path, scope.workspace) or scope.is_scratch(path):
        return None
    else:
        shown = for_display(path.partition(f"/{UNKNOWN}")[0] or "/")
        loss, advice = f"{shown}, which is outside the workspace", "leave it to the operator"
    return RuleMatch("recursive_delete", f"`{name}` would delete {loss}", advice)


def covers(pattern: str, path: str) -> bool:
    """Return whether the glob matches the path or one of its parent folders."""
    globs, names = pattern.rstrip("/").split("/"), path.split("/")
    return len(globs) <= len(names) and all(map(_matches_name, globs, names))


def _matches_name(glob: str, name: str) -> bool:
    hidden = name.startswith(".") and not glob.startswith(".")
    return glob == name or (not hidden and len(glob) < 256 and fnmatchcase(name, glob))
