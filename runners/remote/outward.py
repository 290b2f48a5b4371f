"""Which facts other machines get, and in what shape: no process, local path, secret or output of a command."""

import re
from collections.abc import Callable
from typing import Any

import msgspec
from msgspec import structs

from lanes import facts
from lanes.facts import Entry, Fact
from lanes.privacy import sanitised
from lanes.process import ELSEWHERE
from lanes.repo import Repo
from runners.gates.secrets import redacted

SHARED_KINDS = (
    *(facts.Started, facts.Stopped, facts.Phase, facts.Counted, facts.Synced, facts.Asking, facts.Blocked, facts.Held),
    *(facts.RunStarted, facts.RunEnded, facts.NestedStarted, facts.NestedEnded, facts.Charged, facts.Noted),
    *(facts.Examined, facts.Verified, facts.Landing, facts.Settled, facts.Offered, facts.Retooled, facts.Fired),
    *(facts.Measured, facts.Rewarded, facts.Appraised, facts.Enveloped, facts.Inherited),
    *(facts.Signal, facts.Receipt, facts.BaseChosen, facts.Tallied, facts.Noticed, facts.Scheduled),
)


def outward(entry: Entry, repo: Repo) -> Entry | None:
    """None for a fact that means nothing without files of this machine."""
    fact = without_machine(entry.fact)
    if isinstance(fact, facts.Signal) and fact.edit:
        return None
    if isinstance(fact, facts.Scheduled):  # the / of a cron begins no path
        return entry
    ours = re.compile(rf"(?:{re.escape(str(repo.worktrees_dir))}/[^/\s]+|{re.escape(str(repo.root))})/")

    def clean(text: str) -> str:
        text = ours.sub("", text)
        # The operator's words are instructions, and a path in them may be the very point.
        return redacted(text) if isinstance(fact, facts.Signal | facts.Inherited) else sanitised(text, repo.root)

    return structs.replace(entry, fact=msgspec.convert(_cleaned(msgspec.to_builtins(fact), clean), type(fact)))


def without_machine(fact: Fact) -> Fact:
    match fact:
        case facts.Started():
            return structs.replace(fact, process=ELSEWHERE, orders=structs.replace(fact.orders, variables={}))
        case facts.RunStarted():
            return structs.replace(fact, workdir="")
        case facts.Synced():
            counts = fact.commits, fact.files
            return facts.Synced("", fact.onto, *counts, fact.moved, shared=fact.shared, withheld=fact.withheld)
        case facts.Asking():
            return structs.replace(fact, elsewhere=True)
        case facts.Examined():
            return structs.replace(fact, checks=tuple(structs.replace(each, output="") for each in fact.checks))
        case facts.Settled() if fact.candidate:  # the commit that was checked is on no branch
            return structs.replace(fact, candidate=structs.replace(fact.candidate, checked=None))
        case facts.Noticed():  # its key keeps another machine from telling of it again
            return structs.replace(fact, event={})
    return fact


def _cleaned(value: Any, clean: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {key: _cleaned(each, clean) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_cleaned(each, clean) for each in value]
    if not isinstance(value, str):
        return value
    return redacted(value) if re.fullmatch(r"[\w.-]*", value) else clean(value)  # an id or a name is no prose
