"""An issue on a forge, and the words by which a text closes one."""

import re

from msgspec import Struct

ID_PREFIX = "issue-"  # of an item that comes from an issue; its number follows

# GitHub and Gitea act on these words in a pull request or a commit message, if a reference comes right after them.
_CLOSING_WORD = (
    r"(?i)(?<![a-z0-9])(?:clos(?:e[sd]?|ing)|fix(?:e[sd]|ing)?|resolv(?:e[sd]?|ing)|reopen(?:s|ed)?)[\s:*_`(\[<]*+"
    r"(?=(?:[\w.-]{1,100}/[\w.-]{1,100})?[#!]\d|GH-\d|https?://\S{1,300}/(?:issues|pulls?)/\d)"
)


class Issue(Struct, frozen=True):
    """An open issue."""

    number: int
    url: str
    title: str
    body: str
    author: str
    may_write: bool  # its author has write access


def without_closing_words(text: str) -> str:
    """Return the text with `Fixes #7` and its like changed to `Fixes issue #7`, on which no forge acts."""
    return re.sub(_CLOSING_WORD, lambda found: found[0] + (" issue " if found[0][-1].isalpha() else "issue "), text)
