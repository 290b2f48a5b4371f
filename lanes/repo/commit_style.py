"""Words the subjects of loop-tui's own commits in the repository's style."""

import re
from pathlib import Path

from lanes.repo.git import Git
from lanes.repo.trailers import BOOKKEEPING_TRAILER
from lanes.util.files import list_names, read_tail

_SCANNED_COMMITS, _SCANNED_BYTES = 30, 64 * 1024
_CONVENTIONAL = re.compile(r"(?:feat|fix|chore|docs|build|ci|perf|refactor|revert|style|test)(\([^()]+\))?!?: ")
_LINTER_SETTINGS = re.compile(r"commitlint\.config\.|\.commitlintrc|\.?cz\.(toml|json|yaml)$|cog\.toml$")
_ASKS_FOR_CONVENTION = re.compile(r"commitlint|commitizen|conventional-pre-commit|\bfeat\|")
_HOOK_SETTINGS = (".pre-commit-config.yaml", "lefthook.yml", ".husky/commit-msg", ".git/hooks/commit-msg")


def styled(git: Git, subject: str) -> str:
    """Return the plain subject as a Conventional Commit if the repository uses those, and otherwise as it is."""
    return subjects_to_try(git, subject)[0]


def subjects_to_try(git: Git, subject: str) -> list[str]:
    """Return wordings of a plain subject to offer to a `commit-msg` hook, the repository's own style first.

    The later ones are for a hook that wants a scope, one of its known scopes, or a short line.
    """
    not_ours = ("--no-merges", "--invert-grep", f"--grep=^{BOOKKEEPING_TRAILER}$")
    recent = git.log(f"--max-count={_SCANNED_COMMITS}", *not_ours, "--format=%s", "HEAD", "--").text.splitlines()
    typed = [found for found in map(_CONVENTIONAL.match, recent) if found]
    kind, text = "chore", subject[:1].lower() + subject[1:]
    if subject.startswith("Revert "):
        kind, text = "revert", subject.removeprefix("Revert ")
    both = [subject, f"{kind}: {text}"]
    if 2 * len(typed) > len(recent) or _has_convention_settings(git.folder):
        both.reverse()
    scopes = ["(loop)", *[found[1] for found in typed if found[1]][:1]]
    return list(dict.fromkeys([*both, *(f"{kind}{scope}: {text}" for scope in scopes), f"{kind}: update files"]))


def _has_convention_settings(root: Path) -> bool:
    """Return whether the repository's tools ask for Conventional Commits, which its history may not show yet."""
    return any(map(_LINTER_SETTINGS.match, list_names(root))) or any(
        (root / name).is_file() and _ASKS_FOR_CONVENTION.search(read_tail(root / name, _SCANNED_BYTES))
        for name in _HOOK_SETTINGS
    )
