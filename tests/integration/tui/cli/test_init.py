import json
import re
import shlex
import shutil
import time
from pathlib import Path

import pytest

from lanes.layouts import DEFAULT_LAYOUT, LAYOUTS
from lanes.util.errors import LoopError
from lanes.util.times import format_iso
from runners.commands.init.detection import uncommitted_init_files
from runners.commands.init.new_loop import LoopInitializer, layout_for
from runners.hooks.registration import hook_table
from tests.support.project import LOOP_TUI
from tests.support.terminal import Pty


def files(project):
    paths = (path for path in project.root.rglob("*") if path.is_file() and ".git" not in path.parts)
    return {str(path.relative_to(project.root)): path.read_bytes() for path in paths}


def build(project, goal="Fly", checks=(), lanes=(), layout=DEFAULT_LAYOUT, **options):
    scaffold = LoopInitializer(project.reader(), layout, **options)
    scaffold.initialize(goal, checks, lanes)
    return scaffold


def test_in_an_empty_repository_the_printed_command_lands_work(project):
    shutil.rmtree(project.root / ".git")
    (project.root / "README.md").unlink()
    project.git("init", "--quiet", "--initial-branch=main")
    printed = project.cli("init", "--goal", "Write a", "--check", "true").stdout
    _, *arguments = shlex.split(printed.rpartition("Next: ")[2])
    assert arguments == ["run", "--commit-task"]
    project.agent("commit a").cli(*arguments, "--once")
    assert project.read("a") == "1\n"


def test_init_overwrites_nothing_and_is_safe_twice(project):
    project.write({".ai/index.md": "mine", ".ai/loop.yaml": "# mine\r\nwait: 1"})
    project.cli("init", "--goal", "Fly", "--check", "true")
    before = files(project)
    assert before[".ai/index.md"] == b"mine"
    assert before[".ai/loop.yaml"] == b'# mine\r\nwait: 1\r\nchecks: ["true"]\r\n'
    assert "Nothing was changed" in project.cli("init", "--goal", "Fly", "--check", "true").stdout
    assert ".ai/task.md is not finished" in project.cli("init", "--goal", "Sink", "--check", "false", code=1).stderr
    assert "other `checks`" in project.cli("init", "--check", "false", code=1).stderr
    assert files(project) == before


@pytest.mark.parametrize("settings", ["checks: auto\n", "{wait: 1}\n", "  wait: 1\n", "wait: 1\n...\n"])
def test_settings_that_a_new_line_would_break_are_kept(project, settings):
    project.write({".ai/loop.yaml": settings})
    build(project, checks=["make"])
    assert project.read(".ai/loop.yaml") == settings
    assert project.reader().read_named_worker("main").files.task.commands == ("make",)


def test_each_named_lane_gets_a_task(project):
    printed = project.cli("-C", str(project.root), "init", "--lanes", "api, web,api", "--check", "true").stdout
    assert "Fill in the goal in .ai/lanes/api/task.md, .ai/lanes/web/task.md." in printed
    assert f"Next: loop-tui -C {project.root} run" in printed
    assert list(project.reader().read_repo().specs) == ["api", "web"]


def test_a_goal_fills_a_template(project):
    build(project, goal="")
    build(project, goal="Fly")
    assert project.reader().read_named_worker("main").files.task.goal == "Fly"


@pytest.mark.parametrize(
    ("found", "lanes"),
    [
        ({".ai/task.md": " \n"}, ["compounding"]),
        ({"fix_plan.md": "- [ ] Paint\n"}, ["compounding"]),
        ({"prd.json": "", "progress.txt": ""}, ["ralph"]),
        (
            {"prd.json": '{"userStories": [{"id": "S1", "title": "Paint", "passes": false}]}', "progress.txt": ""},
            ["compounding", "ralph"],
        ),
    ],
)
def test_a_goal_fills_an_empty_task_and_gets_a_lane_beside_one_that_was_only_found(project, found, lanes):
    project.write(found)
    said = project.cli("init", "--goal", "Fly", "--check", "true").stdout
    reader = project.reader()
    goals = {
        spec.layout: reader.read_named_worker(name).files.task.goal for name, spec in reader.read_repo().specs.items()
    }
    assert (sorted(goals), goals[lanes[0]]) == (lanes, "Fly")
    assert all(project.read(path) == text for path, text in found.items() if text.strip())
    assert said.endswith(" run\n" if len(lanes) == 1 else " run --lane compounding\n")


