import pytest

from lanes.settings.agent import AgentSettings, agent_name
from lanes.settings.load import load_settings
from lanes.settings.schema import RepoSettings
from lanes.state.worker import agent_account_key
from lanes.util.errors import SettingsError


def load(root, text, local=None):
    (root / ".ai").mkdir()
    (root / ".ai/loop.yaml").write_bytes(text if isinstance(text, bytes) else text.encode())
    if local is not None:
        (root / ".ai/loop.local.yaml").write_text(local)
    return load_settings(root)


@pytest.mark.parametrize("text", ["", "# nothing yet\n", "---\n", "checks: auto\nsetup:\nbase: null\nlanes:\n"])
def test_no_settings_are_the_defaults(tmp_path, text):
    settings = load(tmp_path, text)
    assert (settings.lane_defaults, settings.base, settings.lanes) == (RepoSettings().lane_defaults, None, {})


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_values_are_read_as_they_were_meant(tmp_path, encoding):
    lines = ["checks: [true, '! grep é x']", "setup: make", "wait: 1h30m", "stall: 90", "base: 1.10", "push: yes"]
    lines += ["env: {PORT: 010, DEBUG: no}", "agent: {command: [./bot, 1], format: claude}"]
    settings = load(tmp_path, "\r\n".join(lines).encode(encoding))
    lane_settings = settings.lane_defaults
    assert (lane_settings.checks, lane_settings.setup) == (("true", "! grep é x"), ("make",))
    assert (lane_settings.wait, lane_settings.stall, settings.base, settings.push) == (5400, 90, "1.10", True)
    assert lane_settings.env == {"PORT": "010", "DEBUG": "no"}
    assert lane_settings.agent == AgentSettings(use="claude", command=("./bot", "1"))


def test_local_settings_and_a_lanes_own_override_key_by_key(tmp_path):
    shared = "wait: 1\nstall: 1\nlanes:\n  api: {owns: [api/**], wait: 2, min_run: 2}\n"
    settings = load(tmp_path, shared, "stall: 3\nlanes: {api: {min_run: 4}}")
    api, other = settings.settings_of("api"), settings.settings_of("web")
    assert (api.wait, api.stall, api.min_run, settings.lanes["api"].owns) == (2, 3, 4, ("api/**",))
    assert (other.wait, other.stall, other.min_run) == (1, 3, 10)


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("wait: 1\nchekcs: [a]", 2, "did you mean `checks`?"),
        ("lanes:\n  api:\n    max-run: 1", 3, "did you mean `max_run`?"),
        ("lanes:\n  api:\n    push: true", 3, "move it to the top"),
        ("lanes:\n  API: {}", 2, "a lane's name is"),
        ("budget:\n  usd: 0,500", 2, "expected a number"),
        ("land: reveiw", 1, "did you mean `review`?"),
        ("agent: cluade", 1, "did you mean `claude`?"),
        ("agent:\n  command: ./bot --fast", 2, "expected a list of arguments"),
        ("agent: {command: []}", 1, "`command` is empty"),
        ("wait: soon", 1, "wait: expected a duration"),
        ("wait: -5", 1, "expected a duration"),
        ("max_run: 0", 1, "above zero"),
        ("max_parallel: 1.5", 1, "whole number"),
        ("checks:\n  - a\n  - echo a: b", 3, "put it in quotes"),
        ("checks:\n  - ! grep TODO a.py", 2, "put the value in quotes"),
        ("checks: ['']", 1, "always pass"),
        ("copy: [../secret]", 1, "inside the repository"),
        ("shared: [*.md]", 1, "not valid YAML"),
        ("wait: 1\nwait: 2", 2, "given twice"),
        ("wait: 1\n---\nwait: 2", 3, "more than one"),
        ("lanes:\n\tapi: {}", 2, "not valid YAML"),
        ("- a", 1, "`key: value`"),
        ("checks: &a [*a]", 1, "expected text"),
        pytest.param("checks: " + "[" * 40 + "]" * 40, 1, "nested more than", id="deep"),
        pytest.param("checks: " + "[" * 100_000, 1, "nest", id="very deep"),
    ],
)
def test_a_refusal_has_file_line_and_cure(tmp_path, text, line, cause):
    with pytest.raises(SettingsError) as refusal:
        load(tmp_path, "", local=text)
    assert str(refusal.value).startswith(f".ai/loop.local.yaml:{line}: ")
    assert cause in str(refusal.value)


def test_aliases_are_never_expanded(tmp_path):
    levels = [f"  - &a{level + 1} [{', '.join([f'*a{level}'] * 9)}]" for level in range(40)]
    with pytest.raises(SettingsError, match="expected text"):
        load(tmp_path, "\n".join(["checks:", "  - &a0 x", *levels]))


@pytest.mark.parametrize(
    ("value", "command"),
    [("cat >> log", ("/bin/sh", "-c", "cat >> log")), ("[./tell, a b, '']", ("./tell", "a b", "")), ("[]", ())],
)
def test_notify_is_a_shell_line_or_a_list_of_arguments(tmp_path, value, command):
    assert load(tmp_path, f"notify: {value}").notify == command


@pytest.mark.parametrize("text", ["notify: ' '", "notify: {to: me}", "notify: [[a]]", "lanes: {api: {notify: cat}}"])
def test_a_notify_that_cannot_be_run_is_refused(tmp_path, text):
    with pytest.raises(SettingsError, match=r"loop\.yaml:1: .*notify"):
        load(tmp_path, text)


def test_a_setting_may_be_null_and_a_remote_is_only_ever_a_name(tmp_path):
    nulls = "budget: null\nlease: null\nremote: null\nnotify: null\nno_reward: {attempts: 9}\n"
    assert load(tmp_path, nulls).lane_defaults.no_reward == {"attempts": 9}
    (tmp_path / "other").mkdir()
    with pytest.raises(SettingsError, match=r"loop\.yaml:1: remote: expected the name of a git remote"):
        load(tmp_path / "other", "remote: --upload-pack=x")


@pytest.mark.parametrize(("value", "kinds"), [("true", ["gate_failed"]), ("[]", ["gate_failed"]), ("false", [])])
def test_a_trigger_that_is_false_is_off(tmp_path, value, kinds):
    triggers = load(tmp_path, f"triggers: {{gate_failed: {value}}}").lane_defaults.triggers
    assert [each.kind for each in triggers] == kinds


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("bin/llm --api-key hunter-22 chat", "llm chat"),
        ("llm --token=hunter-22", "llm"),
        ("python -u bot/agent.py", "python agent.py"),
    ],
)
def test_the_name_of_a_custom_agent_has_no_key_in_it(command, name):
    assert agent_name(AgentSettings(command=tuple(command.split()))) == name
    assert "hunter" not in agent_account_key(AgentSettings(command=tuple(command.split())))
