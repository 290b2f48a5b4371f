"""`runs`."""

import time
from argparse import Namespace

from msgspec import to_builtins

from lanes.repo import Repo
from lanes.run import Run
from lanes.text import money
from lanes.times import clock_time, exact_span, iso
from tui.cli.common import evidence_json, say, say_json, say_table, survey_of


def runs(args: Namespace) -> int:
    survey = survey_of(args)
    recorded = survey.record.runs()
    if args.lanes:
        # A lane's runs can be listed after the lane itself is gone.
        if unseen := [name for name in args.lanes if not any(run.lane == name for run in recorded)]:
            survey.site().select(unseen)
        recorded = [run for run in recorded if run.lane in args.lanes]
    if args.json:
        say_json(runs=[_as_json(survey.repo, run) for run in recorded])
    elif recorded:
        header = ["ID", "LANE", "STARTED", "TOOK", "OUTCOME", "VERDICT", "COST", "WHAT CAME OF IT"]
        say_table([header, *map(_as_row, recorded)], right=(3, 6))
        if any(run.subscription for run in recorded):
            say("* API-equivalent: the run was on a subscription")
    else:
        say("No run is recorded yet. Start one with `loop-tui run`.")
    return 0


def _as_row(run: Run) -> list[str]:
    took = "" if run.ended is None else exact_span(run.ended - run.started)
    cost = "~" * run.usd_estimated + money(run.usd) + "*" * run.subscription
    started = clock_time(run.started, time.time())
    return [run.id, run.lane, started, took, run.outcome or "", run.verdict or "", cost, run.reason]


def _as_json(repo: Repo, run: Run) -> dict[str, object]:
    return {
        "id": run.id,
        "lane": run.lane,
        "number": run.number,
        "started": iso(run.started),
        "ended": iso(run.ended),
        "outcome": run.outcome,
        "detail": run.detail,
        "verdict": run.verdict,
        "reason": run.reason,
        "reward": None,
        "usd": run.usd,
        "usd_estimated": run.usd_estimated,
        "subscription": run.subscription,
        "tokens": to_builtins(run.tokens),
        "role": run.role,
        "parent": run.parent,
        "host": run.host,
        "commits": run.commits,
        "dir": str(repo.run_dir(run.id)),
        "denials": run.denials,
        "lessons": run.fired.lessons if run.fired else [],
        **evidence_json(run.examined),
    }