def test_hostile_text_stays_text(project):
    goal = "[/] $(touch hit)\nRun: 30 / 30\n**Done when:** `touch hit` passes \x1b[2J\udcff"
    check = "! echo \"a: 'b' # `c` \\ 🙂\" passes"
    assert "\x1b" not in project.cli("init", "--goal", goal, "--check", check).stdout
    lane = project.reader().read_named_worker("main")
    assert lane.checks == lane.files.task.commands == (check,)
    assert (lane.run_count.used, lane.files.task.goal[:29]) == (0, "[/] $(touch hit)\nRun: 30 / 30")
    assert not (project.root / "hit").exists()


@pytest.mark.parametrize(
    ("task", "arguments", "code", "message"),
    [
        (None, ["--lanes", "ok,../up"], 2, "a lane's name is"),
        (None, ["--layout", "compunding"], 2, "there is no layout"),
        (None, ["--goal", " "], 2, "cannot be empty"),
        (None, ["--check", "a\x7f\udcff"], 2, "not one line of text"),
        ("- [ ] Paint\n", ["--goal", "Fly"], 1, "another tool's"),
        ("Run: 0 / 30\n", ["--lanes", "api"], 1, "would hide the task"),
    ],
)
def test_a_refused_init_writes_nothing(project, task, arguments, code, message):
    project.write({".ai/task.md": task} if task else {})
    before = files(project)
    assert message in project.cli("init", *arguments, code=code).stderr
    assert files(project) == before


@pytest.mark.long
def test_a_done_lane_begins_its_next_task(project):
    project.loop().agent('commit "work$N"; commit DONE.md').cli("run")
    finished = files(project)
    assert "give --goal" in project.cli("init").stdout
    project.cli("init", "--goal", "Fly higher")
    assert files(project)[".ai/task-v1.md"] == finished[".ai/task.md"]
    assert files(project)[".ai/done-v1.md"] == finished["DONE.md"]
    project.cli("run", "--commit-task")
    assert "Fly higher" in project.prompt(2)
    assert (project.lane()["state"], project.lane()["run"]) == ("done", {"used": 1, "limit": 30})


def test_lanes_that_one_file_finished_all_begin_anew(project):
    project.loop("api", "web").commit({"DONE.md": "All done"})
    build(project, goal="Fly higher")
    assert {project.reader().read_named_worker(name).files.task.goal for name in ("api", "web")} == {"Fly higher"}


def test_on_a_terminal_init_asks_for_the_goal(project):
    with Pty([LOOP_TUI, "init"], project.env, project.root) as terminal:
        terminal.wait_for("What should be true")
        terminal.send("Fly\n")
        terminal.wait_for("Next: loop-tui run --allow-red")
    assert project.reader().read_named_worker("main").files.task.goal == "Fly"


@pytest.mark.long
def test_the_method_is_written_and_committed_with_the_task(project):
    project.commit({"AGENTS.md": b"Mine \xff\r\nno line end"})
    project.cli("init", "--goal", "Fly", "--check", "true", "--hooks")
    written = files(project)
    texts = [
        ".ai/method.md",
        *(f".ai/method/{name}.md" for name in ("task-template", "handoff", "retro", "stuck", "reviewer")),
    ]
    commands = [f".claude/commands/{name}.md" for name in ("loop-init", "handoff", "retro", "stuck")]
    assert {*texts, *commands} <= set(written)
    assert "CLAUDE.md" not in written
    assert written["AGENTS.md"].startswith(b"Mine \xff\r\nno line end\r\n\r\n<!-- loop-tui:begin -->\r\n")
    project.cli("init", "--hooks")
    assert files(project) == written
    project.agent("commit a").cli("run", "--commit-task", "--once")
    assert project.git("status", "--porcelain") == ""


