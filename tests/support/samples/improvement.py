"""An improvement loop's files, as its own runner leaves them."""

import json
import time

DAY = 1_767_600_000  # 2026-01-05 08:00 UTC
_USAGE = {"input_tokens": 10, "output_tokens": 40}
RESULT = json.dumps({"type": "result", "subtype": "success", "total_cost_usd": 0.25, "usage": _USAGE}) + "\n"

# It only sleeps: the tests write its logs. What follows `exit` is there to be read.
SCRIPT = """\
#!/bin/sh
: > "$SCRATCH/at-harness"
until [ -e stop.txt ]; do sleep 0.1; done
exit
claude -p --model opus --dangerously-skip-permissions < improvement/LOOP.md
git push
sleep "${LOOP_WAIT:-120}"
"""


def improvement_loop(project):
    project.commit(
        {
            "improvement/LOOP.md": "# Loop\n\n## Goal\nMake the shop better\n",
            "improvement/loop.sh": SCRIPT,
            "improvement/SUCCINCT-CHANGELOG.md": "| Iter | Persona | Started | Duration | Summary |\n|-|-|-|-|-|\n",
        }
    )
    return project


def log_name(at):
    return time.strftime("improvement/logs/loop-%Y%m%d-%H%M%S.log", time.localtime(at))


def table_row(number, persona, at, summary):
    return f"| {number} | {persona} | {time.strftime('%Y-%m-%d %H:%M', time.localtime(at))} | 5m | {summary} |\n"


def assistant_line(text):
    return json.dumps({"type": "assistant", "message": {"content": [{"type": "text", "text": text}]}}) + "\n"
