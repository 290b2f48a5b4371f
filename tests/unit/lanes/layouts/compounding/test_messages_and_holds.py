"""What lanes of the compounding layout tell each other, and what holds them."""

import codecs
import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lanes.layouts import DEFAULT_LAYOUT as LAYOUT
from lanes.layouts.base import UNNAMED_LANE
from lanes.layouts.compounding import steering
from lanes.settings.schema import EffectiveSettings
from lanes.state.external_processes import ExternalProcess
from lanes.util.files import edit_text
from tests.support.samples.compounding import NOON, CompoundingLane

TASK = "# Lane: api\nRun: 0 / 30\nGoal: fly\n"
STEER = """\
# Steering

## 2026-03-03 09:00 UTC · ana · next-run
Drop the cache.

## Why
It is stale.

## 2026-03-02 09:00 UTC · ana · standing
Keep it small.

## 2026-03-01 09:00 UTC · ana · next-run
Rename it.
→ not done: in use
"""
SAVED = {
    "plain": lambda text: text.encode(),
    "windows": lambda text: codecs.BOM_UTF8 + text.replace("\n", "\r\n").encode(),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
}
as_saved = pytest.mark.parametrize("saved", SAVED.values(), ids=SAVED)


@pytest.fixture
def lane(tmp_path):
    return CompoundingLane(tmp_path).write({".ai/lanes/api/task.md": TASK})


@as_saved
@pytest.mark.parametrize(
    "line",
    [
        "2026-03-01 12:00 UTC · to api · Use v2 · not v1",
        "2026-03-01 12:00 UTC · to docs, api · Use v2 · not v1",
        "- **2026-03-01 12:00 UTC** · **To** `Docs` and `API` · Use v2 · not v1",
        "1. 2026-03-01T13:00+01:00 | to: all | Use v2 · not v1",
        "1 March 2026 12:00 - to api - Use v2 · not v1",
    ],
)
def test_a_message_reaches_its_lane(lane, saved, line):
    noise = "Format: `YYYY-MM-DD HH:MM UTC · to <lane> · text`\n(earlier) · to api · soon\n"
    fenced = "```\n2026-03-01 12:00 UTC · to api · sample\n```\n2026-03-01 12:00 UTC · to docs · not yours\n"
    lane.write({".ai/lanes/web/outbox.md": saved(f"{noise}{fenced}{line}\n")})
    assert re.fullmatch(r"2026-03-01 12:00 UTC · from web to [a-z, ]+ · Use v2 · not v1", lane.details["Messages"])
    assert lane.guidance.pending_messages.split("\n")[1:] == [f"- {lane.details['Messages']}"]


def test_a_post_answers_what_came_before_it_whatever_the_order_in_the_file(lane):
    room = "".join(f"2026-03-01 {hour}:00 UTC · to api · at {hour}\n" for hour in (13, 11, 14, 12))
    lane.write({".ai/control-room.md": room, ".ai/lanes/api/outbox.md": "2026-03-01 12:00 UTC · to all · ok\n"})
    assert re.findall(r"at (\d+)", lane.guidance.pending_messages) == ["13", "14"]
    control = CompoundingLane(lane.root, "control")
    assert re.findall(r"by api: .* at (\d+)", control.details["Unanswered"]) == ["13", "14"]
    assert "from api to all · ok" not in control.guidance.pending_messages


def test_only_a_named_lane_is_told_how_to_post(lane):
    assert "`.ai/lanes/api/outbox.md`" in lane.guidance.method
    assert not re.search(r"outbox|\{\{|\n\n\n", CompoundingLane(lane.root, UNNAMED_LANE).guidance.method)


@as_saved
def test_steering_is_given_until_it_is_acknowledged(lane, saved):
    name = ".ai/lanes/api/steer.md"
    run_info = lane.write({name: saved(STEER)}).run_info()
    assert all(
        words in run_info.pending_messages for words in ("  > Drop the cache.", "  > ## Why", "  > Keep it small.")
    )
    assert "Rename" not in run_info.pending_messages
    later = STEER.replace("# Steering\n", "# Steering\n## 2026-03-04 09:00 UTC · ana · next-run\nDrop\n")
    lane.write({name: saved(later)})
    LAYOUT.on_run_end(lane.editor, run_info)
    LAYOUT.on_run_end(lane.editor, run_info)
    line = "→ done in run 4 (says loop-tui: the run had this and made 1 commit; not confirmed)\n"
    assert (lane.root / name).read_bytes() == saved(later.replace("stale.\n", f"stale.\n{line}"))
    assert re.findall("Drop.*|Keep", lane.guidance.pending_messages) == ["Drop", "Keep"]


