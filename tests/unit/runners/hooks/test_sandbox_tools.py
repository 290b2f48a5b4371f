"""What the hooks make of the tools that are added inside the sandbox."""

import json

import pytest

from lanes.model.ownership import PathRules
from runners.hooks.before_tool import before_tool
from runners.hooks.call import HookCall
from runners.hooks.config import HookConfig, HookLog
from runners.hooks.permission_request import on_permission_request


def call(folder, tool, workspace="clone", allow=(), **tool_input):
    rules = PathRules("main", {}, False, (), (), allow=allow)
    config = HookConfig(
        str(folder / workspace), str(folder / "checkout"), "main", "lane", rules, (), {}, is_confined=True
    )
    return HookCall({"tool_name": tool, "tool_input": tool_input}, config, HookLog(folder / "log"))


@pytest.mark.parametrize(
    ("name", "rule"),
    [
        ("merge_pull_request", "push"),
        ("create_pull_request", "publish"),
        ("sendMessage", "publish"),
        ("delete_list", "delete_or_destructive_write"),
    ],
)
def test_an_mcp_tool_is_denied_like_a_shell_line_until_its_rule_is_allowed(tmp_path, name, rule):
    reply = before_tool(call(tmp_path, f"mcp__forge__{name}"))["hookSpecificOutput"]
    assert reply["permissionDecision"] == "deny"
    assert f"allow: [{rule}]" in reply["permissionDecisionReason"]
    assert before_tool(call(tmp_path, f"mcp__forge__{name}", allow=[rule])) is None


@pytest.mark.parametrize("name", ["get_pull_request", "forge_list_releases", "pull_request_read", "browser_click"])
def test_other_mcp_tools_pass(tmp_path, name):
    assert before_tool(call(tmp_path, f"mcp__forge__{name}")) is None


def test_a_server_that_the_operator_turned_off_is_denied(tmp_path):
    (tmp_path / "checkout/.claude").mkdir(parents=True)
    (tmp_path / "checkout/.claude/settings.local.json").write_text('{"disabledMcpjsonServers": ["db"]}')
    assert [bool(before_tool(call(tmp_path, f"mcp__{server}__count"))) for server in ("db", "stock")] == [True, False]


def test_a_dotfile_may_be_written_in_a_clone_and_not_in_the_checkout(tmp_path):
    calls = (call(tmp_path, "Write", workspace, file_path=".envrc") for workspace in ("clone", "checkout"))
    assert [bool(on_permission_request(each)) for each in calls] == [True, False]


@pytest.mark.parametrize(
    ("line", "behavior"),
    [
        ("mkdir -p .husky && cat > .husky/pre-commit <<'E'\nnpm test\nE\ngit add .husky", "allow"),
        ("echo a > .npmrc; terraform apply", "deny"),
        ("echo a > .npmrc; echo b > $OTHER", "deny"),
        ("echo a > .npmrc; cp .npmrc .claude/settings.json", None),
        ("echo a > ../checkout/.envrc", None),
        ("terraform apply", None),
    ],
)
def test_a_shell_line_is_allowed_if_it_only_writes_the_projects_files(tmp_path, line, behavior):
    reply = on_permission_request(call(tmp_path, "Bash", command=line))
    assert (reply and reply["hookSpecificOutput"]["decision"]["behavior"]) == behavior


@pytest.mark.parametrize(
    ("rule", "is_allowed"),
    [
        *(
            (rule, False)
            for rule in ("Edit", "Write(*.yml)", "Edit(/.github/)", "Edit(./.github/**)", "Edit(/ROOT/**)")
        ),
        *((rule, False) for rule in ("Bash(git commit:*)", "Bash(git commit *)")),
        *((rule, True) for rule in ("Edit(/ci.yml)", "Edit(db/**)", "Read(*.yml)", "Bash(git push *)")),
    ],
)
def test_the_operators_own_ask_rule_is_never_answered_for_them(tmp_path, rule, is_allowed):
    (tmp_path / "clone/.claude").mkdir(parents=True)
    settings = {"permissions": {"ask": [rule.replace("ROOT", str(tmp_path))]}}
    (tmp_path / "clone/.claude/settings.json").write_text(json.dumps(settings))
    reply = on_permission_request(call(tmp_path, "Bash", command="echo a > .github/ci.yml; git commit -am CI"))
    assert bool(reply) == is_allowed
