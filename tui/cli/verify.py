"""The `verify` command: tests a lane's done claim, or checks its work without landing it."""

import time
from argparse import Namespace

from lanes.errors import LoopError
from lanes.facts import Examined, Signal
from runners.contact import hear, tell
from runners.dispatch import send
from tui.cli.common import evidence_json, say, say_json, say_table, survey_of
from tui.cli.signal import await_receipt, one_lane


def verify(args: Namespace) -> int:
    """Send the `verify` signal, wait for the result and print the checks. Return 1 unless it passed."""
    survey = survey_of(args)
    name = one_lane(survey, args)
    survey.site().require_sound()
    before = survey.named(name)
    if before.supervised and before.history.open_runs and not args.json:
        say(f"{name}: waiting for the run in flight to end")
    hear(survey)
    ticket = send(survey, name, Signal("verify"), time.time())
    if trouble := tell(survey):
        raise LoopError(trouble)
    ticket = await_receipt(survey, name, ticket)
    examined = survey.named(name).history.examined
    evidence = examined if examined and examined.signal == ticket.id else Examined("")
    passed = ticket.state == "in_effect"
    if args.json:
        say_json(lane=name, passed=passed, reason=ticket.reason, **evidence_json(evidence))
    else:
        say_table([[each.state.replace("_", " "), each.line, each.summary] for each in evidence.checks])
        say(f"{name}: {ticket.reason}")
    return int(not passed)
