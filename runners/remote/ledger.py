"""Reads and writes the shared ledger: a chain of commits whose messages hold facts, one JSON object a line."""

import re
from collections.abc import Iterator, Sequence

import msgspec

from lanes.formats.cron import parse_cron
from lanes.record import facts
from lanes.record.facts import StoredFact
from lanes.repo.git import Git
from lanes.util.errors import LoopError
from lanes.util.times import is_valid_timestamp
from runners.remote.outgoing import SHARED_KINDS, without_local_details
from runners.remote.refs import LEDGER, SHARED, deterministic_commit

HEADING = "loop-tui ledger 1"
FACTS_PER_COMMIT = 200

_decode = msgspec.json.Decoder(StoredFact).decode
_NAME, _COMMIT = re.compile(r"(?:[A-Za-z0-9][\w.@-]*)?"), re.compile("[0-9a-f]*")


def append(git: Git, tip: str, stored_facts: Sequence[StoredFact]) -> str:
    """Commit the facts on top of `tip`, and return the new tip. It takes effect only once it is pushed."""
    for start in range(0, len(stored_facts), FACTS_PER_COMMIT):
        lines = (msgspec.json.encode(stored).decode() for stored in stored_facts[start : start + FACTS_PER_COMMIT])
        tip = deterministic_commit(git, "\n".join([HEADING, "", *lines, ""]), *filter(None, [tip]))
    return tip


def read(git: Git, tip: str, after: str) -> Iterator[StoredFact]:
    """Yield the valid facts in the commits after `after` up to `tip`. Raise LoopError for an unreadable commit."""
    for text in git.list_paths("log", "-z", "--reverse", "--format=%h %B", tip, "--not", *filter(None, [after]), "--"):
        commit, _, message = text.partition(" ")
        heading, *lines = message.split("\n")
        try:
            if heading != HEADING:
                raise ValueError("it is in another format")
            stored_facts = [_decode(line) for line in lines if line]
        except (ValueError, RecursionError) as error:
            remedy = "a newer loop-tui may have written it, so upgrade this one"
            raise LoopError(f"commit {commit} of {SHARED}/{LEDGER} cannot be read ({error}); {remedy}") from None
        yield from (
            msgspec.structs.replace(each, fact=without_local_details(each.fact))
            for each in stored_facts
            if _is_safe_to_store(each)
        )


def _is_safe_to_store(stored: StoredFact) -> bool:
    """Return whether a fact from the remote is safe to store.

    Its names become paths here, and its commits become arguments to git. Nothing is lost by dropping a signal that
    names an invalid run, because it was refused anyway.
    """
    fact = stored.fact
    names = [stored.lane, *(getattr(fact, field, None) or "" for field in ("run", "root", "parent"))]
    if isinstance(fact, facts.PullRequestChanged) and (ours := fact.pull_request):
        if not ours.branch.startswith("loop/"):  # it is pushed to, by force
            return False
        names.append(ours.key)
    is_plain = all(map(_NAME.fullmatch, names)) and all(map(_COMMIT.fullmatch, _commits_in(fact)))
    return is_plain and isinstance(fact, SHARED_KINDS) and is_valid_timestamp(stored.at) and _has_valid_times(fact)


def _has_valid_times(fact: facts.Fact) -> bool:
    """Return whether the fact's times are valid. Facts are permanent, so one that no screen can show must stay out."""
    if isinstance(fact, facts.ScheduleChanged) and fact.cron:
        try:
            parse_cron(fact.cron)
        except ValueError:
            return False
        return is_valid_timestamp(fact.due) and abs(fact.utc_offset) < 86400
    holder = fact.orders if isinstance(fact, facts.SupervisorStarted) else fact
    return is_valid_timestamp(getattr(holder, "until", None) or 0)


def _commits_in(fact: facts.Fact) -> tuple[str, ...]:
    match fact:
        case facts.RunSettled():
            merge = fact.merged.commit if fact.merged else ""
            return *fact.commits, fact.candidate.commit if fact.candidate else "", merge
        case facts.PullRequestChanged() if fact.pull_request:
            return tuple(commit for each in fact.pull_request.pushes for commit in (each.onto, each.head))
        case facts.PullRequestPolled():
            return fact.status.head, fact.status.merged_as, *(each.commit for each in fact.status.comments)
        case facts.LandingStarted():
            return fact.source, fact.checked.old, fact.checked.new
        case facts.WorkspaceSynced():
            return fact.onto, fact.shared, *fact.moved.values()
        case facts.MetricsMeasured():
            return (fact.commit,)
        case facts.EnginePaused():
            return (fact.base,)
    return ()