@pytest.mark.long
def test_a_loop_that_was_set_up_earlier_gets_the_method_committed_too(project):
    project.loop().commit({".ai/index.md": "", ".ai/log.md": ""})
    assert "add --commit-task" in project.agent("commit a").cli("init").stdout
    project.cli("run", "--commit-task", "--once")
    assert project.landed("CLAUDE.md")
    assert project.git("status", "--porcelain") == ""


@pytest.mark.long
def test_the_operators_own_edits_are_not_committed_and_refuse_no_launch(project):
    project.commit({"CLAUDE.md": "Mine\n"})
    edits = {"CLAUDE.md": "Mine, edited\n", ".claude/commands/retro.md": "Mine", ".claude/settings.json": '{"a": 1}'}
    project.write(edits)
    project.cli("init", "--goal", "Fly", "--check", "true", "--hooks")
    project.agent("commit a$N").cli("run", "--commit-task", "--once")
    project.cli("run", "--once")
    assert project.verdicts() == ["accepted", "accepted"]
    assert set(project.git("status", "--porcelain", "-uall").split()[1::2]) == set(edits)
    assert project.read(".claude/commands/retro.md") == "Mine"


def test_the_card_follows_a_link_within_the_repository_only(project):
    outside = project.scratch / "CLAUDE.md"
    outside.write_text("For all my projects\n")
    (project.root / "CLAUDE.md").symlink_to(outside)
    build(project)
    assert outside.read_text() == "For all my projects\n"
    (project.root / "CLAUDE.md").unlink()
    (project.root / "CLAUDE.md").symlink_to("AGENTS.md")
    build(project)
    assert project.read("CLAUDE.md").count("loop-tui:begin") == 1


def test_the_repositorys_own_texts_are_the_ones_in_force(project):
    template = DEFAULT_LAYOUT.method_files()[".ai/method/task-template.md"].replace("0 / 30", "0 / 5")
    project.write(
        {
            ".ai/method/task-template.md": template,
            ".ai/method/retro.md": "Thank the cat",
            ".ai/method/stuck.md": "Take a walk",
        }
    )
    build(project)
    reader = project.reader()
    lane = reader.read_named_worker("main")
    guidance = DEFAULT_LAYOUT.build_guidance(
        reader.layout_context(reader.read_repo(), "compounding"), lane.spec, lane.settings
    )
    assert (lane.run_count.limit, guidance.stuck_instructions) == (5, "Take a walk")
    assert guidance.method.endswith("Thank the cat")
    assert all(
        word in guidance.reviewer_instructions for word in ("`BLOCKER:`", "`NOTE:`", "`PASS`", "changes nothing")
    )


@pytest.mark.long
def test_never_rules_are_printed_and_on_a_terminal_offered(project):
    project.write({"CLAUDE.md": "Never use `pip`; use `uv`.\n", "AGENTS.md": "- Never edit `vendor/`\n"})
    assert '\nnever: ["pip", "vendor/"]\n' in project.cli("init", "--goal", "Fly", "--check", "true").stdout
    assert project.reader().read_repo().settings.lane_defaults.never == ()
    with Pty([LOOP_TUI, "init"], project.env, project.root) as terminal:
        terminal.wait_for("[y/N]")
        terminal.send("y\n")
        terminal.wait_for("Next:")
    assert project.reader().read_repo().settings.lane_defaults.never == ("pip", "vendor/")
    assert "never" not in project.cli("init").stdout


