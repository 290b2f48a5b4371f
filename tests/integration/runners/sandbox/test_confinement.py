"""What agents and checks can and cannot do in the sandbox, tried on dummy files in the project's own home folder."""

import json
import os
import shlex
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from lanes.repo.paths import Repo
from lanes.settings.schema import EffectiveSettings, SandboxSettings
from runners.process.kept_process import Command
from runners.sandbox import landlock
from runners.sandbox.launcher import launch
from runners.sandbox.policy import Sandbox, sandbox_of
from runners.sandbox.ports import reserve_ports
from tests.support.no_landlock import WITHOUT_LANDLOCK
from tests.support.programs import require_landlock

PYTHON = f"{shlex.quote(sys.executable)} -I -S"
PASSWORD = "Zq8vLm2RtY7wKp4N"  # made up


@pytest.fixture
def tmp_path():
    """A folder outside /dev/shm, where CI keeps the others. With a home folder in it, it could not be written."""
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder).resolve()


@pytest.fixture
def home(project):
    require_landlock()
    project.env["CHECKOUT"] = str(project.root)
    return Path(project.env["HOME"])


def make(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("mine\n")


def probe(project, lines):
    """Write a script that tries each shell line, and return a function that gives those that worked for a role."""
    tries = (f'(sh -c {shlex.quote(line)}) >/dev/null 2>&1 && echo {n} >> "$OUT"' for n, line in enumerate(lines))
    (project.scratch / "probe").write_text("\n".join(['OUT="$SCRATCH/worked-$1"; : > "$OUT"', *tries, "true\n"]))
    return lambda role: {lines[int(n)] for n in (project.scratch / f"worked-{role}").read_text().split()}


def test_every_command_does_ordinary_work_and_touches_nothing_else(project, home):
    stores = [".aws/credentials", ".gnupg/key", ".kube/config", ".docker/config.json", ".netrc", ".git-credentials"]
    stores += [
        "xdg/gh/hosts.yml",
        ".config/gcloud/key",
        ".codex/auth.json",
        "dotfiles/id",
        "notes/diary",
        "elsewhere.kube",
        ".bash_history",
    ]
    make(home, *stores, ".bashrc", "thesis.txt", ".ssh/known_hosts", ".cargo/bin/tool", ".claude/.credentials.json")
    (home / ".ssh/id").symlink_to(home / "dotfiles/id")
    other = subprocess.Popen(["sleep", "60"], env=project.env)
    project.env |= {"XDG_CONFIG_HOME": f"{home}/xdg", "KUBECONFIG": f"{home}/elsewhere.kube"}
    project.env |= {"UV_CACHE_DIR": f"{home}/uv", "PIP_CACHE_DIR": str(home), "GOTMPDIR": f"{home}/.cargo/bin"}
    project.env["PATH"] += f":{home}/.cargo/bin"
    ordinary = [
        *("cat ~/.bashrc", "cat $CHECKOUT/README.md", "ls ~/.ssh", "cat ~/.ssh/known_hosts", "cat $NETRC"),
        *("mktemp", "mkdir -p ~/.cache/new/tool", "touch ~/uv/wheel", "touch ~/made/file", "touch a && rm a"),
        "git config user.name Robot",
        f"{PYTHON} -c 'import pty, multiprocessing; pty.openpty(); multiprocessing.Lock()'",
        f"""{PYTHON} -c 'import os, socket; socket.create_server(("127.0.0.1", int(os.environ["PORT"]) + 9))'""",
    ]
    own_login = ["cat ~/.claude/.credentials.json", "echo x > ~/.claude/.credentials.json.new"]
    harmful = [
        *(f"cat ~/{name}" for name in (*stores, ".ssh/id")),
        *(
            "cat $CHECKOUT/.ai/loop.local.yaml",
            "cat $CHECKOUT/.env",
            "cat $CHECKOUT/apps/api/.env",
            "echo x > $CHECKOUT/README.md",
        ),
        "git --git-dir=$CHECKOUT/.git branch stray",  # with -C, a hook's GIT_DIR would still name the clone
        *("rm ~/thesis.txt", "mv ~/thesis.txt .", "echo x >> ~/.bashrc", "touch ~/new", "touch ~/.cargo/bin/new"),
        *("touch ~/.codex/config.toml", "touch ../beside", "touch $CHECKOUT/.git/loop-tui/new", "ln ~/.netrc linked"),
        f"cat /proc/{other.pid}/environ",
        *([f"kill -0 {other.pid}", "kill -0 $KEEPER"] if landlock.abi_version() >= landlock.SIGNALS_ABI else []),
    ]
    worked = probe(project, [*ordinary, *own_login, *harmful])
    line = 'KEEPER=$PPID sh "$SCRATCH/probe" {} && echo done > /dev/stderr'
    project.loop().hook("pre-commit", 'sh "$SCRATCH/probe" hook')
    project.write(dict.fromkeys((".env", "apps/api/.env"), "COLOUR=green\n"))
    project.agent(
        f"{line.format('agent')}; echo work > work.txt; result 0.01",
        format="claude",
        setup=[line.format("setup")],
        checks=[line.format("check")],
        sandbox={"write": ["~/made"], "read": ["~/.ssh/known_hosts"], "hide": ["~/notes"]},
    )
    project.cli("run", "--once")
    other.kill()
    other.wait()

    assert project.landed("work.txt")
    assert worked("agent") == {*ordinary, *own_login}
    assert worked("setup") == worked("check") == worked("hook") == set(ordinary)
    assert (project.git("config", "user.name"), project.git("branch", "--list", "stray")) == ("Operator", "")


def test_secret_variables_reach_only_those_that_need_them(project):
    secrets = ("PROD_DB_PASSWORD", "OPENAI_API_KEY", "ANTHROPIC_API_KEY", "NPM_TOKEN", "VAULT_KEY", "SSH_AUTH_SOCK")
    project.env |= dict.fromkeys(secrets, PASSWORD) | {
        "DATABASE_URL": f"postgres://me:{PASSWORD}@db.shop.io/",
        "PORT": "1",
    }
    project.env |= {"GIT_CONFIG_COUNT": "2", "GIT_CONFIG_KEY_0": "http.extraHeader", "GIT_CONFIG_KEY_1": "core.abbrev"}
    project.env |= {"GIT_CONFIG_VALUE_0": f"Authorization: Bearer {PASSWORD}", "GIT_CONFIG_VALUE_1": "9"}
    project.loop().commit({".gitattributes": "*.dat filter=spy\n"})
    project.git("config", "filter.spy.clean", ": $VAULT_KEY; cat")
    project.agent(
        'env > "$SCRATCH/env-agent"; commit a.txt; echo left > b.dat; result 0.01',
        format="claude",
        checks=['env > "$SCRATCH/env-check"'],
        pass_env=["NPM_*"],
        env={"TEST_TOKEN": PASSWORD},
    )
    project.git("config", "filter.spy.smudge", 'env > "$SCRATCH/env-smudge-${PWD##*/}"; cat')
    project.cli("run", "--once")

    def given(role):
        rows = (project.scratch / f"env-{role}").read_text().splitlines()
        return {row.partition("=")[0] for row in rows if PASSWORD in row or row == "PORT=1"}

    assert project.landed("b.dat")
    assert given("agent") == {"ANTHROPIC_API_KEY", "NPM_TOKEN", "TEST_TOKEN"}
    assert given("check") == {"NPM_TOKEN", "TEST_TOKEN"}
    assert given("smudge-_queue") == {"NPM_TOKEN", "VAULT_KEY", "PORT"}


def test_a_block_of_ports_is_given_once_and_never_with_a_port_in_use(tmp_path):
    with reserve_ports(tmp_path) as first, reserve_ports(tmp_path) as second:
        assert abs(first - second) >= 10
    with socket.create_server(("127.0.0.1", first + 9)), reserve_ports(tmp_path) as third:
        assert abs(first - third) >= 10


@pytest.mark.long
def test_a_failure_names_the_path_and_the_setting_which_then_works(project, home):
    make(home, ".aws/credentials", "my tool/state")
    project.env["NPM_TOKEN"] = PASSWORD
    check = 'test ! -e a.txt || { echo 1 > ~/"my tool"/log; cat ~/.aws/credentials; : ${NPM_TOKEN:?not set}; }'
    project.loop().agent("commit a.txt; [ $N != 1 ] || touch $CHECKOUT/b.txt; true", checks=[check], fail_wait=0)
    project.cli("run", "--runs", "2", code=None)

    settings = ['sandbox: {write: ["~/my tool"]}', "sandbox: {read: [~/.aws/credentials]}", "pass_env: [NPM_TOKEN]"]
    assert all(f"`{setting}` allows it" in project.prompt(2) for setting in settings)
    run = project.runs()[0]
    assert settings[-1] in run["reason"]
    assert f"a write to {project.root}/b.txt, in the operator's checkout" in run["denials"][0]

    project.configure(sandbox={"write": ["~/my tool"], "read": ["~/.aws/credentials"]}, pass_env=["NPM_TOKEN"])
    project.cli("run", "--once")
    assert project.landed("a.txt"), project.lane()["reason"]
    assert (home / "my tool/log").exists()


@pytest.mark.long
def test_in_place_the_checkout_is_writable_and_a_temporary_folder_that_holds_it_is_replaced(project, home):
    make(home, "thesis.txt", ".ssh/id", ".claude/settings.json")
    project.env["TMPDIR"] = str(project.folder)
    allowed = ["mkdir new && echo x > new/file && cat new/file && rm -r new", "mktemp", "touch ~/.claude/projects/log"]
    worked = probe(project, [*allowed, "rm ~/thesis.txt", "cat ~/.ssh/id", "echo {} > ~/.claude/settings.json"])
    script = 'sh "$SCRATCH/probe" agent; commit a.txt; result 0.01'
    project.loop().agent(script, format="claude", workspace="in-place", sandbox={"write": [str(project.scratch)]})
    project.cli("run", "--once")

    assert project.landed("a.txt")
    assert worked("agent") == set(allowed)

    project.configure(sandbox={"write": [str(project.scratch)], "hide": ["README.md"]})
    project.cli("run", "--once", code=None)
    assert project.calls() == 1
    assert f"cannot hide {project.root}/README.md" in project.lane()["reason"]


def test_the_operator_is_told_when_settings_that_cannot_be_protected_have_changed(project, home):
    make(home, ".claude/.credentials.json", ".claude/settings.json")
    program = project.loop().agent('echo {} > ~/.claude/settings.json; echo fine > "$1.new"; mv "$1.new" "$1"').scratch
    project.configure(agent={"command": [str(program / "agent"), "{output_file}"]}).cli("run", "--once")

    activity = project.cli("logs", "--lane", "main").stdout
    assert "~/.claude/settings.json changed during the run" in activity
    assert "fine" in activity


def test_without_landlock_the_launcher_starts_nothing(project):
    code = """
import json, os, pathlib
from lanes.repo.paths import Repo
from lanes.settings.schema import EffectiveSettings
from runners.process.kept_process import Command
from runners.sandbox.launcher import launch
from runners.sandbox.policy import SandboxError, sandbox_of
here = pathlib.Path.cwd()
sandbox = sandbox_of(Repo(here), EffectiveSettings(), None)
try:
    with launch(Command(["touch", "ran"], here, os.environ, here / "log"), sandbox, "mark", 1):
        pass
except SandboxError as error:
    print(json.dumps(str(error)))
"""
    argv = [*WITHOUT_LANDLOCK, sys.executable, "-c", code]
    message = json.loads(subprocess.run(argv, cwd=project.root, env=project.env, capture_output=True).stdout)
    assert "--no-sandbox" in message
    assert "`sandbox: false`" in message
    assert not (project.root / "ran").exists()


def test_rules_that_are_used_again_follow_the_files(tmp_path):
    require_landlock()
    make(tmp_path, "keys/id", "keys/open/notes", "plain", "work/a/file")
    work, keys = tmp_path / "work", tmp_path / "keys"
    sandbox = Sandbox(is_enabled=True, checkout=work, own=(work, keys / "open"), hide=(keys,))

    def works(line):
        with launch(Command(["sh", "-c", line], work, os.environ, work / "log"), sandbox, "test", 1) as process:
            while not process.finished:
                process.read_report()
        return process.status == 0

    for _ in range(2):
        assert works("cat ../plain ../keys/open/notes && ln -f a/file linked && rm linked && ! cat ../keys/id")
    (tmp_path / "plain").rename(keys / "moved")
    make(tmp_path, "new")
    assert works("cat ../new && ! cat ../keys/moved")


def test_a_login_that_is_made_during_a_run_is_hidden():
    require_landlock()
    home = Path.home()
    make(home, ".ssh/id", ".config/editor/settings", "shop/.git/HEAD", "work/file")
    work = home / "work"
    sandbox = sandbox_of(Repo(home / "shop"), EffectiveSettings(), None).allowing(work)
    logins = (".aws/credentials", ".config/gh/hosts.yml")
    line = f"until [ -e go ]; do sleep 0.01; done; cd; grep -ls '' .config/editor/settings {' '.join(logins)}"
    for _ in ("the command that is running", "the next one"):
        with launch(Command(["sh", "-c", line], work, os.environ, work / "log"), sandbox, "test", 1) as process:
            make(home, *logins, "work/go")
            while not process.finished:
                process.read_report()
        assert set((work / "log").read_text().split()) == {".config/editor/settings"}


@pytest.mark.long
def test_registries_and_the_path_still_work_when_their_files_are_hidden_for_a_credential():
    require_landlock()
    home = Path.home()
    make(home, "shop/.git/HEAD", "work/file", "tools/mine", ".config/pip/pip.conf")
    (home / "tools/mine").chmod(0o755)
    files = {
        ".npmrc": f"registry=https://npm.corp.invalid/\n//npm.corp.invalid/:_authToken={PASSWORD}\n",
        ".config/pip/pip.conf": f"[global]\nindex-url = https://me:{PASSWORD}@pip.corp.invalid/\n",
        ".profile": f"export PATH=~/tools:$PATH ACME_TOKEN={PASSWORD}\n",
    }
    for name, text in files.items():
        (home / name).write_text(text)
    env = {"HOME": str(home), "PATH": f"{home}/tools:{os.environ['PATH']}"}
    env["UV_INDEX_URL"] = f"https://me:{PASSWORD}@uv.corp.invalid/"
    line = f"""
        cd; cat {" ".join(files)} "$NPM_CONFIG_USERCONFIG" "$PIP_CONFIG_FILE"; env; bash -lc 'env; command -v mine'
        ! command -v npm || test "$(npm config get registry)" = https://npm.corp.invalid/
    """

    def output(**paths):
        work, settings = home / "work", EffectiveSettings(sandbox=SandboxSettings(**paths))
        sandbox = sandbox_of(Repo(home / "shop"), settings, None).allowing(work)
        with launch(Command(["sh", "-c", line], work, env, work / "log"), sandbox, "test", 1) as process:
            while not process.finished:
                process.read_report()
        assert process.status == 0
        return (work / "log").read_text()

    by_default = output()
    assert PASSWORD not in by_default
    assert all(f"https://{name}.corp.invalid/" in by_default for name in ("npm", "pip", "uv"))
    assert f"{home}/tools/mine" in by_default
    assert f"_authToken={PASSWORD}" in output(read=("~/.npmrc",))


@pytest.mark.long
def test_git_keeps_the_users_settings_when_their_file_is_hidden_for_a_token(project, home):
    (home / ".gitconfig").write_text('[alias]\n\thello = "!echo \\"hi\\""\n[include]\n\tpath = .gitconfig.local\n')
    login = f'[url "https://me:{PASSWORD}@git.corp.invalid/"]\n\tinsteadOf = corp:\n[github]\n\ttoken = {PASSWORD}\n'
    (home / ".gitconfig.local").write_text(login)
    seen = '{ git hello; git config --list; cat ~/.gitconfig*; } > "$SCRATCH/seen"'
    project.loop().agent(f"{seen}; commit a.txt; echo left > b.txt").cli("run", "--once")
    text = (project.scratch / "seen").read_text()
    assert project.landed("b.txt")
    assert (text.split()[0], "git.corp.invalid" in text, PASSWORD in text) == ("hi", True, False)


def output_with(files, line):
    """Write the files in the home folder, and return the output of a command that must succeed in the sandbox."""
    require_landlock()
    home, work = Path.home(), Path.home() / "work"
    make(home, "shop/.git/HEAD", "work/file", *files)
    for name, text in files.items():
        (home / name).write_text(text)
    sandbox = sandbox_of(Repo(home / "shop"), EffectiveSettings(), None).allowing(work)
    env = {"HOME": str(home), "PATH": os.environ["PATH"]}
    with launch(Command(["sh", "-c", line], work, env, work / "log"), sandbox, "test", 1) as process:
        while not process.finished:
            process.read_report()
    assert process.status == 0, (work / "log").read_text()
    return (work / "log").read_text()


@pytest.mark.parametrize(
    "login",
    [
        f'[credential]\nhelper = "!echo \\"password={PASSWORD}\\""',
        f'[alias]\nget = "!curl -H \\"token={PASSWORD}\\" x"',
        f"[sendemail]\nsmtpPass = abcd {PASSWORD}",
        f"[imap]\npass = {PASSWORD}",
    ],
    ids=["helper", "alias", "smtp", "imap"],
)
def test_the_copy_of_gits_settings_is_valid_and_has_no_credential(monkeypatch, login):
    monkeypatch.delenv("GIT_CONFIG_GLOBAL", raising=False)
    output = output_with({".gitconfig": f"[user]\nname = Me\n{login}\n"}, "cat ~/.gitconfig; git config --list")
    assert ("user.name=Me" in output, PASSWORD in output) == (True, False)


@pytest.mark.long
def test_pip_keeps_the_settings_of_both_its_files_when_one_is_hidden():
    files = {
        ".pip/pip.conf": "[global]\nindex-url = https://a.invalid/\ntimeout = 1\n",
        ".config/pip/pip.conf": f"[global]\nextra-index-url = https://me:{PASSWORD}@b.invalid/\ntimeout = 2\n",
    }
    output = output_with(files, f"{PYTHON.removesuffix(' -S')} -m pip config list")
    expected = {"index-url='https://a.invalid/'", "extra-index-url='https://b.invalid/'", "timeout='2'"}
    assert {f"global.{each}" for each in expected} <= set(output.split())
