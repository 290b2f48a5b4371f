import shlex

import pytest

from tests.support.samples.recordings import EXPECTED, OUTCOMES, RECORDINGS


@pytest.mark.long
@pytest.mark.parametrize("name", ["tool-commit", "max-budget", "sigint", "root-refused"])
def test_the_engine_records_what_the_recording_says(project, name):
    path = RECORDINGS / f"claude-{name}.jsonl"
    expected = EXPECTED[path.name]
    stderr = shlex.quote(expected.get("stderr", ""))
    script = f"cat {shlex.quote(str(path))}; printf %s {stderr} >&2; exit {expected['exit_code']}"
    project.loop().agent(script, format="claude").cli("run", "--once", code=None)
    [run] = project.runs()
    assert run["outcome"] == OUTCOMES.get(expected["outcome"], expected["outcome"])
    assert run["tokens"] == expected["tokens"]
    assert run["usd"] == pytest.approx(expected["cost_usd"])


def test_an_interruption_that_we_sent_is_cancelled_and_keeps_its_cost(project):
    path = shlex.quote(str(RECORDINGS / "claude-sigint.jsonl"))
    script = f"""
        last_words() {{ tail -n 1 {path}; exit 0; }}
        trap last_words INT
        sed '$d' {path}
        barrier tool
    """
    project.loop().agent(script, format="claude", kill_grace=60).cli("run", "--detach")
    project.reach("tool")
    project.cli("signal", "cancel", "--all", "--wait")
    [run] = project.runs()
    assert (run["outcome"], run["usd"]) == ("cancelled", pytest.approx(0.0006))
    assert run["tokens"] == EXPECTED["claude-sigint.jsonl"]["tokens"]


def test_a_substitution_and_a_skip_that_cannot_be_passed_on_are_told(project):
    project.loop().agent(f"cat {shlex.quote(str(RECORDINGS / 'claude-success.jsonl'))}", format="claude")
    project.configure(agent=project.settings["agent"] | {"args": ["--model", "haiku"]})
    project.cli("run", "--once", "--skip-permissions")
    assert "not haiku as was asked" in "".join(project.status()["problems"])
    assert "--skip-permissions does nothing for this agent" in project.cli("logs", "--lane", "main").stdout
