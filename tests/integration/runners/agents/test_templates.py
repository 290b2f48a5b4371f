"""From `agent:` or a template to the arguments that a program gets."""

import subprocess

import pytest

from runners.agents.placeholders import fill_placeholders

AWKWARD = """/a b/it's "so" $(touch ran) `touch ran`; touch ran * \\ {prompt_file}\n"""


@pytest.mark.parametrize(
    "words",
    [
        ["printf", "[%s]", "{workspace}"],
        ["sh", "-c", "printf [%s] {workspace}"],
        ["sh", "-ec", 'printf [%s] "{workspace}"'],
        ["env", "A=1", "/bin/bash", "-o", "pipefail", "-c", "--", "printf '[%s]' '{workspace}'"],
        ["sh", "-c", """: \\' "it's"; printf %s "$(printf [%s] {workspace})" """],
        ["sh", "-c", 'printf [%s] "$1"', "sh", "{workspace}"],
    ],
)
def test_a_value_stays_one_argument_and_is_never_run(words, tmp_path):
    argv = fill_placeholders(words, {"{workspace}": AWKWARD, "{prompt_file}": "another"})
    assert subprocess.run(argv, cwd=tmp_path, capture_output=True, text=True).stdout == f"[{AWKWARD}]"
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("agent", "cause"),
    [
        ({"use": "codex", "tools": ["Bash"]}, "codex cannot honour `tools`"),
        ({"use": "opencode", "max_turns": 5}, "opencode cannot honour `max_turns`"),
        ({"use": "openclaw", "permissions": "skip"}, "openclaw cannot honour `permissions`"),
        ({"tools": ["Read"], "permissions": "skip"}, "allows every tool"),
        ({"command": ["bot"], "permissions": "skip"}, "`permissions` does nothing beside `command`"),
    ],
)
def test_a_key_that_would_be_dropped_is_refused(project, agent, cause):
    (error,) = project.loop().configure(agent=agent).reader().read_repo().errors
    assert cause in str(error)


def test_an_answer_in_the_output_file_is_the_agents_output_or_its_closing_words(project):
    author = ["sh", "-c", "{ echo hi > a.txt; echo Wrote a greeting; } > {output_file}"]
    reviewer = ["sh", "-c", "echo BLOCKER: only thinking aloud; echo PASS > {output_file}"]
    project.loop().configure(agent={"command": author}, reviewer={"command": reviewer}).cli("run", "--once")
    assert project.landed("a.txt")
    assert "Wrote a greeting" in project.cli("logs", "--lane", "main").stdout
