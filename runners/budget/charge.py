"""Charges a run when it ends, which frees its lease."""

import secrets
import time
from typing import NamedTuple

from msgspec import structs

from lanes.model.spending.budget import ATTEMPTS, DISK, MINUTES, TOKENS, USD, Amounts, subtract_amounts, sum_amounts
from lanes.model.types import OUTAGE_OUTCOMES, UNCOUNTED_OUTCOMES, Outcome
from lanes.record.facts import REPOSITORY, CostBasis, NestedRunEnded, RunEnded, UsageLimited, UsageLimitLifted
from lanes.record.run import IMPLEMENT
from lanes.record.store import Record
from lanes.settings.agent import AgentSettings
from lanes.state.worker import agent_account_key
from lanes.util.files import read_tail
from lanes.util.text import abbreviate_count, clip, format_usd, one_line
from lanes.util.times import format_exact_duration
from runners.agents.base import AgentReport
from runners.budget.lease_monitor import RunTree
from runners.budget.usage import UsageReader
from runners.context.recorder import Recorder
from runners.context.worker_context import WorkerContext
from runners.process.run_files import STDERR

USAGE_LIMIT_RETRY_SECONDS = 15 * 60  # seconds to wait at a usage limit when the agent reports no future reset time
MAX_USAGE_LIMIT_SECONDS = 35 * 86400

MAX_SUMMARY_CHARS = 2000
MAX_DENIALS_LOGGED = 3


def new_run_id(now: float) -> str:
    """Return a unique run id that starts with the UTC time."""
    return time.strftime("%Y%m%d-%H%M%S-", time.gmtime(now)) + secrets.token_hex(4)


def record_run_end(
    record: Record, worker_name: str, run_id: str, report: AgentReport, seconds: float
) -> RunEnded | None:
    """Record the end of a run and its charge, and return that fact.

    Return None if the run has been charged already, by a supervisor that reclaimed its lease.
    """
    with record.transaction():
        run = record.history(worker_name).open_runs.get(run_id)
        if run is None or run.ended is not None:
            return None
        if record.history(worker_name).nested_runs:
            _charge_orphaned_nested(record, worker_name, RunTree(record, run_id), run_id, report)
            run = record.history(worker_name).open_runs[run_id]
        cost = cost_of(report, subtract_amounts(run.lease.amounts_to_share, run.nested_charges) if run.lease else {})
        attempts = run.role == IMPLEMENT and report.outcome not in UNCOUNTED_OUTCOMES and not run.attach
        seconds = 0 if run.attach else seconds  # the time was the operator's
        charged = sum_amounts([cost.charged, {ATTEMPTS: attempts, MINUTES: seconds / 60, DISK: report.disk_gb}])
        usage = (report.tokens, cost.usd, cost.basis != "reported", report.subscription, report.denials)
        ended = RunEnded(
            run_id,
            report.outcome,
            report.detail,
            *usage,
            _last_question(report.final_message) or "",
            cost.basis,
            charged,
            clip(report.final_message.strip(), MAX_SUMMARY_CHARS),
            report.session,
        )
        record.add(worker_name, ended)
        return ended


def record_nested_end(record: Record, worker_name: str, run_id: str, report: AgentReport) -> NestedRunEnded | None:
    """Record the end of a nested run and its charge, and return that fact, or None if it is charged already.

    No minutes are charged, because they are part of its caller's.
    """
    with record.transaction():
        started = record.history(worker_name).nested_runs.get(run_id)
        if started is None:
            return None
        _charge_orphaned_nested(record, worker_name, RunTree(record, started.root), run_id, report)
        cost = cost_of(report, subtract_amounts(started.lease, RunTree(record, started.root).charged(run_id)))
        charged = sum_amounts([cost.charged, {DISK: report.disk_gb}])
        fields = (report.outcome, report.detail, report.tokens, cost.usd, cost.basis, charged)
        ended = NestedRunEnded(run_id, started.root, *fields)
        record.add(worker_name, ended)
        return ended