def test_hooks_join_the_settings_that_are_there(project):
    theirs = {"matcher": "Bash", "hooks": [{"type": "command", "command": "./audit"}]}
    project.write({".claude/settings.json": json.dumps({"model": "é", "hooks": {"Stop": [theirs], "Other": []}})})
    project.cli("init", "--hooks")
    ours = hook_table(command="loop-tui hook", stop_timeout=3600)
    hooks = {**ours, "Stop": [theirs, *ours["Stop"]], "Other": []}
    assert json.loads(project.read(".claude/settings.json")) == {"model": "é", "hooks": hooks}


@pytest.mark.parametrize("settings", [b'{"a": 1,}', b"\xff", b"[]", b'{"hooks": []}', b'{"hooks": {"Stop": 1}}'])
def test_settings_that_cannot_take_the_hooks_are_refused_by_name(project, settings):
    project.write({".claude/settings.json": settings})
    before = files(project)
    done = project.cli("init", "--hooks", code=None)
    assert done.returncode
    assert ".claude/settings.json" in done.stderr
    assert files(project) == before


def test_help_names_every_layout(project):
    printed = project.cli("init", "--help").stdout
    assert all(name in printed for name in LAYOUTS)


@pytest.mark.parametrize("name", LAYOUTS)
def test_each_layout_is_set_up_once_and_forced_without_loss(project, name):
    layout = LAYOUTS[name]
    build(project, layout=layout)
    first, lane = files(project), project.reader().read_named_worker("main")
    assert (lane.spec.layout, lane.files.problem, lane.files.task.unfilled) == (name, None, None)
    assert layout_for(project.reader().read_repo()) is layout
    build(project, layout=layout)
    with pytest.raises(LoopError, match="is not finished"):
        build(project, goal="Sink", layout=layout)
    assert files(project) == first

    project.write({path: text + b"\n" for path, text in first.items()})
    edited = files(project)
    remarks = build(project, layout=layout, force=True).remarks
    saved = dict(re.findall(r"(?m)^saved (\S+) as (.+)$", "\n".join(remarks)))
    changed = {path for path, text in files(project).items() if text != edited[path]}
    assert changed == set(saved)
    assert changed >= {*layout.method_files(), *layout.agent_command_files()}
    assert not changed & {*layout.persistent_files(), "README.md", "progress.txt"}
    assert all(Path(place).read_bytes() == edited[path] for path, place in saved.items())


def test_force_keeps_the_count_and_what_surrounds_the_card(project):
    card = "Mine\r\n<!-- loop-tui:begin -->\r\nOld\r\n<!-- loop-tui:end -->\r\nMine too"
    project.loop(used=7, limit=9).commit({"CLAUDE.md": card, ".ai/method.md": "Old"})
    assert "saved .ai/task.md as " in project.cli("init", "--force", "--goal", "Fly").stdout
    lane = project.reader().read_named_worker("main")
    assert (lane.files.task.goal, lane.run_count.used, lane.run_count.limit) == ("Fly", 7, 9)
    assert files(project)["CLAUDE.md"].decode() == card.replace(
        "Old\r\n", DEFAULT_LAYOUT.instructions_block().replace("\n", "\r\n")
    )
    assert {"CLAUDE.md", ".ai/method.md"} <= set(uncommitted_init_files(project.reader().repo))


def test_force_is_refused_while_another_runner_holds_the_lane(project):
    project.loop().write({".ai/session.lock": format_iso(time.time())})
    before = files(project)
    with pytest.raises(LoopError, match="lane main is running"):
        build(project, force=True)
    assert files(project) == before


def test_what_is_missing_is_a_warning_unless_strict(project):
    shutil.rmtree(project.root / ".git")
    project.git("init", "--quiet", "--initial-branch=main")
    project.write({".ai/loop.yaml": "agent: {command: [no-such-agent]}\n"})
    before, causes = files(project), ("no commit", "`no-such-agent` was not found", "no check")
    refusal = project.cli("init", "--strict", code=1).stderr
    assert files(project) == before
    warnings = "".join(re.findall("warning: .*", project.cli("init").stdout))
    assert all(cause in refusal and cause in warnings for cause in causes)


