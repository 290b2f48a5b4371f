"""The `doctor` command: checks the set-up without starting anything."""

import os
import time
from argparse import Namespace

from msgspec import to_builtins

from tui.cli.common import say, say_json, survey_of


def validates_only() -> bool:
    """Return whether VALIDATE_ONLY is set, which makes `run` and `tick` act as `doctor`."""
    return os.environ.get("VALIDATE_ONLY", "").strip().lower() not in ("", "0", "false", "no", "off")


def doctor(args: Namespace) -> int:
    """Print the findings. Return a non-zero exit code if one is a failure or the repository has errors."""
    from runners.diagnosis import diagnose, try_notify

    survey = survey_of(args)
    tried = [try_notify(survey)] if getattr(args, "notify", False) else []  # `run` and `tick` have no --notify
    findings = [
        each for each in diagnose(survey, time.time()) if not (tried and (each.subject, each.level) == ("notify", "ok"))
    ]
    findings += tried
    if args.json:
        say_json(findings=to_builtins(findings))
    else:
        width = max(len(finding.subject) for finding in findings)
        for finding in findings:
            say(f"{finding.level:4}  {finding.subject:{width}}  {finding.text}")
    errors = survey.site().errors
    return errors[0].exit_code if errors else int(any(finding.level == "fail" for finding in findings))
