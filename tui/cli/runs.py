"""`runs`."""

import time
from argparse import Namespace

from msgspec import to_builtins

from lanes.repo import Repo
from lanes.run import Run, UnverifiedRun
from lanes.text import money
from lanes.times import clock_time, exact_span, iso
from runners.past_runs import all_runs
from tui.cli.common import evidence_json, say, say_json, say_table, survey_of


def runs(args: Namespace) -> int:
    survey = survey_of(args)
    site = survey.site()
    # A lane's runs can be listed after the lane itself is gone.
    recorded = [name for name, history in survey.record.histories().items() if history.latest_run]
    if unseen := [name for name in args.lanes or () if name not in recorded]:
        site.select(unseen)
    lanes = dict.fromkeys(args.lanes or [*recorded, *site.specs])
    found = sorted((run for lane in lanes for run in all_runs(survey, site, lane)), key=lambda run: run.started)
    if args.json:
        say_json(runs=[_as_json(survey.repo, run) for run in found])
    elif found:
        header = ["ID", "LANE", "STARTED", "TOOK", "OUTCOME", "VERDICT", "COST", "WHAT CAME OF IT"]
        say_table([header, *map(_as_row, found)], right=(3, 6))
        if any(run.subscription for run in found):
            say("* API-equivalent: the run was on a subscription")
    else:
        say("No run is recorded yet. Start one with `loop-tui run`.")
    return 0


def _as_row(run: Run) -> list[str]:
    took = "" if run.ended is None else exact_span(run.ended - run.started)
    cost = "~" * run.usd_estimated + money(run.usd) + "*" * run.subscription
    started = clock_time(run.started, time.time())
    verdict = "unverified" if isinstance(run, UnverifiedRun) else run.verdict or ""
    what = ": ".join(filter(None, (run.persona, run.reason)))
    return [run.id, run.lane, started, took, run.outcome or "", verdict, cost, what]


def _as_json(repo: Repo, run: Run) -> dict[str, object]:
    told = run.told if isinstance(run, UnverifiedRun) else None
    return {
        "id": run.id,
        "lane": run.lane,
        "number": told.number if told else run.number,
        "verified": told is None,
        "source": told.source if told else "record",
        "persona": run.persona or None,
        "started": iso(run.started),
        "ended": iso(run.ended),
        "outcome": run.outcome,
        "detail": run.detail,
        "verdict": run.verdict,
        "reason": run.reason,
        "reward": run.rewarded.reward if run.rewarded else None,
        "usd": run.usd,
        "usd_estimated": run.usd_estimated,
        "subscription": run.subscription,
        "tokens": to_builtins(run.tokens),
        "role": run.role,
        "parent": run.parent,
        "host": run.host or None,
        "commits": run.commits,
        "dir": None if told else str(repo.run_dir(run.id)),
        "denials": run.denials,
        "lessons": run.fired.lessons if run.fired else [],
        **evidence_json(run.examined),
    }
