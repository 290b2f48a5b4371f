"""The `doctor` command: checks all that a run depends on, without starting an agent."""

import os
import sys
import time
from argparse import Namespace

from msgspec import to_builtins

from runners.doctor.checks import diagnose, send_test_notification
from tui.cli.common import open_reader, print_json, print_text

_LABELS = {"worktrees": "workspaces"}  # the JSON keeps the subject's older name


def is_validate_only() -> bool:
    """Return whether VALIDATE_ONLY is set, which makes `run` and `tick` act as `doctor`."""
    return os.environ.get("VALIDATE_ONLY", "").strip().lower() not in ("", "0", "false", "no", "off")


def doctor(args: Namespace) -> int:
    """Print the findings. Return a non-zero exit code if one is a failure or the repository has errors."""
    reader = open_reader(args)
    # With VALIDATE_ONLY the arguments are those of `run` or `tick`, which act as `doctor --quick`.
    tries_checks = not getattr(args, "quick", True)
    if tries_checks and sys.stderr.isatty():
        print("Trying the set-up and the checks on the base; --quick leaves that out.", file=sys.stderr)
    notify_test = [send_test_notification(reader)] if getattr(args, "notify", False) else []
    findings = [
        each
        for each in diagnose(reader, time.time(), tries_checks=tries_checks)
        if not (notify_test and (each.subject, each.level) == ("notify", "ok"))
    ]
    findings += notify_test
    if args.json:
        print_json(findings=to_builtins(findings))
    else:
        labels = [_LABELS.get(finding.subject, finding.subject) for finding in findings]
        for finding, label in zip(findings, labels, strict=True):
            print_text(f"{finding.level:4}  {label:{max(map(len, labels))}}  {finding.text}")
    errors = reader.read_repo().errors
    return errors[0].exit_code if errors else int(any(finding.level == "fail" for finding in findings))
