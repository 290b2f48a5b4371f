"""The `run` command: starts supervisors for lanes."""

import sys
import time
from argparse import Namespace
from datetime import datetime

from msgspec import structs

from lanes.crew_views import urgency
from lanes.errors import UsageError
from lanes.facts import Orders
from lanes.state import status_of
from lanes.survey import Survey
from lanes.text import listed, plain
from lanes.times import next_time_of_day, parse_time_of_day
from runners.activity import Activity
from runners.contact import catch_up
from runners.crew_results import launches_by_lane
from runners.fast_forward import clear_up_after_fast_forward
from runners.filed_signals import take_filed_signals
from runners.launch import Launch, launch, uncommitted_inputs
from runners.ledgers.writing import write_ledgers
from runners.login_scope import logout_warning
from runners.takeover import first_differences, schedulers, settings_file
from tui.cli.common import say, say_json, sound_survey_of
from tui.cli.doctor import doctor, validates_only
from tui.cli.foreground import Foreground
from tui.cli.scheduled import job_limit, report_in, report_refusals
from tui.cli.transcript import Transcript

DETACH_PATIENCE = 5  # seconds to wait for the base's checks, so that a quick failure is seen before leaving


def run(args: Namespace) -> int:
    """Start the lanes and, without `--detach`, follow them until they stop. Return 1 if any failed."""
    if validates_only():
        return doctor(args)
    orders = Orders(1 if args.once else args.runs, args.once, _until(args.until), args.skip_permissions, args.allow_red)
    orders = structs.replace(orders, cap=args.cap, followed=not args.detach, limit=job_limit(args))
    if (args.scheduled or args.timeout) and not args.once:
        raise UsageError("--scheduled and --timeout are for a scheduler's job; add --once")
    survey = sound_survey_of(args)
    report_in(survey, args)
    clear_up_after_fast_forward(survey.repo)  # otherwise we might offer to commit a half-written task file
    catch_up(survey)
    site = survey.site()
    site.require_sound()
    names = [name for name in site.select(args.lanes) if args.lanes or name not in site.on_demand]
    filed = take_filed_signals(survey, time.time(), restart=False)
    for line in () if args.json else (*filed.taken, *(f"warning: {problem}" for problem in filed.problems)):
        say(line)
    if filed.taken:
        write_ledgers(survey)
    commit_task = args.commit_task or (not args.json and _offer_commit(survey, names))
    workers = [worker for name in names for worker in site.crew(name)]
    runs_before = {name: survey.named(name).history.runs for name in workers}
    cursors = {name: Activity(survey.record, name).before(None, 1).end for name in workers}
    warnings = {name: [*schedulers(survey, site, name), *filter(None, [logout_warning()])] for name in names}
    differences = {
        name: first_differences(survey, site, name, skip_permissions=args.skip_permissions) for name in names
    }
    if not args.json:
        _forewarn(survey, warnings, differences)

    patience = DETACH_PATIENCE if args.detach else 0
    launches = launch(survey, names, orders, resume=args.resume, commit_task=commit_task, patience=patience)
    report_refusals(survey, args, launches)
    if not args.json:
        for each in launches_by_lane(launches):
            verb = "started" if each.shift else "refused" if each.failed else "stood down"
            say(": ".join(filter(None, (each.lane, verb, each.reason))))
    shifts = {each.lane: each.shift for each in launches if each.shift}
    if args.detach:
        if shifts and not args.json:
            say("Watch with `loop-tui`; stop with `loop-tui signal drain --all`.")
    elif shifts:
        transcripts = [Transcript(survey.record, lane, cursors[lane]) for lane in shifts]
        ended = Foreground(survey, shifts, transcripts, quiet=args.json).follow()
        launches = [ended.get(each.lane, each) for each in launches]
    if args.json:
        say_json(
            lanes=[
                _as_json(survey, each, runs_before, detached=args.detach)
                | {"warnings": warnings.get(each.lane, []), "differences": differences.get(each.lane, [])}
                for each in launches_by_lane(launches)
            ]
        )
    return int(any(each.failed for each in launches))


def _forewarn(survey: Survey, warnings: dict[str, list[str]], differences: dict[str, list[str]]) -> None:
    """Print each distinct warning, and how each lane's behaviour differs from that of its external runner."""
    for warning in dict.fromkeys(text for texts in warnings.values() for text in texts):
        say(f"warning: {warning}")
    lanes: dict[tuple[str, ...], list[str]] = {}
    for name, texts in differences.items():
        if texts:
            lanes.setdefault(tuple(texts), []).append(name)
    for shared, names in lanes.items():
        say(f"{listed(names)}: this differs from its own harness (settings go in {settings_file(survey.repo.root)}):")
        say("\n".join(f"  {text}" for text in shared))


def _until(text: str | None) -> float | None:
    """Parse `--until` into the timestamp at which that time of day next occurs."""
    if text is None:
        return None
    found = parse_time_of_day(text)
    if found is None:
        raise UsageError(f"--until {text}: expected a time of day, such as 07:00")
    return next_time_of_day(*found, datetime.now())


def _offer_commit(survey: Survey, names: list[str]) -> bool:
    """On a terminal, ask whether to commit the lanes' edited loop files, if any. Return whether to do so."""
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        return False
    edits = uncommitted_inputs(survey, survey.site(), [survey.named(name) for name in names])
    try:
        question = f"The agent sees only what is committed. Commit your edits to {plain(listed(edits))}? [Y/n] "
        return bool(edits) and input(question).strip().lower() in ("", "y", "yes")
    except EOFError:
        return False


def _as_json(survey: Survey, launched: Launch, runs_before: dict[str, int], *, detached: bool) -> dict[str, object]:
    crew = [survey.named(name) for name in survey.site().crew(launched.lane)]
    runs = sum(each.history.runs - runs_before.get(each.name, 0) for each in crew) if launched.shift else 0
    return {
        "name": launched.lane,
        "result": "ran" if runs or (detached and launched.shift) else "stood_down",
        "reason": launched.reason or "started",
        "failed": launched.failed,
        "runs": runs,
        "state": min((status_of(each, time.time()) for each in crew), key=urgency).state,
    }
