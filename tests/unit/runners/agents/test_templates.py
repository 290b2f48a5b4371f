"""Splitting a command template and filling in its placeholders."""

import shlex

import pytest

from lanes.settings.agent import AgentSettings, agent_from_variables
from lanes.util.errors import UsageError
from runners.agents.placeholders import fill_placeholders

AWKWARD = """/a b/it's "so" $(touch ran) `touch ran`; touch ran * \\ {prompt_file}\n"""


def agent_of(template):
    return agent_from_variables({"B3EHIVE_AGENT_RUNNER": template})


@pytest.mark.parametrize(
    ("template", "use", "words"),
    [
        (
            "bot --cwd={workspace} '{prompt_file}' -o {output_file}",
            "text",
            "bot --cwd={workspace} {prompt_file} -o {output_file}",
        ),
        (
            'codex exec --json -C "{workspace}" < "{prompt_file}" > {output_file} 2>&1',
            "codex",
            "codex exec --json -C {workspace}",
        ),
        (
            "cd {workspace} && cat {prompt_file} | claude -p --output-format=stream-json",
            "claude",
            "claude -p --output-format=stream-json",
        ),
        ('hermes -q "$(cat {prompt_file})" \\\n >{output_file}', "text", "hermes -q {prompt}"),
        ("MODE=1 bot 'a | b' \\; \"\\$5\"", "text", "env MODE=1 bot 'a | b' ';' '$5'"),
        ("sh -c 'bot < {prompt_file} | tee {output_file}'", "text", "sh -c 'bot < {prompt_file} | tee {output_file}'"),
    ],
)
def test_a_template_is_split_once(template, use, words):
    assert agent_of(template) == AgentSettings(use, tuple(shlex.split(words)))


@pytest.mark.parametrize(
    ("template", "named"),
    [
        ("bot | tee log", "`|`"),
        ("bot&&other", "`&&`"),
        ("bot > log", "`>`"),
        ("bot 2> {output_file}", "`2>`"),
        ('bot --model "${MODEL:-x}"', "`${MODEL`"),
        ("bot $(date)", "`$(`"),
        ("bot\nother", "a line break"),
        ("bot 'open", "no closing quotation"),
        ("bot {workdir}", "unknown placeholder {workdir}"),
        ("< {prompt_file}", "names no program"),
    ],
)
def test_what_needs_a_shell_is_refused_by_name(template, named):
    with pytest.raises(UsageError, match="B3EHIVE_AGENT_RUNNER") as refusal:
        agent_of(template)
    assert named in str(refusal.value)


def test_an_awkward_value_is_not_handed_to_a_second_shell():
    words = ["sh", "-c", 'eval "ls {workspace}"']
    assert fill_placeholders(words, {"{workspace}": "/plain"})[-1] == 'eval "ls /plain"'
    with pytest.raises(UsageError, match="another shell"):
        fill_placeholders(words, {"{workspace}": AWKWARD})
