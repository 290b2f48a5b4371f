"""`loop-tui nested`, called by a script that is a lane's agent."""

import json
import os

import pytest

from runners.budget.nested_run import detect_output_format
from tests.support.project import LOOP_TUI, barrier, path_with_stand_ins
from tests.support.waiting import wait_for
from tui.cli.main import main


def result(usd):
    return json.dumps({"type": "result", "total_cost_usd": usd, "usage": {"input_tokens": 10}})


def call(usd):
    """One answer of the model, by which the stream's cost so far can be estimated."""
    usage = {"input_tokens": round(usd * 1e6)}
    return json.dumps({"type": "assistant", "message": {"id": "one", "model": "claude-haiku-4-5", "usage": usage}})


def said(project, name):
    return (project.scratch / name).read_text()


@pytest.fixture
def refusal(project, capsys, monkeypatch):
    """What `nested` says when it refuses, in this process, as if the lane's first run had called it."""
    monkeypatch.setattr("signal.signal", lambda *_: None)

    def refusal(*args, code=1):
        runs = project.reader().record.runs()
        with monkeypatch.context() as patch:
            patch.setenv("LOOP_RUN_ID", runs[0].id if runs else "")
            assert main(["-C", str(project.root), "nested", *args]) == code
        return capsys.readouterr().err

    return refusal


def test_it_passes_all_through_within_its_limits_and_decides_nothing(project, refusal):
    project.env["PATH"] = path_with_stand_ins(os.defpath)  # loop-tui is not on it
    script = f"""
        cd "$SCRATCH"; at="loop-tui -C $OLDPWD"
        printf 'in\\377' | $at nested --purpose Echo -- sh -c 'cat; echo $LOOP_ROLE >&2; exit 7' >out 2>err
        echo $? >>codes
        $at nested -- no-such-program 2>missing; echo $? >>codes
        $at nested -- $at accept 2>accept; echo $? >>codes
        $at nested -- $at nested -- $at nested -- $at nested -- true 2>deep; echo $? >>codes
        $at nested --max wall_clock_minutes=0.001 -- sleep 600 2>late; echo $? >>codes
        $at nested -- sh -c 'while sleep 0.01; do echo y; done' | head -n 1 >yes
        {barrier("eight")}
    """
    project.loop().agent(script).start("--once")
    project.reach("eight")
    assert "at most 8 nested runs" in refusal("--", "true")
    project.signal("drain")
    assert "has sent drain" in refusal("--", "true")
    project.open("eight")
    project.wait_stopped()
    assert "only inside a run" in refusal("--", "true")

    assert said(project, "codes").split() == ["7", "127", "1", "1", "124"]
    assert ((project.scratch / "out").read_bytes(), said(project, "err")) == (b"in\xff", "nested\n")
    assert "`no-such-program` cannot be started" in said(project, "missing")
    assert "decisions are the operator's" in said(project, "accept")
    assert "at most 3 deep" in said(project, "deep")
    assert "it reached its time limit of 0.06s" in said(project, "late")
    assert said(project, "yes") == "y\n"
    run, *nested = project.reader().record.runs()
    outcomes = ["failed", "launch_error", *["failed"] * 4, "max_budget", "cancelled"]
    assert ([each.outcome for each in nested], nested[0].reason) == (outcomes, "Echo")
    assert [each.parent for each in nested[3:6]] == [run.id, nested[3].id, nested[4].id]
    assert not any("wall_clock_minutes" in each.charged for each in nested)


def test_shares_never_exceed_the_lease_and_a_cancel_charges_each_once(project, refusal):
    script = f"""
        echo '{call(1)}'
        loop-tui nested --format claude -- echo '{result(2)}' >/dev/null
        loop-tui nested --max usd=0.5 -- true
        mkfifo "$SCRATCH/never"
        hang() {{
            (echo "$2"; cat "$SCRATCH/never") | loop-tui nested --format claude --max "$1" -- cat >"$SCRATCH/$1"
        }}
        hang usd=4 '{call(0.25)}' &
        barrier first
        hang usd=100 '{call(0.125)}'
    """
    project.loop().agent(script, "claude", lease={"max_usd": 10}).start("--once")
    project.reach("first")
    wait_for(lambda: (project.scratch / "usd=4").exists() and said(project, "usd=4"), "the first")
    assert "--max usd=N" in refusal("--", "make", code=2)
    project.open("first")
    wait_for(lambda: (project.scratch / "usd=100").exists() and said(project, "usd=100"), "the second")
    assert "hold all the usd" in refusal("--format", "claude", "--", "true")

    [killed] = [each for each in project.processes() if {"nested", "usd=4"} <= set(each.cmdline())]
    project.kill(killed.pid)
    project.signal("cancel", "--wait")
    wait_for(lambda: not project.processes(), lambda: f"{project.processes()} to end")

    run, *nested = project.reader().record.runs()
    assert [(each.lease.amounts["usd"], each.usd, each.basis, each.outcome) for each in nested] == [
        (9, 2, "reported", "success"),
        (0.5, 0.5, "lease", "success"),
        (4, 0.25, "estimated", "cancelled"),
        (2.5, 0.125, "estimated", "cancelled"),
    ]
    history = project.reader().record.history("main")
    assert (run.usd, history.spend.total["usd"], history.nested_runs) == (1, 3.875, {})


@pytest.mark.long
def test_what_is_in_flight_counts_towards_the_callers_lease(project):
    script = f"""
        commit kept.txt
        (echo '{call(0.6)}'; sleep 600) | {LOOP_TUI} nested --format claude -- cat >"$SCRATCH/out" &
        until [ -s "$SCRATCH/out" ]; do sleep 0.05; done
        echo '{call(0.5)}'
        wait
    """
    project.loop().agent(script, "claude", lease={"max_usd": 1}).cli("run", "--once", code=None)
    run, nested = project.reader().record.runs()
    assert (run.outcome, run.detail, run.verdict) == (
        "max_budget",
        "it reached its spending limit of $1.00",
        "accepted",
    )
    assert (run.usd, nested.usd, run.rewarded.cost["usd"]) == (0.5, 0.6, 1.1)


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["--"], "name the command"),
        (["--format", "cloud", "--", "true"], "--format cloud"),
        (["--max", "attempts=1", "--", "true"], "--max takes no `attempts`"),
        (["--max", "5", "--", "true"], "expected KEY=VALUE"),
        *((["--max", f"usd={value}", "--", "true"], "a number above zero") for value in ("0", "nan", "inf", "x")),
    ],
)
def test_bad_arguments_are_refused_by_name(capsys, args, cause):
    assert main(["nested", *args]) == 2
    assert cause in capsys.readouterr().err


def test_the_format_is_the_programs_when_it_is_asked_for_json():
    lines = ["/opt/claude -p --output-format=stream-json", "codex exec --json", "opencode run --format json"]
    lines += ["claude -p Review", "jq --json"]
    assert [detect_output_format(line.split()) for line in lines] == ["claude", "codex", "opencode", "text", "text"]
