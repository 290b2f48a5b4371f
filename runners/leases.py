"""Charges a run when it ends, which frees its lease."""

import secrets
import time
from pathlib import Path
from typing import NamedTuple

from msgspec import structs

from lanes.agent_settings import AgentSettings
from lanes.budget import ATTEMPTS, DISK, MINUTES, TOKENS, USD, Amounts, less, summed
from lanes.facts import REPOSITORY, Basis, Limited, LimitLifted, NestedEnded, RunEnded
from lanes.files import read_tail
from lanes.lane import account_of
from lanes.model import OUTAGE_OUTCOMES, UNCOUNTED_OUTCOMES, Outcome
from lanes.record import Record
from lanes.run import IMPLEMENT
from lanes.text import listed, money, one_line, thousands
from lanes.times import exact_span
from runners.activity import STDERR
from runners.agents.base import Report
from runners.duty import Duty
from runners.gauge import Family
from runners.metering import Metering

LIMIT_RETRY = 15 * 60  # seconds to wait at a usage limit when the agent reports no future reset time
LONGEST_LIMIT = 35 * 86400


def new_run_id(now: float) -> str:
    """Return a unique run id that starts with the UTC time."""
    return time.strftime("%Y%m%d-%H%M%S-", time.gmtime(now)) + secrets.token_hex(4)


def agent_name(agent: AgentSettings) -> str:
    """Return a short name for the agent that is safe to record and display."""
    if agent.command:
        # Leave out variable assignments, which may contain an API key.
        words = [word for word in agent.command if not word.startswith(("-", "{")) and "=" not in word]
        return " ".join(Path(word).name for word in words[:2])[:40]
    return " ".join(filter(None, (agent.use, agent.model)))


def book_ending(record: Record, lane: str, name: str, report: Report, seconds: float) -> RunEnded | None:
    """Record the end of a run and its charge, and return that fact.

    Return None if the run has been charged already, by a supervisor that reclaimed its lease.
    """
    with record.transaction():
        run = record.history(lane).open_runs.get(name)
        if run is None or run.ended is not None:
            return None
        if record.history(lane).nested:
            _close_nested(record, lane, Family(record, name), name, report)
            run = record.history(lane).open_runs[name]
        cost = cost_of(report, less(run.lease.amounts, run.nested) if run.lease else {})
        attempts = run.role == IMPLEMENT and report.outcome not in UNCOUNTED_OUTCOMES
        charged = summed([cost.charged, {ATTEMPTS: attempts, MINUTES: seconds / 60, DISK: report.disk_gb}])
        usage = (report.tokens, cost.usd, cost.basis != "reported", report.subscription, report.denials)
        ended = RunEnded(name, report.outcome, report.detail, *usage, _question_in(report.words), cost.basis, charged)
        record.add(lane, ended)
        return ended


def book_nested(record: Record, lane: str, name: str, report: Report) -> NestedEnded | None:
    """Record the end of a nested run and its charge, and return that fact, or None if it is charged already.

    No minutes are charged, because they are part of its caller's.
    """
    with record.transaction():
        started = record.history(lane).nested.get(name)
        if started is None:
            return None
        _close_nested(record, lane, Family(record, started.root), name, report)
        cost = cost_of(report, less(started.lease, Family(record, started.root).charged(name)))
        charged = summed([cost.charged, {DISK: report.disk_gb}])
        ending = (report.outcome, report.detail, report.tokens, cost.usd, cost.basis, charged)
        ended = NestedEnded(name, started.root, *ending)
        record.add(lane, ended)
        return ended


def _close_nested(record: Record, lane: str, family: Family, caller: str, ending: Report) -> None:
    """Charge the runs nested in `caller` that died with it before they could record their own end."""
    outcome: Outcome = "cancelled" if ending.outcome == "cancelled" else "lost"
    for each in family.in_flight(caller):
        report = Metering(record.repo, each.run, each.dialect).report(None, record.now())
        book_nested(record, lane, each.run, structs.replace(report, outcome=outcome, detail="its caller ended first"))


class Cost(NamedTuple):
    """A run's cost in dollars, how that figure was obtained, and the amounts to charge to its budgets."""

    usd: float | None
    basis: Basis
    charged: Amounts


def cost_of(report: Report, leased: Amounts) -> Cost:
    """Return a run's cost. An unreported amount counts as the whole lease, unless the model never answered."""
    if report.tokens is None and report.outcome in (*UNCOUNTED_OUTCOMES, *OUTAGE_OUTCOMES):
        leased = {}
    usd = leased.get(USD) if report.usd is None else report.usd
    basis: Basis = "lease" if usd != report.usd else "estimated" if report.usd_estimated else "reported"
    return Cost(usd, basis, {USD: usd or 0, TOKENS: report.tokens.total if report.tokens else leased.get(TOKENS, 0)})


def charge(duty: Duty, run: str, agent: AgentSettings, report: Report, seconds: float) -> None:
    """Charge a run whose agent has ended, update the usage limit, and log the outcome and the cost."""
    with duty.record.transaction():
        ended = book_ending(duty.record, duty.name, run, report, seconds)
        _update_limit(duty, run, account_of(agent), report)
    duty.ring_others()  # a slot is free, and the limit may have changed

    if report.outcome != "success" and (stderr := read_tail(duty.repo.run_dir(run) / STDERR, 1000).strip()):
        duty.note(run, "note", "stderr: " + "\n".join(stderr.split("\n")[-5:]))
    if report.denials:
        duty.note(run, "retry", f"denied: {listed(report.denials)}")
    cost = "cost unknown"
    if ended and ended.usd is not None:
        basis = {"reported": "", "estimated": " estimated", "lease": " charged at its lease"}[ended.basis]
        cost = money(ended.usd) + (" API-equivalent" if report.subscription else "") + basis
    tokens = f"{thousands(report.tokens.total)} tokens" if report.tokens else ""
    ending = f"agent ended: {report.outcome.replace('_', ' ')}"
    duty.note(run, "note", " · ".join(filter(None, (ending, exact_span(seconds), cost, tokens))))


def _update_limit(duty: Duty, run: str, account: str, report: Report) -> None:
    """Record that the agent's account has hit its usage limit, or that the limit has been lifted."""
    now, known = duty.clock.now(), duty.record.history(REPOSITORY).limits.get(account)
    if report.outcome == "usage_limit":
        if report.resets_at and now < report.resets_at < now + LONGEST_LIMIT:
            duty.record.add(REPOSITORY, Limited(account, report.resets_at, report.detail))
        elif known is None or known.fact.until <= now:
            until = now + min(LIMIT_RETRY, duty.lane.policy.fail_wait)
            duty.record.add(REPOSITORY, Limited(account, until, report.detail, guessed=True))
    elif known and report.outcome == "success" and known.since <= duty.history().open_runs[run].started:
        duty.record.add(REPOSITORY, LimitLifted(account))  # a run that started during the limit succeeded


def _question_in(words: str) -> str:
    """Return the last question in the agent's closing lines, or "". Options often follow the question."""
    lines = [line.strip("*_#> \t") for line in words.strip().split("\n") if line.strip()][-8:]
    asked = next((line for line in reversed(lines) if "? " in f"{line} " or "\uff1f" in line), "")
    return one_line(asked)
