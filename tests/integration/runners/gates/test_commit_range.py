"""Whole ranges: ordinary work, the form of a decision, paths, and sizes."""

import pytest

from lanes.model.side_effects import DIFF_GATES
from lanes.repo.git import Git


def lines(count, word="line"):
    return "".join(f"{word} {number}\n" for number in range(count))


def test_an_empty_range_passes_every_gate_in_order(bench):
    assert [(each.gate, each.decision) for each in bench.judge()] == [(gate, "passed") for gate in DIFF_GATES]


def test_ordinary_work_passes(bench):
    package = '{"scripts": {"test": "jest"}, "dependencies": {"left-pad": "%s"}}'
    base = {"package.json": package % "1", "src/old.py": lines(4000), "db/migrations/001.sql": "CREATE TABLE a (b);"}
    bench.base(base, checks=["npm test"])
    task = bench.project.read(".ai/task.md")
    entry = "---\nid: K-0001\nstatus: confirmed\n---\nRound per line.\n"
    assert not bench.held(
        {"src/tax.py": "def tax(): ...\n", "tests/test_tax.py": "def test_tax(): ...\n"},
        {"package.json": package % "2", "package-lock.json": lines(9000, '"integrity": "sha512-Zq8/x+AKIA"')},
        {"db/migrations/002.sql": "ALTER TABLE a ADD c;", "db/migrations/002.down.sql": "DROP TABLE a;"},
        {"db/migrations/002.sql": "ALTER TABLE a ADD d;"},
        {"src/old.py": None, "src/new.py": lines(4000)},
        {".ai/task.md": task.replace("not started", "half way").replace("Run: 0", "Run: 1") + "Next: docs.\n"},
        {".ai/task.md": None, "DONE.md": "Done.\n", ".ai/knowledge/K-0001.md": entry, ".ai/log.md": "today · tax\n"},
        {".ai/index.md": "K-0001 · rounding · Round per line\n"},
    )


def test_a_merged_migration_is_held_with_the_setting_that_allows_it(bench):
    bench.base({"db/migrations/004.sql": "SELECT 1;"})
    assert bench.held({"db/migrations/004.sql": "SELECT 2;"}) == {
        "protected_path": "touches db/migrations/004.sql, a merged migration; allow it with `allow: [merged_migration]`"
    }


def test_allow_lets_through_what_it_names_and_no_more(bench):
    bench.base({"db/migrations/1.sql": "a"}, allow=["merged_migration", "identity_level_write"], forbidden=["vault"])
    decisions = {each.gate: each for each in bench.judge({"db/migrations/1.sql": "b", "CLAUDE.md": "Be bold."})}
    assert decisions["protected_path"].decision == decisions["identity_level_write"].decision == "allowed"
    assert decisions["protected_path"].reason.endswith("allowed by `allow: [merged_migration]`")
    assert bench.held({"vault/a": "a"})["protected_path"].startswith("vault/a is off limits")


def test_an_edit_that_a_later_commit_undoes_is_held_and_its_commit_named(bench):
    bench.base(forbidden=["vault/**"])
    commit = bench.commit({"vault/a": "a"})
    assert f"in commit {commit[:8]}" in bench.held({"vault/a": None})["protected_path"]


def test_ownership_sees_both_ends_of_a_rename(bench):
    lanes = '{"lanes": [{"name": "api", "owns": ["api/**"]}, {"name": "web", "owns": ["web/**"]}]}'
    bench.base({".ai/lanes.json": lanes, "web/a": lines(9)}, lanes=("api", "web"))
    own, moved, task, stray = bench.each(
        {"api/a": "a", ".ai/log.md": "a"},
        {"web/a": None, "api/a": lines(9)},
        {".ai/lanes/web/task.md": "a"},
        {"b": "b"},
    )
    assert not own
    assert moved["protected_path"].startswith("web/a belongs to lane web")
    assert list(task) == list(stray) == ["protected_path"]


@pytest.mark.parametrize("name", ["a b\n\x1b[2J.txt", ":100644 é", "caf\udce9", '"-q"\t*'])
def test_odd_names_are_judged_and_shown_harmlessly(bench, name):
    bench.base(forbidden=["vault/**"])
    reason = bench.held({name: "a"}, {f"vault/{name}": "b"})["protected_path"]
    assert reason.startswith("vault/")
    assert reason.isprintable()


def test_links_and_submodules_are_paths_with_no_content(bench):
    bench.base()
    (bench.project.root / "run.sh").symlink_to("git push")
    (bench.project.root / "CLAUDE.md").symlink_to("README.md")
    (bench.project.root / "library").mkdir()
    bench.project.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},library")
    assert list(bench.held({})) == ["identity_level_write"]


def test_what_governs_agents_is_held(bench):
    names = ["CLAUDE.md", "api/AGENTS.md", ".claude/settings.json", ".mcp.json", ".cursor/rules/a.mdc"]
    names += [".ai/method.md", ".ai/loop-prompt.md", ".github/CODEOWNERS"]
    assert all("identity_level_write" in held for held in bench.each(*({name: "a"} for name in names)))
    assert not bench.held(dict.fromkeys(["docs/agents.md", "src/claude.py", "tests/fixtures/.claude/a.json"], "a"))


def test_large_diffs(bench):
    bench.base({"a.py": lines(60)}, max_diff_lines=100)
    at_limit, over, rewritten, binary, look_alikes = bench.each(
        {"b.py": lines(100)},
        {"b.py": lines(70, "b"), "c.py": lines(31, "c"), ".gitattributes": "*.py -diff\n"},
        {"a.py": lines(60, "other")},
        {"film.mp4": b"\0" * 3 * 2**20},
        dict.fromkeys(["uv.lock", "go.sum", "tests/__snapshots__/a.svg", "api_pb2.py"], lines(200))
        | {"a.go": "// Code generated by stringer. DO NOT EDIT.\n" + lines(200), "logo.png": b"\0\n" * 5000},
    )
    assert not at_limit
    assert not look_alikes
    assert over["large_diff"] == "changes 102 lines (limit 100), most in b.py; allow it with a higher `max_diff_lines`"
    assert "120 lines" in rewritten["large_diff"]
    assert binary["large_diff"].startswith("film.mp4 is a binary of 3.0 MiB")


def test_a_file_too_big_to_read_is_held_though_it_is_removed_again(bench):
    assert "too big to inspect, in commit" in bench.held({"a.lock": b"a" * 17 * 2**20}, {"a.lock": None})["large_diff"]


def test_a_range_too_big_for_one_batch_is_read_whole(bench, monkeypatch):
    monkeypatch.setattr("runners.gates.commit_range._BATCH_BYTES", 500)
    bench.base(max_diff_lines=100)
    assert "300 lines" in bench.held({f"{n}.py": lines(50, n) for n in range(6)})["large_diff"]


def test_git_is_called_no_more_often_for_more_commits(bench, monkeypatch):
    bench.base()
    for number in range(12):
        bench.commit({f"src/{number}.py": lines(5, number)})
    calls, attempt = [], Git.try_run
    monkeypatch.setattr(Git, "try_run", lambda *args, **options: calls.append(args) or attempt(*args, **options))
    assert not bench.held()
    assert len(calls) <= 6
