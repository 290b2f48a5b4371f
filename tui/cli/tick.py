"""The `tick` command: runs one pass of the scheduler."""

from argparse import Namespace

from msgspec import to_builtins

from lanes.errors import LoopError
from lanes.facts import Orders
from runners.activity import Activity
from runners.contact import catch_up
from runners.ledgers.writing import write_ledgers
from runners.login_scope import logout_warning
from runners.tick import Tick, ticked_by_hand
from tui.cli.common import say, say_json, sound_survey_of
from tui.cli.doctor import doctor, validates_only
from tui.cli.foreground import Foreground
from tui.cli.scheduled import job_limit, report_in, report_refusals
from tui.cli.transcript import Transcript


def tick(args: Namespace) -> int:
    """Run the pass and print its steps. Without `--detach`, follow the runs it started. Return 1 on any failure."""
    if validates_only():
        return doctor(args)
    survey = sound_survey_of(args)
    report_in(survey, args)
    if trouble := catch_up(survey):
        raise LoopError(trouble)
    site = survey.site()
    site.require_sound()
    only = site.select(args.lanes) if args.lanes else ()
    if not args.json and (warning := logout_warning()):
        say(f"warning: {warning}")
    cursors = {name: Activity(survey.record, name).before(None, 1).end for name in site.specs | site.workers}
    one_pass, steps = Tick(survey, Orders(1, once=True, followed=not args.detach, limit=job_limit(args)), only), []
    for step in one_pass.steps():
        steps.append(step)
        for index, text in enumerate([] if args.json else step.did or ["nothing to do"]):
            say(f"{'' if index else step.name:9}  {' '.join(text.splitlines())}")

    launches = one_pass.launches
    report_refusals(survey, args, launches.values())
    shifts = {name: each.shift for name, each in launches.items() if each.shift}
    if shifts and not args.detach:
        transcripts = [Transcript(survey.record, name, cursors.get(name)) for name in shifts]
        launches = launches | Foreground(survey, shifts, transcripts, quiet=args.json).follow()
        write_ledgers(survey, refresh=True)
    if args.json:
        lanes = [
            {"name": each.lane, "started": each.shift is not None, "reason": each.reason, "failed": each.failed}
            for each in launches.values()
        ]
        say_json(steps=to_builtins(steps), lanes=lanes)
    failed = one_pass.failed or any(each.failed for each in launches.values())
    if not (failed or args.scheduled):
        ticked_by_hand(survey.repo).touch()
    return int(failed)
