"""Recovers, from the messages in facts that release 0.1 stored, the values that facts now have fields for.

No other code may parse a fact's message. Each function returns the field if it is set.
"""

import re

from msgspec import structs

from lanes.model.spending.reward import no_progress_reason
from lanes.record.facts import EnginePaused, ReportLine, ReportLineKind, RunSettled, SupervisorStopped

_SAVED_AS = re.compile(r"; saved as (refs/loop/saved/[^\s;]+)")
_NO_REWARD = re.compile(r"no reward for (.+); it needs a refund and a new strategy")
_REPORT_KINDS: dict[str, ReportLineKind] = {
    "Reason": "reason",
    "Spent since the last reward": "spent",
    "Missing": "missing",
    "Likely causes": "causes",
    "Strategy already used": "strategy",
    "To go on": "resume",
}


def earlier_failure(fact: RunSettled) -> str:
    """Return the failure that came before a run that ended badly, or "" if there was none."""
    return fact.earlier_failure or fact.failure.partition("\n\nBefore that: ")[2]


def with_saved_work_fields(fact: RunSettled) -> RunSettled:
    """Return the verdict with its `cause`, `saved_ref` and `reverted`, if it has saved any work."""
    if fact.cause:
        return fact
    if fact.verdict == "rejected" and (found := _SAVED_AS.search(fact.reason)):
        reverted = "; reverted by" in fact.reason[found.end() :]
        return structs.replace(fact, cause=fact.reason[: found.start()], saved_ref=found[1], reverted=reverted)
    if fact.verdict is None:
        return structs.replace(fact, cause=fact.reason.partition("; its work is")[0])
    return fact


def stop_summary(fact: SupervisorStopped) -> str:
    """Return why a supervisor stopped, without the advice for the command line."""
    return fact.summary or fact.reason.partition("; mend it")[0]


def checkpoint_summary(fact: EnginePaused) -> str:
    """Return why a lane paused at a checkpoint, without the advice on how to resume."""
    return fact.summary or fact.reason.partition(";")[0]


def pause_reason(fact: EnginePaused) -> str:
    """Return why the engine paused a lane. Release 0.1 asked for a refund even where there was no budget."""
    found = _NO_REWARD.fullmatch(fact.reason) if fact.cause == "no_reward" else None
    return no_progress_reason(found[1]) if found else fact.reason


def report_lines(fact: EnginePaused) -> tuple[ReportLine, ...]:
    """Return the lines of a no-reward pause's report."""
    return fact.report_lines or tuple(map(_parse_report_line, fact.report.splitlines()))


def _parse_report_line(line: str) -> ReportLine:
    label, found, text = line.partition(": ")
    if not found:
        return ReportLine("needs", "", line)
    return ReportLine("run" if label.startswith("Run ") else _REPORT_KINDS.get(label, "needs"), label, text)
