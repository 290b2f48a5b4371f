"""What an agent is told to use works in the sandbox, where the record is read-only and the local settings hidden."""

import json

import pytest

from runners.logs.notes import logged_notes
from tests.support.programs import require_landlock

SCRIPT = """
    try() { name=$1; shift; "$@" >"$SCRATCH/$name" 2>&1; echo "$name $?" >>"$SCRATCH/codes"; }
    hooks=$(dirname "$1")
    try record tee -a "$hooks/../../../record.db" </dev/null
    try note loop-tui note --grain tool --json 'The linter is slow'
    try refused loop-tui note --grain nonsense 'Text'
    try nested loop-tui nested --max tokens=10 -- loop-tui note --grain tool 'From a nested run'
    try escape loop-tui nested --max tokens=10 -- touch "$HOME/escaped"
    try add loop-tui knowledge add 'Round each line' --file README.md
    for name in status runs logs brief knowledge; do try $name loop-tui $name; done
    try lint loop-tui knowledge lint
    try wake sh -c 'echo > "$(cat "$0/barrier/wakeup-path")"' "$hooks"
    git add -A; git commit -qm 'Add a lesson'
"""


@pytest.mark.long
def test_notes_nested_runs_lessons_and_reports(project):
    require_landlock()
    project.loop().agent(SCRIPT, lease={"max_tokens": 10**6})
    project.settings["agent"]["command"].append("{hook_settings}")
    project.configure().cli("run", "--once", code=None)

    def said(name):
        return (project.scratch / name).read_text()

    failed = {name: code for name, code in map(str.split, said("codes").splitlines()) if code != "0"}
    assert failed == {"record": "1", "refused": "2", "escape": "1"}, [said(name) for name in failed]
    assert json.loads(said("note"))["log"]["observation"] == "The linter is slow"
    assert "--grain `nonsense`" in said("refused")
    assert "running" in said("status")
    assert "Round each line" in said("knowledge")
    record = project.reader().record
    run, *nested = record.runs()
    assert [(note.run, note.text) for _, note in logged_notes(record)] == [
        (run.id, "The linter is slow"),
        (run.id, "From a nested run"),
    ]
    assert ([each.outcome for each in nested], run.verdict) == (["success", "failed"], "accepted")
    assert "Round each line" in project.cli("knowledge").stdout
    assert all(words in project.prompt(1) for words in ("private clone", "in a sandbox", "`$PORT`"))
