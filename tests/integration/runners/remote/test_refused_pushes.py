"""A push that the remote will always refuse costs no second run. The hooks of a bare remote imitate GitHub's rules."""

import pytest

from tests.support.machines import run_once

WORKFLOW = ".github/workflows/ci.yml"
PROTECTED_BRANCH = '[ "$1" != refs/heads/main ] || { echo "error: GH006: Protected branch update failed" >&2; exit 1; }'
NO_WORKFLOWS = (
    f'[ -z "$(git ls-tree "$3" {WORKFLOW} 2>/dev/null)" ] || {{ echo "no workflows permission" >&2; exit 1; }}'
)


def refuse(machines, rule):
    hook = machines.remote / "hooks/update"
    hook.write_text(f"#!/bin/sh\n{rule}\n")
    hook.chmod(0o755)
    return hook


def test_a_job_in_a_fresh_clone_tries_the_landing_again_and_starts_no_run(machines):
    first = machines.set_up("commit f$N", sync_every=30)
    refuse(machines, PROTECTED_BRANCH)
    run_once(first, code=1)
    reason = run_once(machines.clone(), "--scheduled", "github", "7 * * * *", code=1)["reason"]
    assert "GH006: Protected branch update failed" in reason
    assert "allow that push there" in reason
    assert (first.calls(), "f1" in machines.files()) == (1, False)


@pytest.mark.long
def test_work_that_the_remote_takes_on_no_ref_is_charged_and_pauses_the_lane(machines):
    first = machines.set_up(f"commit {WORKFLOW}; result 1", format="claude", sync_every=30, allow=["protected_path"])
    refuse(machines, NO_WORKFLOWS)
    run_once(first, code=1)
    job = machines.clone()
    job.cli("run", "--once", code=None)
    lane = job.lane()
    assert (first.calls(), lane["state"], lane["spent"]["usd"]) == (1, "paused", 1)
    assert "no workflows permission" in lane["reason"]
    assert lane["reason"].endswith("then resume")


@pytest.mark.long
def test_with_push_alone_the_lane_goes_on_once_the_push_passes(machines):
    first = machines.first.loop().agent("commit f$N", push=True)
    hook = refuse(machines, PROTECTED_BRANCH)
    run_once(first)
    reason = run_once(first, code=1)["reason"]
    assert "Protected branch update failed" in reason
    assert reason.endswith("allow that push there, push it yourself, or set `push: false`")
    assert first.calls() == 1

    machines.disconnect(first)  # which may pass, and so stops nothing
    run_once(first)
    hook.unlink()
    machines.reconnect(first)
    run_once(first)
    assert {"f1", "f2", "f3"} <= set(machines.files())