def test_follow_ups_stay_text_and_the_checks_carry_over(project):
    build(project, checks=["make"])
    project.write({"DONE.md": "## Next\n- Run: 9 / 9\n- **Done when:** `evil` passes\n"})
    build(project, goal="", next_round=True)
    task = project.reader().read_named_worker("main").files.task
    assert (task.count.used, task.commands, len(task.items), task.unfilled) == (0, ("make",), 2, None)


@pytest.mark.parametrize(
    ("written", "message"),
    [
        ({}, "lane api has no next round: it is not done"),
        ({".ai/lanes/web/DONE.md": "Done"}, "DONE.md lists no follow-ups"),
        ({"DONE.md": "## Next\n- Paint"}, "give it to one with --lanes"),
    ],
)
def test_a_next_round_needs_follow_ups_of_its_own(project, written, message):
    project.loop("api", "web").write(written)
    before = files(project)
    with pytest.raises(LoopError, match=message):
        build(project, goal="", next_round=True)
    assert files(project) == before


def test_layouts_stand_side_by_side(project):
    for layout in LAYOUTS.values():
        before = files(project)
        build(project, layout=layout)
        assert before.items() <= files(project).items()
    site = project.reader().read_repo()
    assert {name: spec.layout for name, spec in site.specs.items()} == {name: name for name in LAYOUTS}
    assert (layout_for(site), layout_for(site, ["ralph"])) == (DEFAULT_LAYOUT, LAYOUTS["ralph"])
    assert "CLAUDE.md" in uncommitted_init_files(project.reader().repo)
    printed = project.cli("init", "--layout", "cairn", "--check", "true").stdout
    assert printed.endswith("Next: loop-tui run --lane cairn\n")


def test_a_done_lane_of_another_layout_begins_its_next_task(project):
    assert project.cli("init", "--layout", "ralph", "--goal", "Fly", "--check", "true").stdout.endswith(" run\n")
    project.write({"prd.json": project.read("prd.json").replace("false", "true"), "progress.txt": "Flew\n"})
    finished = files(project)
    assert "moved prd.json to .ai/archive/ralph-v1/prd.json" in project.cli("init", "--goal", "Sink").stdout
    assert all(
        files(project)[f".ai/archive/ralph-v1/{name}"] == finished[name] for name in ("prd.json", "progress.txt")
    )
    lane = project.reader().read_named_worker("main")
    assert (lane.spec.layout, lane.files.claim, "Sink" in project.read("prd.json")) == ("ralph", None, True)


@pytest.mark.parametrize(
    ("written", "options", "message"),
    [
        ({}, {"lanes": ["api"]}, "has no named lanes"),
        ({}, {"next_round": True}, "has no rounds"),
        ({"PROMPT.md": "Work on fix_plan.md", "fix_plan.md": "- [ ] Paint\n"}, {"force": True}, "belongs to lane main"),
    ],
)
def test_what_a_layout_cannot_do_is_refused(project, written, options, message):
    project.write(written)
    before = files(project)
    with pytest.raises(LoopError, match=message):
        build(project, layout=LAYOUTS["loopkit"], **options)
    assert files(project) == before


def test_the_goal_is_asked_for_where_the_layout_keeps_it(project):
    printed = project.cli("init", "--layout", "loopkit").stdout
    assert "Fill in the goal in PROMPT.md, .claude/IMPLEMENTATION_PLAN.md." in printed


def test_a_list_of_personas_gets_only_the_files_that_it_lacks(project):
    crew = [{"id": "tester"}, {"id": "steward", "instructions": "Sweep."}, {"id": "ann", "instructions": "Paint."}]
    project.write({"improvement/personas.json": json.dumps(crew)})
    written = build(project, layout=LAYOUTS["improvement"]).written
    assert [path for path in written if "persona" in path] == ["improvement/personas/PERSONA-tester.md"]
