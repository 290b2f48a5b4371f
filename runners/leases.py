"""A run's lease: whether one is free, and its end, when the run is charged."""

import secrets
import time
from pathlib import Path

from lanes.agent_settings import AgentSettings
from lanes.facts import REPOSITORY, Limited, LimitLifted, RunEnded
from lanes.files import read_tail
from lanes.lane import account_of
from lanes.text import listed, money, one_line, thousands
from lanes.times import exact_span
from runners.activity import STDERR
from runners.agents.base import Report
from runners.bell import ring
from runners.duty import Duty

LIMIT_RETRY = 15 * 60  # when the agent names no reset that is still ahead
LONGEST_LIMIT = 35 * 86400


def new_run_id(now: float) -> str:
    return time.strftime("%Y%m%d-%H%M%S-", time.gmtime(now)) + secrets.token_hex(4)


def agent_name(agent: AgentSettings) -> str:
    if agent.command:
        # A variable that is set on the command line may hold a key.
        words = [word for word in agent.command if not word.startswith(("-", "{")) and "=" not in word]
        return " ".join(Path(word).name for word in words[:2])[:40]
    return " ".join(filter(None, (agent.use, agent.model)))


def slots_free(duty: Duty) -> bool:
    """A lease is held for as long as its supervisor or its agent lives."""
    leases = [
        run
        for lane, history in duty.record.histories().items()
        for run in history.open_runs.values()
        if run.ended is None and (duty.survey.lock(lane).is_held() or (run.process and run.process.is_alive()))
    ]
    return len(leases) < duty.site.settings.max_parallel


def book_ending(duty: Duty, run: str, report: Report) -> None:
    usage = (report.tokens, report.usd, report.usd_estimated, report.subscription)
    duty.add(RunEnded(run, report.outcome, report.detail, *usage, report.denials, _question_in(report.words)))


def charge(duty: Duty, run: str, agent: AgentSettings, report: Report, seconds: float) -> None:
    with duty.record.transaction():
        book_ending(duty, run, report)
        _update_limit(duty, run, account_of(agent), report)
    for lane in duty.site.specs:
        ring(duty.repo, lane)  # a slot is free, and the limit may have changed

    if report.outcome != "success" and (stderr := read_tail(duty.repo.run_dir(run) / STDERR, 1000).strip()):
        duty.note(run, "note", "stderr: " + "\n".join(stderr.split("\n")[-5:]))
    if report.denials:
        duty.note(run, "retry", f"denied: {listed(report.denials)}")
    cost = "cost unknown" if report.usd is None else money(report.usd) + " API-equivalent" * report.subscription
    tokens = f"{thousands(report.tokens.total)} tokens" if report.tokens else ""
    ending = f"agent ended: {report.outcome.replace('_', ' ')}"
    duty.note(run, "note", " · ".join(filter(None, (ending, exact_span(seconds), cost, tokens))))


def _update_limit(duty: Duty, run: str, account: str, report: Report) -> None:
    now, known = duty.clock.now(), duty.record.history(REPOSITORY).limits.get(account)
    if report.outcome == "usage_limit":
        if report.resets_at and now < report.resets_at < now + LONGEST_LIMIT:
            duty.record.add(REPOSITORY, Limited(account, report.resets_at, report.detail))
        elif known is None or known.fact.until <= now:
            until = now + min(LIMIT_RETRY, duty.lane.policy.fail_wait)
            duty.record.add(REPOSITORY, Limited(account, until, report.detail, guessed=True))
    elif known and report.outcome == "success" and known.since <= duty.history().open_runs[run].started:
        duty.record.add(REPOSITORY, LimitLifted(account))  # a run begun under the limit got through


def _question_in(words: str) -> str:
    """The last question among an agent's closing lines. Options often follow it."""
    lines = [line.strip("*_#> \t") for line in words.strip().split("\n") if line.strip()][-8:]
    asked = next((line for line in reversed(lines) if "? " in f"{line} " or "\uff1f" in line), "")
    return one_line(asked)
