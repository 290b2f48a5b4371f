"""Reads the lanes' schedules from our GitHub workflow. Every clone has the file, and so knows when its lanes start."""

import re

from lanes.formats.cron import parse_cron
from lanes.formats.yaml_tree import YamlNode, parse_yaml

GITHUB = "github"
WORKFLOW_PATH = ".github/workflows/loop-tui.yml"
JOB_PREFIX = "lane-"
HEADER = "# Written by `loop-tui schedule github`, which replaces any edit. Times are UTC.\n"


def is_our_workflow(text: str) -> bool:
    """Return whether `loop-tui schedule github` wrote this workflow."""
    return bool(re.search(r"(?m)^# Written by `loop-tui schedule github`", text))


def job_condition(cron: str) -> str:
    """Return a job's `if:` expression. Every schedule starts the whole workflow, so each job checks for its own."""
    return f"github.event_name == 'workflow_dispatch' || github.event.schedule == '{cron}'"


def cron_in_condition(condition: str) -> str | None:
    """Return the cron expression in a job's `if:`, or None if it has none."""
    found = re.search(r"github\.event\.schedule\s*==\s*'([^']*)'", condition)
    return found[1] if found else None


def parse_crons(text: str, name: str) -> dict[str, str]:
    """Return each lane's cron expression from the workflow's text, leaving out jobs that no schedule starts."""
    if not is_our_workflow(text):
        return {}
    top = _mapping(parse_yaml(text, name))
    schedule = _mapping(top.get("on")).get("schedule")
    listed = schedule.value if schedule and isinstance(schedule.value, list) else []
    starts = {_text(_mapping(each).get("cron")) for each in listed}
    crons = {}
    for job, node in _mapping(top.get("jobs")).items():
        if job.startswith(JOB_PREFIX) and (cron := cron_in_condition(_text(_mapping(node).get("if")))) in starts:
            try:
                crons[job.removeprefix(JOB_PREFIX)] = parse_cron(cron).text
            except ValueError:
                continue  # GitHub would not start it either
    return crons


def _mapping(node: YamlNode | None) -> dict[str, YamlNode]:
    return node.value if node and isinstance(node.value, dict) else {}


def _text(node: YamlNode | None) -> str:
    return node.value if node and isinstance(node.value, str) else ""
