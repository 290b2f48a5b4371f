"""The sandbox's decisions that need no process: its explanations, what each agent is given, and its settings."""

import os
from pathlib import Path

import pytest
import yaml

from lanes.repo.paths import Repo
from lanes.settings.agent import AgentSettings
from lanes.settings.load import parse_settings
from lanes.settings.schema import SETTINGS_FILES, EffectiveSettings, SandboxSettings
from lanes.util.errors import SettingsError
from runners.agents import agent_needs
from runners.doctor.confinement import check_sandbox
from runners.sandbox.denials import DenialExplainer
from runners.sandbox.description import describe
from runners.sandbox.policy import sandbox_of

LOGINS = (".aws/credentials", ".config/gcloud/key", ".claude/.credentials.json", ".codex/auth.json")
KEYS = ("ANTHROPIC_API_KEY", "AWS_SECRET_ACCESS_KEY", "ACME_KEY", "GITHUB_TOKEN")


@pytest.fixture
def sandbox(monkeypatch):
    for name in (*LOGINS, ".tool/state", "shop/.git/HEAD"):
        (Path.home() / name).parent.mkdir(parents=True)
        (Path.home() / name).touch()
    for name in [name for name in os.environ if name.startswith(("CLAUDE", "CODEX", "AWS", "CLOUDSDK", "OPENCODE"))]:
        monkeypatch.delenv(name)
    for name in KEYS:
        monkeypatch.setenv(name, "made-up")
    return sandbox_of(Repo(Path.home() / "shop"), EffectiveSettings(), None)


@pytest.mark.parametrize(
    ("output", "advice"),
    [
        ("PermissionError: [Errno 13] Permission denied: 'HOME/.tool/new/file'", "{write: [~/.tool]}"),
        ("/bin/sh: 1: cannot create HOME/.tool/state: Permission denied", "{write: [~/.tool/state]}"),
        ("Error: EACCES: permission denied, mkdir 'HOME/.other/cache'", "{write: [~/.other]}"),
        ("error: failed to create `HOME/.tool/x`\n\nCaused by:\n  Permission denied (os error 13)", "[~/.tool]"),
        ("go: open HOME/.aws/credentials: permission denied", "{read: [~/.aws/credentials]}"),
        ('sudo: The "no new privileges" flag is set, which prevents sudo from running as root.', "sandbox: false"),
        ("bwrap: Failed to make / slave: Operation not permitted", "sandbox: false"),
        ("KeyError: 'ACME_KEY'", "pass_env: [ACME_KEY]"),
        ("assert 403 == 200, 'permission denied for /api/users'", None),
        ("sh: HOME/.cache/file: Permission denied", None),
        ('  File "HOME/.tool/state", line 1\nAuthError: permission denied', None),
        ("HOME/.tool/state is stale, and ACME_KEY is documented", None),
    ],
)
def test_only_an_error_that_the_rules_explain_is_put_down_to_the_sandbox(sandbox, output, advice):
    found = DenialExplainer.of(sandbox, os.environ).explain(output.replace("HOME", str(Path.home())))
    assert [advice in text for text in found] == [True] if advice else found == []


@pytest.mark.parametrize(
    ("name", "output"),
    [
        ("my  files", "sh: 1: cannot create HOME/my  files/x: Permission denied"),
        ("Al's (old), 1:2", "/bin/sh: 1: cannot create HOME/Al's (old), 1:2/x: Permission denied"),
        ("Al's", """PermissionError: [Errno 13] Permission denied: "HOME/Al's/x\""""),
        ('Al\'s "a"', r"""PermissionError: [Errno 13] Permission denied: 'HOME/Al\'s "a"/x'"""),
        ('Al\'s "a"', r"""touch: cannot touch 'HOME/Al'\''s "a"/x': Permission denied"""),
        ("dogs' beds", "Error: EACCES: permission denied, open 'HOME/dogs' beds/x'"),
        ("a b", "Error: EACCES: permission denied, rename '/none' -> 'HOME/a b/x'"),
        ("café", r"touch: cannot touch 'HOME/caf'$'\303\251''/x': Permission denied"),
        ("Al's b", "mkdir: cannot create directory \u2018HOME/Al's b/x\u2019: Permission denied"),
        ("a b", "java.io.FileNotFoundException: HOME/a b/x (Permission denied)"),
    ],
)
def test_the_advice_names_a_path_with_odd_characters_as_it_is(sandbox, name, output):
    (Path.home() / name).mkdir()
    [advice] = DenialExplainer.of(sandbox, os.environ).explain(output.replace("HOME", str(Path.home())))
    assert f"a write to ~/{name}/x;" in advice
    assert yaml.safe_load(advice.split("`")[1]) == {"sandbox": {"write": [f"~/{name}"]}}


