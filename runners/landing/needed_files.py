"""Finds the ignored files of the operator's checkout without which the base is red.

It copies them into the merge queue's clone and runs the checks there. Nothing is run in the checkout.
Files of environment variables, and settings that name a server or a login, are only named and never tried: they may
point the tests at a real database.
"""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from lanes.util.globs import matches
from runners.context.shell import CheckFailure
from runners.landing.queues.merge_queue import MergeQueue
from runners.workspace.clones.setup_state import is_cache, is_within

MAX_TRIES, MAX_SECONDS = 16, 600.0
MAX_COPIED_BYTES, MAX_FILES_IN_FOLDER = 200 * 2**20, 5000
_PURPOSE = "looking for an ignored file"
_UNRELATED = (".ai", ".claude", ".idea", ".vscode", ".DS_Store", "*.log", "*.swp", "*~")
_ENV_FILES = (".env", ".env.*", ".env-*", "*.env", ".envrc", ".dev.vars", ".flaskenv")
_SETTINGS_FILES = ("*.yml", "*.yaml", "*.json", "*.toml", "*.ini", "*.cfg", "*.properties", "*conf*", "*settings*")
_SERVER_OR_LOGIN = re.compile(
    rb"(?i)(?:host(?:name)?|server|url|uri|dsn|endpoint|passw\w*|secret|token|key)\W{0,3}[:=]"
)

_Group = tuple[str, ...]  # paths that are tried only together


def find_needed_files(queue: MergeQueue, failed: CheckFailure) -> list[str]:
    """Return the ignored paths with which the failed command passes on the base, or none if there are no such paths.

    The queue must be locked. If the search runs out of tries or time, more paths than needed are returned.
    """
    context, clone, checker, tip = queue.context, queue.clone, queue.checker(""), queue.base.tip()
    if failed.timed_out or not (groups := _group_variants(_safe_to_try(queue))):
        return []
    checks, is_setup = context.worker.checks, failed.line not in context.worker.checks
    tries, deadline = iter(range(MAX_TRIES)), context.clock.monotonic() + MAX_SECONDS

    def passes(chosen: Sequence[_Group]) -> bool:
        if next(tries, None) is None or context.clock.monotonic() > deadline:
            return False
        shell, paths = checker.shell_at(tip), tuple(path for group in chosen for path in group)
        if not is_setup and shell.set_up():
            return False
        try:
            clone.copy_from_checkout(paths)
            return not (
                shell.set_up() if is_setup else shell.run_all(checks[: checks.index(failed.line) + 1], _PURPOSE)
            )
        finally:
            shell.delete_logs()  # they may quote secrets that are not known, and so not masked
            if is_setup:  # what was installed with these files must not serve a check without them
                clone.remove()

    output = failed.log.read_bytes()  # a set-up that is run again writes to the same log
    try:
        return sorted(path for group in fewest_needed(groups, passes) for path in group) if passes(groups) else []
    finally:
        failed.log.write_bytes(output)
        if not is_setup:
            checker.shell_at(tip)


def untried_settings_files(queue: MergeQueue) -> list[str]:
    """Return the ignored files that a clean copy lacks and that are not safe to try, and the folders that hold one."""
    return [path for path in _candidates(queue) if _may_name_a_server(queue.context.repo.root / path)]


def _safe_to_try(queue: MergeQueue) -> list[str]:
    return [path for path in _candidates(queue) if not _may_name_a_server(queue.context.repo.root / path)]


def _may_name_a_server(path: Path) -> bool:
    def names_one(file: Path) -> bool:
        is_settings = matches(file.name, _SETTINGS_FILES) and file.is_file()
        return matches(file.name, _ENV_FILES) or (is_settings and bool(_SERVER_OR_LOGIN.search(file.read_bytes())))

    return any(map(names_one, _walk(path)))


def fewest_needed(
    groups: Sequence[_Group], passes: Callable[[Sequence[_Group]], bool], kept: Sequence[_Group] = ()
) -> list[_Group]:
    """Return those of the groups that are needed beside `kept`, by halving. All of them together are known to pass."""
    if len(groups) == 1:
        return list(groups)
    first, second = groups[: len(groups) // 2], groups[len(groups) // 2 :]
    for half in (first, second):
        if passes([*kept, *half]):
            return fewest_needed(half, passes, kept)
    needed = fewest_needed(first, passes, [*kept, *second])
    return needed + fewest_needed(second, passes, [*kept, *needed])


def _group_variants(paths: Sequence[str]) -> list[_Group]:
    """Group files such as `db.yml` and `db.test.yml`. Without its override, one may send tests to a real database."""
    groups: dict[tuple[Path, str], _Group] = {}
    for path in map(Path, paths):
        key = path.parent, path.name.lstrip(".").partition(".")[0]
        groups[key] = (*groups.get(key, ()), str(path))
    return list(groups.values())


def _candidates(queue: MergeQueue) -> list[str]:
    """Return the ignored files and folders that a clean copy lacks, as many of the smallest as may be copied."""
    context = queue.context
    listed = context.repo.git.list_paths("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
    known = (*context.worker.settings.copy, *context.repo_state.toolchain.caches, *queue.clone.setup.load().products)
    hidden = (*context.sandbox.hide, *context.sandbox.stores)
    sizes: dict[str, int] = {}
    for path in sorted(each.rstrip("/") for each in listed):
        is_unrelated = any(matches(part, _UNRELATED) for part in path.split("/"))
        if is_unrelated or is_cache(path) or is_within(path, (*known, *sizes)):
            continue
        if not matches(path, context.spec.paths.inputs) and (size := _size_to_copy(context.repo.root, path, hidden)):
            sizes[path] = size
    chosen, total = [], 0
    for path in sorted(sizes, key=sizes.__getitem__):
        if (total := total + sizes[path]) <= MAX_COPIED_BYTES:
            chosen.append(path)
    return sorted(chosen)


def _size_to_copy(root: Path, path: str, hidden: Sequence[Path]) -> int:
    """Return about how many bytes a copy takes. It is 0 if there are only caches, or if a part must not be copied."""
    size = 0
    for count, entry in enumerate(_walk(root / path)):
        real = Path(os.path.realpath(entry))
        is_barred = any(map(real.is_relative_to, hidden)) or not os.access(real, os.R_OK)
        if is_barred or count > MAX_FILES_IN_FOLDER or entry.name == ".git" or (entry.is_symlink() and real.is_dir()):
            return 0
        if real.is_file() and not is_cache(str(entry.relative_to(root))):
            size += real.stat().st_size + 1
    return size


def _walk(path: Path) -> Iterator[Path]:
    yield path
    for folder, folders, files in os.walk(path):
        yield from (Path(folder, name) for name in (*folders, *files))
