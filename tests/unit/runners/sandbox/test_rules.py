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
from runners.sandbox.credentials import read_without_credentials
from runners.sandbox.denials import DenialExplainer
from runners.sandbox.description import describe
from runners.sandbox.policy import sandbox_of
from tests.support.programs import require_landlock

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


def test_the_checkouts_secret_files_are_hidden_unless_the_runs_are_given_them(sandbox):
    secret = {".env", "apps/api/.env", "apps/api/config/master.key", "infra/prod.tfvars", "gcp/client_secret_1.json"}
    given = {".env.local", "apps/web/.env.test"}
    others = {".env.example", "venv.env/pyvenv.cfg", "node_modules/a/.env", "certs/ca.pem", "src/secrets.py"}
    checkout, names = sandbox.checkout, secret | given | others
    for name in names:
        (checkout / name).parent.mkdir(parents=True, exist_ok=True)
        (checkout / name).touch()
    settings = EffectiveSettings(copy=("apps/web/.env.test",), sandbox=SandboxSettings(read=(".env.local",)))
    in_clone = sandbox_of(Repo(checkout), settings, None)
    assert {name for name in names if not in_clone.can_read(checkout / name)} == secret
    assert in_clone.allowing(checkout).can_read(checkout / "apps/api/.env")
    (checkout / "apps/web/.env").touch()
    assert not sandbox_of(Repo(checkout), settings, None).can_read(checkout / "apps/web/.env")


@pytest.mark.parametrize(
    ("name", "plain", "credential"),
    [
        (
            ".npmrc",
            "registry=https://npm.corp.io/\nalways-auth=true\n//a.io/:_authToken=${T}",
            "//b.io/:_authToken=KEY",
        ),
        (".npmrc", "https-proxy=http://me:Hq7mZ2xw@proxy.corp.io:8080", "_auth = KEY"),
        (".yarnrc.yml", 'npmRegistryServer: "https://npm.corp.io"', 'npmAuthIdent: "me:KEY"'),
        (
            ".config/pip/pip.conf",
            "[global]\nindex-url = https://pip.corp.io/",
            "extra-index-url = https://me:KEY@b.io/",
        ),
        (".m2/settings.xml", "<url>https://m.corp.io</url><password>${env.P}</password>", "<password>KEY</password>"),
        (".gradle/gradle.properties", "org.gradle.jvmargs=-Xmx2g", "signing.password=KEY"),
        (".bundle/config", 'BUNDLE_PATH: "vendor"', 'BUNDLE_GEMS__CORP__COM: "me:KEY"'),
        (".bashrc", 'export PATH=~/bin:$PATH SSH_KEY=~/.ssh/id GH_TOKEN="$(gh auth token)"', "export A_TOKEN='KEY'"),
        (".zshrc", "export KEYTIMEOUT=1\nbindkey -v", "export PGPASSWORD=KEY"),
        (".config/fish/config.fish", "set -gx EDITOR vim", "set -gx ACME_API_KEY KEY"),
        (".config/fish/conf.d/keys.fish", "set -gx EDITOR vim", "set -gx ACME_TOKEN KEY"),
        (".bashrc.d/keys", "pass=$1", "export ACME_TOKEN=KEY"),
        (".exports", "export EDITOR=vim", "ACME_SECRET=KEY"),
    ],
)
def test_a_settings_or_shell_file_is_hidden_only_while_it_holds_a_credential(sandbox, name, plain, credential):
    file, value = Path.home() / name, "Zq8vLm2RtY7wKp4N"  # made up
    file.parent.mkdir(parents=True, exist_ok=True)
    (Path.home() / ".profile").write_text('[ -f ~/.exports ] && . "$HOME/.exports"\n')
    file.write_text(plain)
    assert sandbox_of(Repo(sandbox.checkout), EffectiveSettings(), None).can_read(file)
    file.write_text(f"{plain}\n{value.join(credential.rsplit('KEY', 1))}\n")
    assert not sandbox_of(Repo(sandbox.checkout), EffectiveSettings(), None).can_read(file)
    assert read_without_credentials(file).startswith(plain)
    assert value not in read_without_credentials(file)


@pytest.mark.parametrize(
    ("name", "project_file"),
    [
        *((".npmrc", each) for each in ("yarn.lock", "pnpm-lock.yaml", "bun.lock", "deno.json")),
        (".yarnrc.yml", "yarn.lock"),
        (".config/pnpm/rc", "pnpm-lock.yaml"),
        (".bunfig.toml", "bun.lockb"),
        (".config/pdm/config.toml", "pdm.lock"),
        (".cargo/config.toml", "Cargo.toml"),
        (".bundle/config", "Gemfile"),
        (".m2/settings.xml", "pom.xml"),
        (".gradle/gradle.properties", "build.gradle.kts"),
        (".nuget/NuGet/NuGet.Config", "Shop.csproj"),
    ],
)
def test_a_tool_that_the_repository_uses_can_read_its_settings(sandbox, name, project_file):
    file, checkout = write_login(name), sandbox.checkout
    for other in ("package-lock.json", f"node_modules/a/{project_file}"):
        (checkout / other).parent.mkdir(parents=True, exist_ok=True)
        (checkout / other).touch()
    assert not sandbox_of(Repo(checkout), EffectiveSettings(), None).can_read(file)
    (checkout / "app").mkdir()
    (checkout / "app" / project_file).touch()
    assert sandbox_of(Repo(checkout), EffectiveSettings(), None).can_read(file)


def test_a_tool_that_a_check_names_can_read_its_settings(sandbox):
    file = write_login(".npmrc")
    assert sandbox_of(Repo(sandbox.checkout), EffectiveSettings(checks=("cd web\nyarn test",)), None).can_read(file)


@pytest.mark.parametrize("name", [".config/uv/uv.toml", ".gemrc", ".condarc"])
def test_settings_that_any_repository_may_need_stay_readable_and_doctor_says_so(sandbox, name):
    require_landlock()
    file, repo = write_login(name), Repo(sandbox.checkout)

    def is_named(**paths):
        findings = check_sandbox(repo, [], EffectiveSettings(sandbox=SandboxSettings(**paths)))
        return any(each.level == "warn" and f"~/{name}" in each.text for each in findings)

    assert sandbox_of(repo, EffectiveSettings(), None).can_read(file)
    assert (is_named(), is_named(read=(str(file),)), is_named(hide=(str(file),))) == (True, False, False)


def write_login(name):
    file = Path.home() / name
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text('url = "https://me:Zq8vLm2RtY7wKp4N@corp.invalid/"\n')
    return file


def test_a_registrys_refusal_names_the_logins_that_were_withheld(sandbox):
    (Path.home() / ".npmrc").write_text("//npm.corp.io/:_authToken=Zq8vLm2RtY7wKp4N")
    sandbox, env = sandbox_of(Repo(sandbox.checkout), EffectiveSettings(), None), {"UV_INDEX": "https://a:b@c.io/"}
    advice = DenialExplainer.of(sandbox, env).explain("npm error code E401")
    assert [text.split("`")[1] for text in advice] == ["sandbox: {read: [~/.npmrc]}", "pass_env: [UV_INDEX]"]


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


def test_no_advice_opens_the_file_of_secret_settings(sandbox):
    path = sandbox.checkout / SETTINGS_FILES[1]
    path.parent.mkdir()
    path.touch()
    sandbox = sandbox_of(Repo(sandbox.checkout), EffectiveSettings(), None)
    [advice] = DenialExplainer.of(sandbox, os.environ).explain(f"cat: {path}: Permission denied")
    assert "hides" in advice
    assert "read:" not in advice