@pytest.mark.parametrize(
    "fields", [{"commits": ()}, {"outcome": "cancelled"}, {"is_verify_run": True}, {"pending_messages": ""}]
)
def test_steering_that_may_not_have_been_followed_is_not_acknowledged(lane, fields):
    LAYOUT.on_run_end(lane.editor, lane.write({".ai/lanes/api/steer.md": STEER}).run_info(**fields))
    assert lane.editor.changed_paths == []


@pytest.mark.parametrize("mark", ["-> Done in run 3", "- **→ done** in run 3", "> → NOT DONE: later"])
def test_forms_of_an_acknowledgement(lane, mark):
    lane.write({".ai/lanes/api/steer.md": f"### 1 Mar 2026 - ana - **Next run**\nDrop it.\n{mark}\n"})
    assert lane.guidance.pending_messages == ""
    lane.write({".ai/lanes/api/steer.md": f"###\xa01 Mar 2026 - ana - Next run (urgent)\nDrop it.\n```\n{mark}\n```"})
    assert "Drop it." in lane.guidance.pending_messages


@as_saved
def test_a_pause_says_who_since_when_and_why(lane, saved):
    lane.write({".ai/PAUSED": saved("ana · paused 2026-03-01T12:00:00.000Z · release · v2\n")})
    assert (lane.files.pause.since, lane.details["Paused"]) == (NOON, "by ana since 2026-03-01 12:00 UTC: release · v2")


@pytest.mark.parametrize(
    ("text", "holds_it", "warnings"),
    [
        ("ana · expires 2099-03-01T12:00:00Z\n", True, 0),
        ("**ana** - Expires: 1 March 2099 12:00 UTC".encode("utf-16"), True, 0),
        ("ana · expires 2020-03-01T12:00:00Z\n", False, 0),
        ("ana · expires soon\n", False, 1),
        ("expires 2099-03-01T12:00:00Z\n", False, 1),
    ],
)
def test_a_claim_holds_the_lane_until_it_expires(lane, text, holds_it, warnings):
    taken = lane.write({".ai/lanes/api/claim": text}).files.taken_marker
    assert (taken and taken.text) == ("claimed by ana until 2099-03-01 12:00 UTC" if holds_it else None)
    assert (lane.files.problem, len(lane.warnings)) == (None, warnings)


@pytest.mark.parametrize(
    ("slot", "pause", "until"),
    [
        ({"notBefore": None, "sleeping": False, "paused": False, "reason": None}, None, None),
        ({"paused": True, "reason": "waits\nfor web"}, "paused: waits for web", None),
        ({"sleeping": True}, "sleeping", None),
        ({"notBefore": "2026-03-01T12:00:00Z"}, None, NOON),
    ],
)
def test_the_schedule_pauses_and_delays(lane, slot, pause, until):
    schedule = {"version": 1, "lanes": {"api": slot, "web": {"paused": True}}}
    files = lane.write({".ai/schedule.json": json.dumps(schedule)}).files
    assert (files.pause and files.pause.text, files.not_before and files.not_before.until) == (pause, until)
    assert lane.warnings == []


@pytest.mark.parametrize(
    ("name", "text", "fault"),
    [
        (".ai/schedule.json", '{"lanes":\n{"api": {"paused": true},,}}', ":2: not valid JSON"),
        (".ai/schedule.json", '{"lanes": {"api": {"notBefore": "01/02/2099"}}}', ": `01/02/2099` is no clear time"),
        (".ai/lanes/api/steer.md", "\n## 2026-03-01 12:00 UTC · ana · always\nx", ":2: expected"),
        (".ai/lanes/api/outbox.md/x", "", ""),
    ],
)
def test_what_cannot_be_read_holds_nothing_and_is_named(lane, name, text, fault):
    files = lane.write({name: text}).files
    assert (files.pause, files.not_before, files.problem) == (None, None, None)
    [found] = lane.warnings
    assert found.startswith(name.removesuffix("/x") + fault)


@as_saved
def test_runs_are_read_and_ours_is_added(lane, saved):
    rows = (
        '{"at": "2026-03-01T10:00:00Z", "lane": "api", "pushed": true, "units": ["a", 2], "note": "run 3",'
        ' "tests": {"passed": 9, "failed": 0}}\n'
        'oops\n[]\n{"at": "2026-03-01T10:00:00Z"}\n{"at": "never", "lane": "api", "pushed": true}\n'
        '{"at": "2026-03-01T09:00:00Z", "lane": "api", "pushed": false}'
    )
    LAYOUT.on_run_end(lane.editor, lane.write({".ai/lanes/api/runs.jsonl": saved(rows)}).run_info())
    ours = {"at": "2026-03-01T12:00:00Z", "lane": "api", "units": ["Add wings"], "pushed": False, "session": "r1"}
    row = json.dumps(ours | {"note": "run 4, by loop-tui"})
    assert (lane.root / ".ai/lanes/api/runs.jsonl").read_bytes() == saved(f"{rows}\n{row}\n")
    assert [(NOON - run.ended, run.number, run.summary) for run in lane.past_runs] == [
        (10800, None, "idle"),
        (7200, 3, "a, 2 · 9 passed, 0 failed · pushed · run 3"),
        (0, 4, "Add wings · not pushed · run 4, by loop-tui"),
    ]