@pytest.mark.parametrize(
    ("agent", "file", "text", "given"),
    [
        (AgentSettings(), "unused", "", {LOGINS[2], KEYS[0]}),
        (
            AgentSettings(),
            ".claude/settings.json",
            '{"env": {"CLAUDE_CODE_USE_BEDROCK": "1"}}',
            {*LOGINS[::2], *KEYS[:2]},
        ),
        (AgentSettings(), ".claude/settings.json", '{"env": {"CLAUDE_CODE_USE_VERTEX": 1}}', {*LOGINS[1:3], KEYS[0]}),
        (AgentSettings("codex"), ".codex/config.toml", 'env_key = "ACME_KEY"', {LOGINS[3], KEYS[2]}),
        (AgentSettings("opencode", model="amazon-bedrock/x"), "unused", "", {LOGINS[0], *KEYS[:2]}),
        (AgentSettings("opencode"), "opencode.json", '{"apiKey": "{env:ACME_KEY}"}', {KEYS[0], KEYS[2]}),
        (AgentSettings("text", ("sh", "-c", "codex exec -")), "unused", "", {LOGINS[3]}),
        (AgentSettings("text", ("./agent",)), "unused", "", {*LOGINS[2:], KEYS[0]}),
    ],
)
def test_an_agent_gets_its_own_login_and_that_of_its_provider(sandbox, agent, file, text, given):
    (Path.home() / file).write_text(text)
    own = sandbox.for_agent(agent_needs(agent, os.environ, Path.home()), os.environ)
    readable = {name for name in LOGINS if own.can_read(Path.home() / name)}
    assert readable | (set(KEYS) - set(describe(own).withheld)) == given


def test_the_checkouts_env_files_are_hidden_unless_the_runs_are_given_them(sandbox):
    checkout, names = sandbox.checkout, {".env", ".env.local", ".env.test", ".env.example", "venv.env/pyvenv.cfg"}
    (checkout / "venv.env").mkdir()
    for name in names:
        (checkout / name).touch()
    settings = EffectiveSettings(copy=(".env.test",), sandbox=SandboxSettings(read=(".env.local",)))
    in_clone = sandbox_of(Repo(checkout), settings, None)
    assert {name for name in names if not in_clone.can_read(checkout / name)} == {".env"}
    assert in_clone.allowing(checkout).can_read(checkout / ".env")


@pytest.mark.parametrize("land", ["auto", "pr"])
def test_doctor_offers_pass_env_only_for_what_it_can_pass(sandbox, land):
    findings = check_sandbox(Repo(sandbox.checkout), [], EffectiveSettings(land=land))
    texts = [finding.text for finding in findings if "GITHUB_TOKEN" in finding.text]
    assert ["pass_env" in text for text in texts] == [land == "auto"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("sandbox: strict", "expected true, false, or paths"),
        ("sandbox: {writes: [a]}", "unknown setting `writes`"),
        ("sandbox: {hide: ['*.pem']}", "no glob or variable"),
        ("sandbox: {write: [$HOME/a]}", "no glob or variable"),
        ("sandbox: {write: ['']}", "expected a path"),
        ("sandbox: {read: [~.ssh]}", "no user's home folder"),
        ("pass_env: [A=b]", "expected names of variables"),
    ],
)
def test_a_setting_that_could_not_work_is_refused(text, cause):
    with pytest.raises(SettingsError) as refusal:
        parse_settings({SETTINGS_FILES[0]: text}.get)
    assert cause in refusal.value.cause
