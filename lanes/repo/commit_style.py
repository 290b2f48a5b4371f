"""Words the messages of loop-tui's own commits in the repository's style."""

import re
from pathlib import Path
from typing import NamedTuple

from lanes.repo.git import Git
from lanes.repo.trailers import BOOKKEEPING_TRAILER
from lanes.util.files import list_names, read_tail

_SCANNED_COMMITS, _SCANNED_BYTES = 30, 64 * 1024
_CONVENTIONAL = re.compile(r"(?:feat|fix|chore|docs|build|ci|perf|refactor|revert|style|test)(\([^()]+\))?!?: ")
_LINTER_SETTINGS = re.compile(r"commitlint\.config\.|\.commitlintrc|\.?cz\.(toml|json|yaml)$|cog\.toml$")
_ASKS_FOR_CONVENTION = re.compile(r"commitlint|commitizen|conventional-pre-commit|\bfeat\|")
_HOOK_SETTINGS = (".pre-commit-config.yaml", "lefthook.yml", ".husky/commit-msg", ".git/hooks/commit-msg")
_SIGN_OFF = re.compile(r"sign(ed)?-?off|\bdco\b", re.IGNORECASE)
_TICKET = r"(?P<ticket>\b(?!(?:UTF|SHA|ISO|RFC|CVE|PEP)-)[A-Z][A-Z0-9]{1,9}-\d+\b|#\d+\b)"
_TICKET_FIRST = re.compile(
    rf"(?P<type>[a-z]+(?=[(:]))?(?P<before>(?:\([^()]*\))?: \[?|[\[(]?){_TICKET}(?P<after>[\])]?[: |-]+)"
)
_TICKET_LAST = re.compile(rf"(?P<before> [\[(]?){_TICKET}(?P<after>[\])]?)$")
_TICKET_TRAILER = re.compile(rf"(?m)^(?P<label>(?!(?i:close|fix|resolve))[A-Za-z-]+:? ){_TICKET}$")  # closes no issue


class Message(NamedTuple):
    """One wording of a commit's message."""

    text: str
    is_signed_off: bool = False

    @property
    def flags(self) -> tuple[str, ...]:
        """The options that give `git commit` this message."""
        return "-m", self.text, *(["--signoff"] if self.is_signed_off else [])


def styled(git: Git, subject: str) -> str:
    """Return the plain subject as a Conventional Commit if the repository uses those, and otherwise as it is."""
    return _subjects(git, subject, _recent_messages(git))[0]


def messages_to_try(git: Git, subject: str, *, goal: str = "", tip: str = "HEAD") -> list[Message]:
    """Return the messages to offer to a `commit-msg` hook for a plain subject, the repository's own style first.

    A ticket or a sign-off is added only after a refusal. The ticket is one that the `goal`, the branch's name or a
    recent commit up to `tip` names. Each try runs all the hooks again, so only the likely combinations are offered.
    """
    recent = _recent_messages(git, tip)
    subjects = _subjects(git, subject, recent)
    branch = git.try_run("symbolic-ref", "--quiet", "--short", "HEAD").text
    ticketed = _with_ticket(subjects[0], recent, f"{goal}\n{branch}")
    texts = [*subjects[:2], *ticketed, *subjects[2:]]
    if _hook_settings_match(git.folder, _SIGN_OFF) or any("\nSigned-off-by: " in each for each in recent):
        messages = [Message(text, is_signed_off) for text in texts for is_signed_off in (False, True)]
    else:
        messages = [*map(Message, texts), *(Message(text, True) for text in (subjects[0], *ticketed[:1]))]
    return list(dict.fromkeys(messages))


def _recent_messages(git: Git, tip: str = "HEAD") -> list[str]:
    not_ours = ("--no-merges", "--invert-grep", f"--grep=^{BOOKKEEPING_TRAILER}$")
    found = git.log(f"--max-count={_SCANNED_COMMITS}", *not_ours, "-z", "--format=%B", tip, "--").text
    return [message.strip() for message in found.split("\0") if message.strip()]


def _with_ticket(subject: str, recent: list[str], named_in: str) -> list[str]:
    """Return the subject with a ticket, first placed as in the latest commit that has one. Without one, return none."""
    example = next(filter(None, (re.search(_TICKET, message) for message in recent)), None)
    project = example["ticket"].rstrip("0123456789") if example else ""
    named = (each for each in re.findall(_TICKET, named_in) if each.startswith(project))
    if not (ticket := next(named, example["ticket"] if example else None)):
        return []
    message, texts = example.string if example else "", []
    typed = _CONVENTIONAL.match(subject)
    plain, headline = subject[typed.end() :] if typed else subject, message.partition("\n")[0]
    if found := _TICKET_FIRST.match(headline.replace("!:", ":", 1)):
        texts.append(f"{'chore' if found['type'] else ''}{found['before']}{ticket}{found['after']}{plain}")
    elif found := _TICKET_LAST.search(headline):
        texts.append(f"{subject}{found['before']}{ticket}{found['after']}")
    elif found := _TICKET_TRAILER.search(message):
        texts.append(f"{subject}\n\n{found['label']}{ticket}")
    first = f"{ticket}: {plain}" if ticket[0] != "#" else f"{subject} ({ticket})"  # a line with # first is a comment
    return [*texts, f"{subject}\n\nRefs: {ticket}", first, f"[{ticket}] {plain}"]


def _subjects(git: Git, subject: str, recent: list[str]) -> list[str]:
    """Return wordings of a plain subject, the repository's own style first.

    The later ones are for a hook that wants a scope, one of its known scopes, or a short line.
    """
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
    return any(map(_LINTER_SETTINGS.match, list_names(root))) or _hook_settings_match(root, _ASKS_FOR_CONVENTION)


def _hook_settings_match(root: Path, pattern: re.Pattern[str]) -> bool:
    files = (root / name for name in _HOOK_SETTINGS)
    return any(file.is_file() and pattern.search(read_tail(file, _SCANNED_BYTES)) for file in files)