def test_runs_that_are_written_as_an_array_are_named(lane):
    row = {"at": "2026-03-01T10:00:00Z", "lane": "api", "pushed": True}
    assert lane.write({".ai/lanes/api/runs.jsonl": json.dumps(row)}).warnings == []
    [warning] = lane.write({".ai/lanes/api/runs.jsonl": json.dumps([row], indent=2)}).warnings
    assert warning.startswith(".ai/lanes/api/runs.jsonl:1: expected one whole object on each line")


def test_the_cron_log_is_split_where_it_gives_a_time(lane):
    log = (
        "Old \x1b[31mwork\nDONE.md exists: nothing to do\n"
        "Sun Mar  1 12:00:00 UTC 2026\nLane: web is green\nat 12:30 it broke\n"
        "=== 2026-03-01T13:00:00Z ===\nNothing to do\n"
        "[2026-03-01 14:00:00 UTC] Began\n[2026-03-01 14:00:02 UTC] Ended\n"
    )
    lane.write({".ai/loop-cron.log": log, ".ai/lanes/web/task.md": TASK})
    runs = [(run.started - NOON, run.output) for run in CompoundingLane(lane.root, UNNAMED_LANE).past_runs]
    assert runs == [(0, "Old work"), (0, "Lane: web is green\nat 12:30 it broke"), (7200, "Began\nEnded")]
    assert [len(CompoundingLane(lane.root, name).past_runs) for name in ("api", "web", "control")] == [2, 1, 0]


@pytest.mark.parametrize(
    "text",
    [
        "# Done\n- Built\n## 10 best next steps\n1. Paint\n   it\n2. Sand\n## Next again\n- No",
        "# Next.js shop\n- Built\n##\xa0Ten best\n*\xa0[ ] Paint it\n* [x] Glue\n```\n- No\n```\n* Sand\n\nThanks.",
        "# What is next\n## Built\n- No\n\n**Next steps:**\n\n+ Paint it\n+ Sand\n\n**Unsure**\n- No",
    ],
)
def test_follow_ups_and_the_round_are_shown(lane, text):
    lane.write({".ai/lanes/api/DONE.md": text, ".ai/lanes/api/done-v1.md": "", ".ai/lanes/api/done-v4.md": ""})
    assert lane.details == {"Round": "3", "Follow-ups": "Paint it\nSand"}


def test_units_are_shown_and_are_no_checklist(lane):
    lane.write({".ai/lanes/api/task.md": TASK + "## Units, in order\n3. Paint\n   - twice\n4. Sand\n## Tried\n- x"})
    assert (lane.details, lane.files.task.items) == ({"Units": "1. Paint - twice\n2. Sand", "Notes": "Tried 1"}, ())


def test_the_first_prompt_that_is_there_counts(lane):
    assert lane.write({"runners/routine/prompt.md": "For {{lane}}"}).guidance.house_rules == "For api"
    assert lane.write({".ai/loop-prompt.md": "Mine"}).guidance.house_rules == "Mine"
    assert CompoundingLane(lane.root, "control").guidance.house_rules == ""


def test_control_is_a_lane_once_it_is_named(lane, tmp_path):
    discovered = LAYOUT.find_lanes(lane.layout_context, (), ())
    [control] = discovered.on_demand
    assert ([each.name for each in discovered.lanes], control.is_control_lane) == (["api"], True)
    assert EffectiveSettings(**control.defaults).wait == 3 * 3600
    assert control.paths.task not in control.paths.inputs
    assert LAYOUT.find_lanes(lane.layout_context, ["control"], ()).lanes[1:] == (control,)
    assert LAYOUT.find_lanes(lane.layout_context, ["control"], ["control"]).on_demand == ()
    has_run = LAYOUT.find_lanes(lane.layout_context, (), ["control"])
    assert has_run.lanes[1:] == has_run.on_demand == (control,)
    alone = CompoundingLane(tmp_path / "alone", UNNAMED_LANE).write({".ai/task.md": TASK})
    assert LAYOUT.find_lanes(alone.layout_context, (), ()).on_demand == ()


def test_the_control_room_is_no_task_file(lane):
    control = CompoundingLane(lane.root, "control").write({".ai/control-room.md": "# Room\n", "DONE.md": ""})
    LAYOUT.write_answer(control.editor, "Tea?", "Yes", NOON)
    LAYOUT.write_reviewer_notes(control.editor, ["Coffee"])
    assert (control.files.task.count, control.files.claim, control.editor.changed_paths) == (None, None, [])


