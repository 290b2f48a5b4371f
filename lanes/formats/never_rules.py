"""Finds the commands and paths that a repository's instructions say are never to be run or changed."""

import re
import shutil
from collections.abc import Iterator
from pathlib import Path

from lanes.formats.instructions_block import instruction_files, without_instructions_block
from lanes.util.files import read_text

_RUN_VERBS = "run|execute|invoke"
_USE_VERBS = "use|call|do"
_CHANGE_VERBS = "edit|hand-edit|modify|change|touch|alter|update|rewrite|write|overwrite|delete|remove|commit|read"
_VERB = f"(?:{_RUN_VERBS}|{_USE_VERBS}|{_CHANGE_VERBS})"
_FILLER = (
    "ever|manually|directly|the|a|an|any|anything|files?|folder|directory|command|generated|bare|in|inside|under|to"
)
_AND = r"(?:, *|,? +(?:or|nor|and) +|/)"
# The verb must act on the name itself: "never put a secret in `config.py`" leaves that file free.
_RULE = re.compile(
    rf"\bnever:? +(?:(?:ever|manually|directly),? +)*(?P<verbs>{_VERB}(?:{_AND}{_VERB})*:? +(?:(?:{_FILLER}) +)*)?"
    rf"(?P<names>`[^`]+`(?:{_AND}`[^`]+`)*)(?P<rest>(?:`[^`]*`|[^.;(\u2014\u2013`])*)",
    re.IGNORECASE,
)
# Conditional rules are skipped: the `never` setting has no conditions, so it would forbid more than they do.
_CONDITION = re.compile(r"\b(?:without|unless|except|if|when|while|before|until)\b|^ +(?:on|in|with|from) +`", re.I)
_NEVER_TITLE = re.compile(r"\W*(?:you must |things to )?never(?: do)?(?: th\w+| the following)?\W*", re.IGNORECASE)
_BULLET = re.compile(r" *(?:[-*+]|\d+[.)]) +")
_PROGRAM = re.compile(r"[a-z][\w+-]*|\./[\w./-]+")
# Recognised by name, because a forbidden tool may not be installed.
_TOOLS = re.compile(
    r"pip3?|pipx|pipenv|poetry|uv|conda|npm|npx|yarn|pnpm|bun|cargo|go|make|git|gh|docker(-compose)?|kubectl|helm"
    r"|terraform|sudo|brew|apt(-get)?|python3?|black|curl|wget"
)


def read_never_rules(root: Path) -> list[str]:
    """Return the commands and paths that the repository's instruction files forbid, ignoring our own block."""
    texts = (without_instructions_block(read_text(root, name) or "") for name in instruction_files(root))
    return list(dict.fromkeys(rule for text in texts for rule in parse_never_rules(text)))


def parse_never_rules(text: str) -> Iterator[str]:
    """Yield each command or path that the text forbids unconditionally."""
    for statement in _statements(text):
        for rule in _RULE.finditer(statement):
            if not _CONDITION.search(rule["rest"]):
                names = (name.strip() for name in re.findall("`([^`]+)`", rule["names"]))
                yield from (
                    name for name in names if name.isprintable() and _is_command_or_path(name, rule["verbs"] or "")
                )


def _statements(text: str) -> Iterator[str]:
    """Yield each paragraph and list item as one line. An item under the title "Never" is prefixed with that word."""
    text = re.sub(r"^ *(```|~~~).*?^ *\1", "", text.replace("\xa0", " "), flags=re.DOTALL | re.MULTILINE)
    under_never = False
    for block in filter(str.strip, re.split(rf"\n\s*\n|\n(?={_BULLET.pattern}|#)", text)):
        bullet = _BULLET.match(block)
        words = " ".join(block[bullet.end() if bullet else 0 :].split())
        words = re.sub(r"(`[^`]*`)|[*_]", lambda found: found[1] or "", words)
        if not bullet:
            under_never = bool(_NEVER_TITLE.fullmatch(words))
        yield f"never {words}" if bullet and under_never else words


def _is_command_or_path(name: str, verbs: str) -> bool:
    """Return whether the name is a command or a path that fits the verbs, and not a piece of code."""
    if not name or re.search(r"[()<>{}=]", name):
        return False
    program, *arguments = name.split()
    if re.search(rf"\b(?:{_CHANGE_VERBS})\b", verbs, re.IGNORECASE):
        return not arguments and bool(re.search(r"[/.*]|file$", name))
    if re.search(rf"\b(?:{_RUN_VERBS})\b", verbs, re.IGNORECASE):
        return not program.startswith("-")
    return bool(_PROGRAM.fullmatch(program) and (_TOOLS.fullmatch(program) or "/" in program or shutil.which(program)))
