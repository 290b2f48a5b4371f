"""A repository in Looper's layout, for tests of its ledgers and its file of signals."""

import json

FOLDER = ".b3ehive/looper"
SIGNALS = f"{FOLDER}/operator_signals.jsonl"
SPEC = """\
```yaml
loop_id: LOOP-API
purpose: Build the API.
checklist: Docs/Blueprint.md
max_parallel_attempts: {workers}
```
"""
OFFER = 'sed -i "s/\\[ \\] $LOOP_ITEM:/[_] $LOOP_ITEM:/" "$LOOP_TASK_FILE"; git commit -qam Offer'


def looper_repo(project, items=3, workers=1):
    """Commit a loop spec and a checklist for the lane `api`, and return the project."""
    checklist = "# Blueprint\n\n" + "".join(f"- [ ] W-{number}: Build it\n" for number in range(1, items + 1))
    project.commit({"Docs/looper/LOOP_SPEC.md": SPEC.format(workers=workers), "Docs/Blueprint.md": checklist})
    (project.root / FOLDER).mkdir(parents=True)
    return project


def signal_row(number, action, target="LOOP-API", **fields):
    row = {"signal_id": f"OP-{number}", "target_type": "loop", "target_id": target, "action": action}
    return json.dumps(row | {"status": "pending"} | fields)


def append_signals(project, *lines):
    """Append lines to the file of operator signals."""
    with (project.root / SIGNALS).open("a") as file:
        file.writelines(f"{line}\n" for line in lines)


def read_rows(project, name):
    """Return the rows of a JSON Lines ledger."""
    return [json.loads(line) for line in project.read(f"{FOLDER}/{name}").splitlines()]
