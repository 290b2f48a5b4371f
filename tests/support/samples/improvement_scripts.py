"""Stand-ins for the improvement loop's own scripts. They keep the same files, beside themselves, through a helper."""

_HELPERS = """\
cd "$(dirname "$0")"
field() { sed "s/.*\\"$1\\": \\"*\\([^\\",]*\\).*/\\1/" .state.json; }
"""
_START = """\
#!/bin/sh -e
. "$(dirname "$0")/helpers.sh"
if [ -e .state.json ]; then echo "Iteration $(field iteration) is in progress"; exit; fi
n=$(cat counter.txt 2>/dev/null || echo 0)
echo $((n + 1)) > counter.txt
printf '{"iteration": %s, "persona_id": "ann", "persona_name": "Ann", "started_at": "%s", "status": "Starting"}' \\
    "$n" "$(date -u +'%F %R UTC')" > .state.json
"""
_FINISH = """\
#!/bin/sh -e
. "$(dirname "$0")/helpers.sh"
printf '| %-3s | %-20s | %s | %-8s | %s |\\n' "$(field iteration)" Ann "$(field started_at)" 1m "$1" \\
    >> SUCCINCT-CHANGELOG.md
rm .state.json
"""
SCRIPTS = {"helpers.sh": _HELPERS, "start.sh": _START, "finish.sh": _FINISH}
