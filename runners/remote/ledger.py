"""Reads and writes the shared ledger: a chain of commits whose messages hold facts, one JSON object a line."""

from collections.abc import Iterator, Sequence

import msgspec

from lanes import facts
from lanes.cron import parse_cron
from lanes.errors import LoopError
from lanes.facts import Entry
from lanes.git import Git
from lanes.pattern import Pattern
from lanes.times import is_moment
from runners.remote.outward import SHARED_KINDS, without_machine
from runners.remote.refs import LEDGER, SHARED, seal

HEADING = "loop-tui ledger 1"
FACTS_A_COMMIT = 200

_decode = msgspec.json.Decoder(Entry).decode
_NAME, _COMMIT = Pattern(r"(?:[A-Za-z0-9][\w.-]*)?"), Pattern("[0-9a-f]*")


def append(git: Git, tip: str, entries: Sequence[Entry]) -> str:
    """Commit the facts on top of `tip`, and return the new tip. It takes effect only once it is pushed."""
    for start in range(0, len(entries), FACTS_A_COMMIT):
        lines = (msgspec.json.encode(entry).decode() for entry in entries[start : start + FACTS_A_COMMIT])
        tip = seal(git, "\n".join([HEADING, "", *lines, ""]), *filter(None, [tip]))
    return tip


def read(git: Git, tip: str, after: str) -> Iterator[Entry]:
    """Yield the valid facts in the commits after `after` up to `tip`. Raise LoopError for an unreadable commit."""
    for text in git.names("log", "-z", "--reverse", "--format=%h %B", tip, "--not", *filter(None, [after]), "--"):
        commit, _, message = text.partition(" ")
        heading, *lines = message.split("\n")
        try:
            if heading != HEADING:
                raise ValueError("it is in another format")
            entries = [_decode(line) for line in lines if line]
        except (ValueError, RecursionError) as error:
            cure = "a newer loop-tui may have written it, so upgrade this one"
            raise LoopError(f"commit {commit} of {SHARED}/{LEDGER} cannot be read ({error}); {cure}") from None
        yield from (msgspec.structs.replace(each, fact=without_machine(each.fact)) for each in entries if _is_fit(each))


def _is_fit(entry: Entry) -> bool:
    """Return whether a fact from the remote is safe to store.

    Its names become paths here, and its commits become arguments to git. Nothing is lost by dropping a signal that
    names an invalid run, because it was refused anyway.
    """
    fact = entry.fact
    names = [entry.lane, *(getattr(fact, field, None) or "" for field in ("run", "root", "parent"))]
    is_plain = all(map(_NAME.fullmatch, names)) and all(map(_COMMIT.fullmatch, _commits_in(fact)))
    return is_plain and isinstance(fact, SHARED_KINDS) and is_moment(entry.at) and _has_sound_times(fact)


def _has_sound_times(fact: facts.Fact) -> bool:
    """Return whether the fact's times are valid. Facts are permanent, so one that no screen can show must stay out."""
    if isinstance(fact, facts.Scheduled) and fact.cron:
        try:
            parse_cron(fact.cron)
        except ValueError:
            return False
        return is_moment(fact.due) and abs(fact.utc_offset) < 86400
    holder = fact.orders if isinstance(fact, facts.Started) else fact
    return is_moment(getattr(holder, "until", None) or 0)


def _commits_in(fact: facts.Fact) -> tuple[str, ...]:
    match fact:
        case facts.Settled():
            return *fact.commits, fact.candidate.commit if fact.candidate else ""
        case facts.Landing():
            return fact.source, fact.checked.old, fact.checked.new
        case facts.Synced():
            return fact.onto, fact.shared, *fact.moved.values()
        case facts.Measured():
            return (fact.commit,)
        case facts.Held():
            return (fact.base,)
    return ()