@pytest.mark.parametrize(
    ("argv", "found"),
    [
        (["loop", "run"], True),
        (["node", "/usr/bin/loop", "run", "--lane", "api"], True),
        (["node", "/x/compounding-loop/bin/loop.js", "run", "--lane=api", "--skip-permissions"], True),
        (["node", "/usr/bin/npx", "--yes", "compounding-loop@0.2.0", "run"], True),
        (["npm exec compounding-loop run --lane api"], True),
        (["loop", "run", "--lane", "web"], False),
        (["loop", "run", "--dry-run"], False),
        (["loop", "status"], False),
        (["python3", "/usr/bin/loop-tui", "run"], False),
        (["python3", "ours/loop", "run"], False),
        (["npm", "run", "loop"], False),
        (["npx"], False),
        (["grep", "loop", "run"], False),
    ],
)
def test_its_own_runner_is_known(lane, argv, found):
    lane.write({"ours/loop-tui": ""})
    (lane.root / "ours/loop").symlink_to("loop-tui")
    assert (
        LAYOUT.is_external_runner(lane.layout_context, lane.spec, ExternalProcess(1, tuple(argv), lane.root)) == found
    )
    assert not LAYOUT.is_external_runner(
        lane.layout_context, lane.spec, ExternalProcess(1, tuple(argv), lane.root.parent)
    )


def test_what_launches_its_runner():
    yes = [
        "7 * * * * cd /x && /bin/loop run >> log",
        "npx compounding-loop@1 run",
        "The task file: .ai/lanes/a/task.md",
    ]
    no = ["loop-tui run", "npx compounding-loop check-lanes", "event-loop run", "loop runs"]
    assert [line for line in yes + no if re.search(LAYOUT.launch_line_pattern, line)] == yes


def test_habits_need_a_sign_of_the_runner(lane):
    assert LAYOUT.external_runner_defaults(lane.layout_context, lane.spec) is None
    lane.write({".ai/lanes.json": '{"lanes": [{"name": "api", "cron": "7 */2 * * *"}]}'})
    external_runner_defaults = LAYOUT.external_runner_defaults(lane.layout_context, lane.spec)
    assert (external_runner_defaults.agent, external_runner_defaults.pushes, external_runner_defaults.wait) == (
        "claude",
        True,
        7200,
    )


def test_a_subject_points_to_a_lane():
    assert [LAYOUT.lane_from_commit_subject(None, each) for each in ("Api: add", "fix(api): x", "Add a thing")] == [
        "api",
        None,
        None,
    ]


PIECES = [*STEER.splitlines(keepends=True), *"· \n\r-#`>\x0b\u2028", "\r\n", "```\n", "<!--", "## Next\n", "1. "]
PIECES += ["2026-03-01 12:00 UTC", " · to ", "expires ", "paused ", '{"at": 1}', '{"lanes": {"api": []}}']
TEXTS = st.lists(st.sampled_from(PIECES) | st.text(max_size=5), max_size=30).map("".join)


@settings(derandomize=True, deadline=None, database=None)
@given(TEXTS, st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]))
def test_an_acknowledgement_keeps_all_other_bytes_and_is_read_back(tail, encoding):
    def entries(text):
        return steering.parse_steering(re.sub("\r\n?", "\n", text), "")

    text = "## 2026-03-03 09:00 UTC · ana · next-run\n" + tail
    mail, line = steering.format_for_prompt(entries(text), "steer.md"), "→ done in run 77"
    new = edit_text(text.encode(encoding), lambda old: steering.with_acknowledgement(old, mail, line)).decode(encoding)
    end = re.escape("\r\n" if "\r\n" in text else "\n")
    assert re.sub(f"{line}{end}|{end}{line}$(?!\n)", "", new) == text
    assert all(entry.standing or entry.acknowledged for entry in entries(new))


def test_notes_are_counted_and_the_cron_line_is_shown(lane):
    notes = "## Decisions\n- Oak\n  - red\n## Confirmed\n(what you have checked)\n"
    notes += "## Guesses\n### G1\n- a\n- b\n## Don't\n1. Run\n"
    lane.write(
        {
            ".ai/lanes/api/task.md": f"Run: 0 / 9\n{notes}",
            ".ai/lanes.json": '{"lanes": [{"name": "api", "cron": "7 * * * *"}]}',
        }
    )
    LAYOUT.write_answer(lane.editor, "Tea?", "Yes", NOON)
    assert lane.details == {"Notes": "Decisions 2, Guesses 1, Don't 1", "Cron": "7 * * * *"}
