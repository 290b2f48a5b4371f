"""Prices, live meters, and the stop at a lease."""

import json

import pytest

from lanes.model.types import Tokens
from runners.budget.lease_monitor import LeaseMonitor
from runners.budget.usage import UsageReader, save_sessions_path
from tests.support.samples.recordings import NOW


def answer(number, tokens, model="claude-haiku-4-5"):
    return {"type": "assistant", "message": {"id": str(number), "model": model, "usage": {"input_tokens": tokens}}}


def append(path, *lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as file:
        file.writelines(json.dumps(line) + "\n" for line in lines)


@pytest.mark.parametrize(
    ("capped", "model", "calls"),
    [(False, "claude-haiku-4-5", 2), (True, "claude-haiku-4-5", 4), (True, "new", None), (False, "new", None)],
)
def test_our_estimate_stops_a_program_with_a_cap_only_once_it_has_overshot(project, capped, model, calls):
    reader = project.reader()
    metering = UsageReader(reader.repo, "run", "claude")
    gauge = LeaseMonitor(reader.record, "main", "run", "run", metering, {"usd": 1}, capped=capped)

    def is_stopped(number):
        append(metering.folder / "stdout", answer(number, 500_000, model))
        return metering.catch_up() and gauge.check_overrun(0)

    assert next(filter(is_stopped, range(1, 9)), None) == calls


def test_codex_is_metered_from_its_rollout_at_the_price_of_each_call(project):
    repo = project.reader().repo
    save_sessions_path(repo.run_dir("run"), "codex", {"CODEX_HOME": "elsewhere"}, project.scratch)
    append(repo.run_dir("run") / "stdout", {"type": "thread.started", "thread_id": "abc"})
    metering = UsageReader(repo, "run", "codex")
    assert metering.final_report(None, NOW).tokens is None

    def counted(tokens):
        usage = {"input_tokens": tokens, "cached_input_tokens": 100_000}
        return {"type": "event_msg", "payload": {"type": "token_count", "info": {"total_token_usage": usage}}}

    rollout = project.scratch / "elsewhere/sessions/2030/01/07/rollout-2030-01-07T01-00-00-abc.jsonl"
    append(rollout, {"type": "turn_context", "payload": {"model": "gpt-5.5"}}, *[counted(200_000)] * 2, [])
    assert metering.used()["usd"] == pytest.approx(0.55)
    append(rollout, {"type": "turn_context", "payload": {"model": "gpt-5.4"}}, counted(300_000))
    report = UsageReader(repo, "run", "codex").final_report(None, NOW)
    assert (report.usd, report.usd_estimated, report.tokens) == (pytest.approx(0.8), True, Tokens(200_000, 0, 100_000))


@pytest.mark.long
def test_a_run_is_stopped_at_its_disk_and_keeps_its_work_and_its_reviewer_at_its_tokens(project):
    script = f"""
        if [ "$LOOP_ROLE" = review ]; then echo '{json.dumps(answer(1, 5000))}'; barrier never; fi
        commit kept.txt
        head -c 2000000 /dev/zero > large.bin
        barrier never
    """
    project.loop().agent(script, "claude", lease={"max_disk_gb": 0.001, "max_tokens": 1000})
    project.configure(reviewer=project.settings["agent"]).cli("run", "--once", code=None)
    run, review = project.reader().record.runs()
    assert (run.outcome, run.detail, run.verdict) == ("max_budget", "it reached its disk limit of 1 MB", "candidate")
    assert run.charged["disk_gb"] == pytest.approx(0.002, rel=0.01)
    assert (review.outcome, review.detail) == ("max_budget", "it reached its spending limit of 1k tokens")
    assert (review.usd, review.basis) == (0.005, "estimated")
    assert 0 < review.charged["disk_gb"] < 1e-6


def test_a_run_has_the_operators_prices_names_a_guess_and_is_no_subscription_with_a_token(project):
    init = {"type": "system", "subtype": "init", "apiKeySource": "none"}
    lines = [init, answer(1, 1_000_000, "local"), answer(2, 1_000_000, "nonesuch")]
    script = "".join(f"echo '{json.dumps(line)}'\n" for line in lines)
    project.loop().agent(script, "claude", prices={"local": {"input": 2, "output": 3}})
    project.configure(env={"ANTHROPIC_AUTH_TOKEN": "dummy"}).cli("run", "--once", code=None)
    [run] = project.reader().record.runs()
    assert (run.usd, run.usd_estimated, run.subscription) == (12, True, False)
    assert "no price is known for nonesuch; give one under `prices:`" in "".join(project.status()["problems"])


def test_a_run_is_stopped_at_its_minutes(project):
    project.loop().agent("barrier never", lease={"max_wall_clock_minutes": 0.001}).cli("run", "--once", code=None)
    [run] = project.reader().record.runs()
    assert (run.outcome, run.detail) == ("max_budget", "it reached its time limit of 0.06s")
