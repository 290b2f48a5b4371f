"""Finds and masks what must not be committed: local paths, user and machine names, secrets and private names."""

import getpass
import os
import re
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from lanes.util.files import read_text
from lanes.util.masking import MASK, find_known_secrets
from lanes.util.secret_patterns import find_secrets

DENYLIST = "private_denylist.local.txt"
DENYLISTS = tuple(f"{folder}{DENYLIST}" for folder in (".b3ehive/looper/", ".cron/looper/", ".cron/", ".ops/", ""))

_REST = r"""[^\s"'`<>|,;:)\]}]*"""
_START = r"(?:(?<=file://)|(?<![\w./~*}>-]))"
_LOCAL_PATH = re.compile(
    rf"{_START}(?:/(?:home|Users|root|mnt|media|Volumes|private|tmp|var|opt|srv|data|workspaces?)/(?=[\w.])"
    rf"|~[\w-]*/(?=[\w.])|[A-Za-z]:[\\/](?=[\w\\])|\\\\\w[\w.-]+\\(?=\w)){_REST}"
)
_EMAIL_ADDRESS = re.compile(
    r"(?<![\w.+-])(?!git@)[\w.+-]{1,64}@(?!example\.)(?:[A-Za-z][\w-]{0,62}\.){1,6}[A-Za-z]{2,24}\b"
)
_KEY_BLOCK = re.compile(
    r"-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?:(?!-----).)*(?:-----END.*?-----)?", re.S
)
# User and machine names that identify nobody, and that any report may use as ordinary words.
_GENERIC_NAME = re.compile(
    r"root|users?|admin|runner|ubuntu|debian|localhost|build|test|agent|worker|node|main|master|loop(?:er)?|.{0,2}"
    r"|dev|app|work|code|docker|sandbox|server",
    re.IGNORECASE,
)


class LeakKind(NamedTuple):
    """A kind of private text: how it is described, and what replaces it when it is masked."""

    description: str
    mask: str = "[private]"


_PATH = LeakKind("an absolute local path", "[path]")
_USER_NAME = LeakKind("a user's name", "[user]")
_MACHINE_NAME = LeakKind("the machine's name", "[machine]")


class Leak(NamedTuple):
    """The position and kind of some private text. It holds none of the text, so it is safe to print."""

    line: int
    kind: str  # its description
    mask: str
    start: int
    end: int


def find_leaks(text: str, root: Path) -> list[Leak]:
    """Return the leaks in the text, in order, merging those that overlap."""
    ends = [found.end() for found in re.finditer("\n", text)]
    found: list[Leak] = []
    for start, end, kind in sorted(_spans(text, root), key=lambda span: (span[0], -span[1])):
        if found and start < found[-1].end:
            found[-1] = found[-1]._replace(end=max(end, found[-1].end))
        else:
            found.append(Leak(bisect_right(ends, start) + 1, kind.description, kind.mask, start, end))
    return found


def mask_leaks(text: str, root: Path) -> str:
    """Return the text with paths in the repository made relative, and other leaks replaced by a word in brackets."""
    text = re.sub(rf"{_START}{re.escape(str(root))}/(?=[\w.])", "", text)
    parts, at = [], 0
    for leak in find_leaks(text, root):
        parts += [text[at : leak.start], leak.mask]
        at = leak.end
    return "".join([*parts, text[at:]])


def _spans(text: str, root: Path) -> Iterator[tuple[int, int, LeakKind]]:
    for pattern, kind in _patterns(text, root):
        yield from ((*found.span(), kind) for found in pattern.finditer(text) if found[0])
    for block in _KEY_BLOCK.finditer(text):
        if find_secrets(block[0]):
            yield *block.span(), LeakKind("a private key")


def _patterns(text: str, root: Path) -> Iterator[tuple[re.Pattern[str], LeakKind]]:
    for secret, name in find_known_secrets(text).items():
        yield re.compile(re.escape(secret)), LeakKind(f"the value of {name}", MASK)
    for secret, description in find_secrets(text).items():
        yield re.compile(re.escape(secret)), LeakKind(description)
    yield _LOCAL_PATH, _PATH
    for folder in {str(root), os.environ.get("HOME", "").rstrip("/")} - {"", "/"}:
        yield re.compile(rf"{_START}{re.escape(folder)}(?![\w-]){_REST}"), _PATH
    yield _EMAIL_ADDRESS, LeakKind("an e-mail address")
    for name, kind in _own_names():
        if not _GENERIC_NAME.fullmatch(name):
            yield re.compile(rf"(?<![^\W_]){re.escape(name)}(?![^\W_])", re.IGNORECASE), kind
    for name in DENYLISTS:
        for number, line in enumerate((read_text(root, name) or "").split("\n"), 1):
            if line.strip() and not line.lstrip().startswith("#"):
                kind = LeakKind(f"what line {number} of {DENYLIST} names")
                yield from ((each, kind) for each in _denylist_patterns(line.strip()))


def _own_names() -> Iterator[tuple[str, LeakKind]]:
    with suppress(KeyError, OSError):  # an account may have no name
        yield getpass.getuser(), _USER_NAME
    machine = os.uname().nodename
    yield from ((name, _MACHINE_NAME) for name in (machine, machine.partition(".")[0]))


def _denylist_patterns(pattern: str) -> Iterator[re.Pattern[str]]:
    """Yield a denylist line as a literal pattern, and also as a regular expression if it is a valid one."""
    yield re.compile(re.escape(pattern), re.IGNORECASE)
    with suppress(re.error, OverflowError, RecursionError):
        yield re.compile(pattern, re.IGNORECASE)
