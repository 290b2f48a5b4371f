"""What a lane may write. These tables call the handler in this process, which is far quicker than a hook each."""

import json

import pytest

from runners.hooks.before_tool import before_tool
from runners.hooks.call import HookCall
from runners.hooks.config import HookConfig, HookLog

FILES = ("api/app.py", "api/migrations/001.sql", "api/secrets/key", "api/schema.lock", "web/app.js", "notes.md")
DENIED = {
    "api/secrets/key": "by taking `api/secrets/**` out of `forbidden`",
    "api/secrets/new": "by taking `api/secrets/**` out of `forbidden`",
    "api/schema.lock": "by taking `api/schema.lock` out of `never`",
    "api/migrations/001.sql": "with `allow: [merged_migration]`",
    "README.md": "is outside this lane's paths",
    "new.txt": "is outside this lane's paths",
    "web/app.js": "belongs to lane web",
    "api/../web/new.js": "belongs to lane web",
    ".ai/lanes/web/task.md": "belongs to lane web",
    "../shop/api/app.py": "the operator's checkout",
}
PASSED = ("api/app.py", "api/new/file.py", "api/migrations/002.sql", "notes.md", "build/out.js", "../scratch/note")


@pytest.fixture
def shop(project):
    project.loop("api", "web").commit(dict.fromkeys(FILES, "old\n") | {".gitignore": "build/\n"})
    lanes = {"api": {"owns": ["api/**"]}, "web": {"owns": ["web/**"]}}
    return project.configure(lanes=lanes, shared=["notes.md"], forbidden=["api/secrets/**"], never=["api/schema.lock"])


def denial(hooked, tool, **tool_input):
    fields = {"cwd": str(hooked.workspace), "tool_name": tool, "tool_input": tool_input}
    reply = before_tool(HookCall(fields, HookConfig.load(hooked.folder), HookLog(hooked.folder)))
    return reply["hookSpecificOutput"]["permissionDecisionReason"] if reply else ""


def denials(hooked, path):
    """Of each way to write it."""
    by_tool = [denial(hooked, tool, file_path=f"{hooked.workspace}/{path}") for tool in ("Write", "Edit")]
    lines = (f"echo x > {path}", f"true && sed -i s/a/b/ {path}", f"cd api; cp app.py ../{path}")
    return by_tool + [denial(hooked, "Bash", command=line) for line in lines]


def test_protected_paths_are_denied_by_tool_and_by_shell_and_the_rest_pass(shop, hooks):
    api = hooks("api")
    for path, words in DENIED.items():
        assert all(words in reason for reason in denials(api, path)), (path, denials(api, path))
        assert not denial(api, "Read", file_path=path)
    assert [(path, reason) for path in PASSED for reason in denials(api, path) if reason] == []


def test_the_hook_command_denies_and_keeps_a_record(shop, hooks):
    api = hooks("api")
    reply = api.call("PreToolUse", tool_name="NotebookEdit", tool_input={"notebook_path": "web/a.ipynb"})
    assert reply["hookSpecificOutput"]["permissionDecision"] == "deny"
    assert api.call("PreToolUse", tool_name="Bash", tool_input={"command": "git commit -m 'no git push'"}) == {}
    assert [row["gate"] for row in HookLog(api.folder).rows("denied")] == ["protected_path"]


def test_a_folder_is_judged_by_what_it_holds(shop, hooks):
    api = hooks("api")
    (api.workspace / "stray").mkdir()
    for folder, words in {"api/secrets": "off limits", "api/migrations": "merged", "web": "lane web"}.items():
        assert words in denial(api, "Bash", command=f"rm -r {folder}")
    assert denial(api, "Bash", command="rm -rf build stray") == ""


@pytest.mark.parametrize("lane", ["api", "main"])
def test_what_the_prompt_advises_passes_for_a_lane_that_owns_little(project, hooks, lane):
    project.loop(*{lane} - {"main"}).configure(lanes={lane: {"owns": ["api/**"]}})
    hooked, paths = hooks(lane), project.reader().read_named_worker(lane).spec.paths
    folder = paths.task.removesuffix("task.md")
    files = (paths.task, paths.blocked[0], paths.done[0], f"{folder}task-v1.md")
    for path in (*files, ".ai/knowledge/K-0007.md", ".ai/index.md", ".ai/log.md"):
        assert not any(denials(hooked, path)), path
    lines = ("git rebase --onto main 0123456789ab", "git rebase main", "git rebase --continue", f"git rm {paths.task}")
    assert [denial(hooked, "Bash", command=line) for line in lines] == [""] * 4


def test_allowing_protected_paths_frees_a_lane_but_not_from_forbidden_ones(shop, hooks):
    shop.configure(allow=["protected_path"])
    api = hooks("api")
    assert [path for path in DENIED if any(denials(api, path))] == list(DENIED)[:3]


def test_a_reviewer_writes_only_what_its_layout_allows_whatever_the_lane_may(shop, hooks):
    shop.configure(allow=["protected_path"])
    reviewer = hooks("api", writable=["REVIEW.md"])
    for path in ("api/app.py", "../shop/api/app.py"):
        assert all("a reviewer changes nothing" in reason for reason in denials(reviewer, path))
    assert not any(denials(reviewer, "REVIEW.md"))
    assert denial(reviewer, "Bash", command="git commit -am Mine")
    assert not denial(reviewer, "Bash", command="git diff main > ../scratch/diff 2>/dev/null")


def test_a_hook_that_breaks_exits_1_and_never_2_which_would_deny(project, hooks):
    project.loop().configure()
    hooked = hooks()
    good = {"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": "ls"}}
    garbage = (b"", b"\xff{", b"[]", b"{}", json.dumps(good | {"tool_input": 7}).encode())
    broken = [hooked.feed(data) for data in garbage]
    (hooked.folder / "config.json").unlink()
    broken.append(hooked.feed(json.dumps(good).encode()))
    hooked.command = hooked.command.replace("loop_tui.py", "uninstalled.py")
    broken.append(hooked.feed(json.dumps(good).encode()))
    assert [(done.returncode, done.stdout, done.stderr.count(b"\n")) for done in broken] == [(1, b"", 1)] * 7