def _charge_orphaned_nested(
    record: Record, worker_name: str, tree: RunTree, caller: str, caller_report: AgentReport
) -> None:
    """Charge the runs nested in `caller` that died with it before they could record their own end."""
    outcome: Outcome = "cancelled" if caller_report.outcome == "cancelled" else "lost"
    for each in tree.in_flight(caller):
        report = UsageReader(record.repo, each.run, each.dialect).final_report(None, record.now())
        record_nested_end(
            record, worker_name, each.run, structs.replace(report, outcome=outcome, detail="its caller ended first")
        )


class RunCost(NamedTuple):
    """A run's cost in dollars, how that figure was obtained, and the amounts to charge to its budgets."""

    usd: float | None
    basis: CostBasis
    charged: Amounts


def cost_of(report: AgentReport, leased: Amounts) -> RunCost:
    """Return a run's cost. An unreported amount counts as the whole lease, unless the model never answered."""
    if report.tokens is None and report.outcome in (*UNCOUNTED_OUTCOMES, *OUTAGE_OUTCOMES):
        leased = {}
    usd = leased.get(USD) if report.usd is None else report.usd
    basis: CostBasis = "lease" if usd != report.usd else "estimated" if report.usd_estimated else "reported"
    return RunCost(usd, basis, {USD: usd or 0, TOKENS: report.tokens.total if report.tokens else leased.get(TOKENS, 0)})


def charge_run(recorder: Recorder, run: str, agent: AgentSettings, report: AgentReport, seconds: float) -> None:
    """Charge a run whose agent has ended, update the usage limit, and log the outcome and the cost."""
    context = recorder.context
    with context.record.transaction():
        ended = record_run_end(context.record, context.name, run, report, seconds)
        _update_usage_limit(context, run, agent_account_key(agent), report)
    recorder.wake_other_workers()  # a slot is free, and the limit may have changed

    if report.outcome != "success" and (stderr := read_tail(context.repo.run_dir(run) / STDERR, 1000).strip()):
        recorder.note(run, "note", "stderr: " + "\n".join(stderr.split("\n")[-5:]))
    for denial in report.denials[:MAX_DENIALS_LOGGED]:
        recorder.note(run, "retry", f"denied: {denial}")
    if report.denials[MAX_DENIALS_LOGGED:]:
        recorder.note(run, "retry", f"denied: {len(report.denials) - MAX_DENIALS_LOGGED} more")
    cost = "cost unknown"
    if ended and ended.usd is not None:
        basis = {
            "reported": "",
            "estimated": " estimated",
            "lease": " (its whole spending limit, as it reported no cost)",
        }[ended.basis]
        basis = " at a guessed price" if report.guesses else basis
        cost = format_usd(ended.usd) + (" API-equivalent" if report.subscription else "") + basis
    tokens = f"{abbreviate_count(report.tokens.total)} tokens" if report.tokens else ""
    outcome_text = f"agent ended: {report.outcome.replace('_', ' ')}"
    recorder.note(run, "note", " · ".join(filter(None, (outcome_text, format_exact_duration(seconds), cost, tokens))))


def _update_usage_limit(context: WorkerContext, run: str, account: str, report: AgentReport) -> None:
    """Record that the agent's account has hit its usage limit, or that the limit has been lifted."""
    now, limit = context.clock.now(), context.record.repo_history().usage_limits.get(account)
    if report.outcome == "usage_limit":
        if report.resets_at and now < report.resets_at < now + MAX_USAGE_LIMIT_SECONDS:
            context.record.add(REPOSITORY, UsageLimited(account, report.resets_at, report.detail))
        elif limit is None or limit.fact.until <= now:
            until = now + min(USAGE_LIMIT_RETRY_SECONDS, context.worker.settings.fail_wait)
            context.record.add(REPOSITORY, UsageLimited(account, until, report.detail, guessed=True))
    elif limit and report.outcome == "success" and limit.since <= context.history().open_runs[run].started:
        context.record.add(REPOSITORY, UsageLimitLifted(account))  # a run that started during the limit succeeded


def _last_question(message: str) -> str | None:
    """Return the last question in the agent's closing lines, or None. Options often follow the question."""
    lines = [line.strip("*_#> \t") for line in message.strip().split("\n") if line.strip()][-8:]
    question = next((line for line in reversed(lines) if "? " in f"{line} " or "\uff1f" in line), "")
    return one_line(question) or None
