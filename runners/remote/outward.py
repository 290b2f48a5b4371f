"""Selects the facts that other machines get, and strips processes, local paths, secrets and command output."""

import os
import re
from typing import Any

import msgspec
from msgspec import structs

from lanes import facts
from lanes.facts import Entry, Fact
from lanes.pattern import Pattern
from lanes.privacy import sanitised
from lanes.process import ELSEWHERE
from lanes.record import Record
from lanes.site import Site
from runners.gates.secrets import redacted

SHARED_KINDS = (
    *(facts.Started, facts.Stopped, facts.Phase, facts.Counted, facts.Synced, facts.Asking, facts.Blocked, facts.Held),
    *(facts.RunStarted, facts.RunEnded, facts.NestedStarted, facts.NestedEnded, facts.Charged, facts.Noted),
    *(facts.Examined, facts.Verified, facts.Landing, facts.Settled, facts.Offered, facts.Retooled, facts.Fired),
    *(facts.Measured, facts.Rewarded, facts.Appraised, facts.Enveloped, facts.Inherited),
    *(facts.Signal, facts.Receipt, facts.BaseChosen, facts.Tallied, facts.Noticed, facts.Queued, facts.Scheduled),
)
# Other machines act on these, so only secrets are masked in them.
_DATA = frozenset(("branch", "paths", "rollback", "checks", "files", "item", "lessons", "heeded"))
_SECRET_VARIABLE = Pattern("KEY|SECRET|TOKEN|PASS")
SHORTEST_MASKED = 6  # for a variable's value; a shorter one would match ordinary text


class Outward:
    """Prepares facts for the remote by removing what is private or local to this machine."""

    def __init__(self, record: Record, site: Site) -> None:
        self._record, self._site, repo = record, site, record.repo
        self._folders = re.compile(rf"(?:{re.escape(str(repo.worktrees_dir))}/[^/\s]+|{re.escape(str(repo.root))})/")
        values = {value for policy in site.policies.values() for value in policy.env.values()}
        values |= {value for name, value in os.environ.items() if _SECRET_VARIABLE.search(name)}
        self._private = sorted((value for value in values if len(value) >= SHORTEST_MASKED), key=len, reverse=True)

    def of(self, entry: Entry) -> Entry | None:
        """Return the fact as other machines should get it, or None if it is useless without this machine's files."""
        if isinstance(entry.fact, facts.Signal) and entry.fact.edit:
            return None
        history = self._site.histories.get(entry.lane)
        fact = without_machine(self._late(entry.fact) if history and history.host else entry.fact)
        # The operator's text is an instruction, and may depend on a path in it.
        is_data = isinstance(fact, facts.Signal | facts.Inherited)
        cleaned = self._cleaned(msgspec.to_builtins(fact), is_data=is_data)
        return structs.replace(entry, fact=msgspec.convert(cleaned, type(fact)))

    def _late(self, fact: Fact) -> Fact:
        """Rewrite a fact of a lane that another machine has since taken, so that it adopts no run or candidate
        of ours.
        """
        if isinstance(fact, facts.RunStarted) and fact.workdir:
            return structs.replace(fact, late=True)
        if isinstance(fact, facts.Settled) and fact.candidate and (run := self._record.run(fact.run)) and run.workdir:
            return facts.Settled(fact.run, None, f"its work stayed on {run.host}, under refs/loop/saved")
        return fact

    def _cleaned(self, value: Any, key: str = "", *, is_data: bool) -> Any:
        if isinstance(value, dict):
            return {name: self._cleaned(each, name, is_data=is_data) for name, each in value.items()}
        if isinstance(value, list | tuple):
            return [self._cleaned(each, key, is_data=is_data) for each in value]
        if not isinstance(value, str):
            return value
        text = redacted(self._folders.sub("", value))
        if is_data or key in _DATA or re.fullmatch(r"[\w.-]*", text):  # ids and names are not free text
            return text
        for private in self._private:
            text = text.replace(private, "[private]")
        return sanitised(text, self._record.repo.root)


def without_machine(fact: Fact) -> Fact:
    """Return the fact without the fields that have meaning only on the machine that wrote it."""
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
        case facts.Fired():  # its causes quote the transcript
            return structs.replace(fact, causes={})
        case facts.Noticed():  # the key alone keeps other machines from notifying again
            return structs.replace(fact, event={})
    return fact
