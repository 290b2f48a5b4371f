"""The `doctor` command: checks the set-up without starting anything."""

import os
import time
from argparse import Namespace

from msgspec import to_builtins

from runners.doctor.checks import diagnose, send_test_notification
from tui.cli.common import open_reader, print_json, print_text


def is_validate_only() -> bool:
    """Return whether VALIDATE_ONLY is set, which makes `run` and `tick` act as `doctor`."""
    return os.environ.get("VALIDATE_ONLY", "").strip().lower() not in ("", "0", "false", "no", "off")


def doctor(args: Namespace) -> int:
    """Print the findings. Return a non-zero exit code if one is a failure or the repository has errors."""
    reader = open_reader(args)
    # `run` and `tick` have no --notify.
    notify_test = [send_test_notification(reader)] if getattr(args, "notify", False) else []
    findings = [
        each
        for each in diagnose(reader, time.time())
        if not (notify_test and (each.subject, each.level) == ("notify", "ok"))
    ]
    findings += notify_test
    if args.json:
        print_json(findings=to_builtins(findings))
    else:
        width = max(len(finding.subject) for finding in findings)
        for finding in findings:
            print_text(f"{finding.level:4}  {finding.subject:{width}}  {finding.text}")
    errors = reader.read_repo().errors
    return errors[0].exit_code if errors else int(any(finding.level == "fail" for finding in findings))
