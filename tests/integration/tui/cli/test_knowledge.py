import json

import pytest

from tests.support.project import LOOP_TUI


def report(project, *args, code=0):
    return json.loads(project.cli("knowledge", *args, "--json", code=code).stdout)


def test_a_lesson_is_added_listed_and_found(project):
    assert "No lessons yet" in project.cli("knowledge").stdout
    project.cli("knowledge", "add", "Use WAL mode", "--error", "database is locked", "--file", "*.md")
    project.cli("knowledge", "add", "Round per line", "--topic", "tax", "--confirmed", "--evidence", "test_tax")
    assert project.read(".ai/index.md").endswith("locked · Use WAL mode\nK-0002 · tax · Round per line\n")
    assert [(each["id"], each["status"]) for each in report(project)["lessons"]] == [
        ("K-0001", "guess"),
        ("K-0002", "confirmed"),
    ]
    for query, found in (("mode wal", ["K-0001"]), ("Error: database is locked (5)", ["K-0001"]), ("[", [])):
        assert [each["id"] for each in report(project, "search", query)["lessons"]] == found
    assert "Round per line" in project.cli("knowledge", "search", "tax").stdout
    assert project.cli("knowledge", "lint").stdout.count("never fired") == 2


def test_text_stays_text(project):
    project.write({".ai/index.md": "K-0041 · old · no line end"})
    errors = ["null", "! a: [b] # 'c' \"d\" \\ · 🙂", "x\n---\nstatus: confirmed", "*ref \uffff"]
    flags = [f"--error={error}" for error in errors]
    lesson = report(project, "add", "One\n---\nK-0099 · a · b \x1b[2J\udcff", *flags, "--evidence", "no")["lesson"]
    assert (lesson["id"], lesson["status"], lesson["evidence"]) == ("K-0042", "guess", "no")
    assert lesson["triggers"] == {"errors": errors}
    assert [each["id"] for each in report(project)["lessons"]] == ["K-0041", "K-0042"]


@pytest.mark.parametrize(
    "args", [["add"], ["add", "a", "--confirmed"], ["add", "a", "--error", " "], ["search"], ["lint", "--topic", "a"]]
)
def test_bad_usage_writes_nothing(project, args):
    project.cli("knowledge", *args, code=2)
    assert not (project.root / ".ai").exists()


def test_lint_names_each_fault(project):
    entries = {
        "K-0001": "id: K-0001\ntriggers: {files: [README.md, gone/**]}",
        "K-0002": "id: K-0002",
        "K-0002-again": "id: K-0009",
        "K-0003": "triggers: [",
        "K-0005": "id: K-0005",
    }
    project.write({f".ai/knowledge/{name}.md": f"---\n{head}\nfired: 1\n---\nText\n" for name, head in entries.items()})
    project.write({".ai/index.md": "".join(f"K-000{number} · a · b\n" for number in (1, 1, 2, 3, 4))})
    assert sorted((each["id"], each["kind"]) for each in report(project, "lint", code=1)["findings"]) == [
        ("K-0001", "dead_path"),
        ("K-0001", "duplicate_id"),
        ("K-0002", "duplicate_id"),
        ("K-0002", "wrong_id"),
        ("K-0003", "unreadable"),
        ("K-0004", "no_entry"),
        ("K-0005", "not_in_index"),
    ]


@pytest.mark.long
def test_an_agents_lesson_lands_with_its_work(project):
    project.loop().agent(f"{LOOP_TUI} knowledge add Mine --topic tax; commit a").cli("run", "--once")
    assert project.landed(".ai/knowledge/K-0001.md")
    assert project.git("status", "--porcelain") == ""
