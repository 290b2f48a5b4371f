"""What the agent is told at the start, after a tool and at a stop."""

import json
import sys
from pathlib import Path

from lanes.model.lesson_triggers import LessonTrigger
from runners.execution.hook_config import MAX_SECTION_CHARS
from runners.hooks.config import HookLog
from tests.support.project import TASK

LS = {"tool_name": "Bash", "tool_input": {"command": "ls"}}


def test_the_start_gives_the_goal_the_open_steps_and_the_end_of_the_notes_each_capped(project, hooks):
    task = TASK.format(name="main", used=0, limit=9, goal="Greet " + "everyone " * 2000)
    plan = "- [x] An old step\n" * 500 + "- [ ] The open step\n"
    notes = "The oldest note\n" + "A note\n" * 2000 + "The newest note\n"
    project.commit({".ai/task.md": task.replace("## Decisions", f"## Plan\n{plan}\n## Decisions") + notes})
    told = hooks().told("SessionStart", source="startup")
    assert all(words in told for words in ("Greet everyone", "- [ ] The open step", "The newest note"))
    assert "The oldest note" not in told
    assert len(told) < 3 * MAX_SECTION_CHARS + 200


def test_the_edited_file_is_formatted_and_linted_and_its_name_stays_text(project, hooks):
    lines = ['echo formatted >> "$FILE"', '! grep -H bad "$FILE"']
    project.loop().configure(after_edit={"*.txt": lines})
    hooked = hooks()
    name = "-a \"b' $(touch pwned) `touch pwned`;\n*.txt"
    told = hooked.wrote(name, "bad\n")
    assert f"./{name}:bad" in told
    assert (hooked.workspace / name).read_text() == "bad\nformatted\n"
    assert not (hooked.workspace / "pwned").exists()
    assert hooked.wrote("deep/good.txt", "good\n").startswith("deep/good.txt was formatted")
    assert (hooked.wrote("other.md", "bad\n"), hooked.wrote("../scratch/outside.txt", "bad\n")) == ("", "")
    failed = hooked.told("PostToolUseFailure", tool_name="Edit", tool_input={"file_path": name}, error="No match")
    assert (failed, (hooked.workspace / name).read_text()) == ("", "bad\nformatted\n")


def test_auto_uses_the_projects_ruff_on_that_one_file_and_spares_what_it_excludes(project, hooks):
    project.env["PATH"] = f"{Path(sys.executable).parent}:{project.env['PATH']}"
    settings = 'fix = true\nexclude = ["vendor"]\nlint.select = ["F"]\n'
    project.loop().configure().commit({"ruff.toml": settings, "untidy.py": "x=1\n"})
    hooked = hooks()
    assert "F401" in hooked.wrote("app.py", "import os\n\nx=1\n")
    assert hooked.wrote("vendor/theirs.py", "import os\nx=1\n") == ""
    texts = [(hooked.workspace / name).read_text() for name in ("app.py", "untidy.py", "vendor/theirs.py")]
    assert texts == ["import os\n\nx = 1\n", "x=1\n", "import os\nx=1\n"]


def test_a_lesson_comes_once_by_error_file_or_command_and_only_a_real_error_recurs(project, hooks):
    triggers = [
        LessonTrigger("K-0001", True, "By error", errors=["Port is taken"]),
        LessonTrigger("K-0002", False, "By file", files=["schema.sql"]),
        LessonTrigger("K-0003", True, "By command", commands=["make db"]),
    ]
    project.loop().configure()
    hooked = hooks(lesson_triggers=triggers)

    def after(command, event="PostToolUse", **fields):
        return hooked.told(event, tool_name="Bash", tool_input={"command": command}, **fields)

    assert after("serve", "PostToolUseFailure", error="port is taken", agent_id="sub/1").endswith("By error")
    assert after("sh .ai/serve.sh", "PostToolUseFailure", error="Exit code 1\nport  is taken").endswith("By error")
    assert "GUESS" in hooked.told("PostToolUse", tool_name="Read", tool_input={"file_path": "db/schema.sql"})
    assert after("make dbx") == ""
    assert after("cd . && make db").endswith("By command")
    assert after("cat .ai/task.md", tool_response={"stdout": "Port is taken"}) == ""
    assert HookLog(hooked.folder).rows("recurred") == []
    assert after("make db | tail", tool_response={"stdout": "Port is taken"}) == ""
    assert [row["id"] for row in HookLog(hooked.folder).rows("recurred")] == ["K-0001"]
    assert [row["id"] for row in HookLog(hooked.folder).rows("fired")] == ["K-0001", "K-0002", "K-0003"]


def test_the_reminders_are_for_the_main_agent_and_follow_its_own_window(project, hooks):
    project.loop().configure()
    hooked, transcript = hooks(wrap_up_at=0), project.scratch / "transcript.jsonl"
    entries = [
        {"message": {"usage": {"input_tokens": 10, "cache_read_input_tokens": 120_000}}},
        {"message": {"usage": {"input_tokens": 10}}, "isSidechain": True},
        {"message": {"usage": None}},
    ]
    transcript.write_text("\n".join(map(json.dumps, entries)) + '\n{"usage"')
    fields = LS | {"transcript_path": str(transcript)}

    assert hooked.told("PostToolUse", **fields, agent_id="a1") == ""
    roomy = hooked.told("PostToolUse", **fields, context_window={"context_window_size": 1_000_000})
    assert ("Time to wrap up" in roomy, "Time to hand off" in roomy) == (True, False)
    assert hooked.told("PostToolUseFailure", **fields, error="Exit code 1").startswith("Time to hand off: 60%")
    assert hooked.told("PostToolUse", **fields) == ""


def test_a_hung_check_is_red_at_a_stop_but_a_question_may_end_the_run(project, hooks):
    project.loop().configure(checks=["sleep 600"], check_timeout=0.1)
    hooked = hooks()
    assert "`sleep 600` timed out" in hooked.call("Stop")["reason"]
    (hooked.workspace / "BLOCKED.md").write_text("Which one?\n")
    assert hooked.call("Stop") == {}
