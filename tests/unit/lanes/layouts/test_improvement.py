import json
from datetime import UTC, datetime

import pytest
from hypothesis import HealthCheck, given, seed, settings
from hypothesis import strategies as st
from msgspec import structs

from lanes.layouts.base import UNNAMED_LANE, ExternalRunnerDefaults, LayoutContext
from lanes.layouts.improvement import ImprovementLayout, changelogs, file_names, iteration_state
from lanes.layouts.shared.file_editor import LaneFileEditor, RunInfo
from lanes.model.types import Commit, LaneSpec, Persona
from lanes.settings.agent import AgentSettings
from lanes.settings.schema import EffectiveSettings
from lanes.util.errors import UsageError
from lanes.util.files import FileCache, decode, list_names, write_bytes, write_text

LAYOUT = ImprovementLayout()
NINE = datetime(2026, 3, 21, 9, tzinfo=UTC).timestamp()
CREW = json.dumps([{"id": name.lower(), "name": name, "instructions": ["Work."]} for name in ("Ann", "Bo", "Cy")])
ROWS = changelogs.NEW_SUCCINCT + (
    "| 0   | Ann                  | 2026-03-21 09:00 UTC | 7m       | Test a | b\n"
    "and a second line |\n"
    "| 1   | Bo                   | 2026-03-21 10:00 UTC | 1h05m    | Tidy |\n"
)
STATE = {
    "iteration": 4,
    "persona_id": "bo",
    "persona_name": "Bo",
    "started_at": "2026-03-21 09:00 UTC",
    "status": "Sanding",
    "files_touched": ["a.py"],
}


class Loop:
    def __init__(self, root, files=None, **variables):
        self.root, self.layout_context = root, LayoutContext(root, FileCache(), variables)
        self.spec = LaneSpec("main", LAYOUT.name, LAYOUT.lane_paths(self.layout_context, UNNAMED_LANE))
        self.editor = LaneFileEditor(root, self.spec.paths)
        for name, text in ({file_names.PERSONAS: CREW} | (files or {})).items():
            write_bytes(root / name, text if isinstance(text, bytes) else text.encode())

    @property
    def files(self):
        return LAYOUT.read_lane_files(self.root, self.spec.paths, FileCache())

    def start(self):
        task = self.files.task
        run = RunInfo(
            run="r1",
            lane="main",
            number=task.iteration,
            settings=EffectiveSettings(),
            task=task,
            started=NINE + 86400,
            now=NINE + 86400 + 3890,
            log_path=self.root / "stdout",
            persona=Persona("cy", "Cy"),
        )
        run.log_path.touch()
        LAYOUT.on_run_start(self.editor, run)
        return run

    def run(self, verdict="accepted", subject="fix(cy): Paint", **more):
        ending = {"outcome": "success", "commits": (Commit("abc1234" * 5, 0, subject),)} | more
        LAYOUT.on_verdict(self.editor, structs.replace(self.start(), verdict=verdict, **ending))
        LAYOUT.clear_run_markers(self.editor)

    def past(self):
        return LAYOUT.read_past_runs(self.layout_context, self.spec)


@pytest.mark.parametrize(
    ("files", "claimed"),
    [
        ({"personas.json": '[{"id": "buyer", "name": "A buyer"}]', "README.md": ""}, False),
        ({"loop.sh": ""}, False),
        ({"personas.json": CREW}, True),
        ({"personas.json": "[", "personas/PERSONA-a.md": ""}, True),
        ({"LOOP.md": "", "SUCCINCT-CHANGELOG.md": ""}, True),
    ],
)
def test_only_a_loop_is_claimed(tmp_path, files, claimed):
    for name, text in files.items():
        write_text(tmp_path / "improvement" / name, text)
    assert bool(LAYOUT.find_lanes(LayoutContext(tmp_path, FileCache(), {}), (), ()).lanes) == claimed


def test_an_iteration_in_the_exact_grammar(tmp_path):
    loop = Loop(tmp_path, {file_names.COUNTER: "2\n", file_names.SUCCINCT: ROWS, file_names.WRAP_UP_FIRED: ""})
    loop.start()
    begun = {"iteration": 2, "persona_id": "cy", "persona_name": "Cy", "started_at": "2026-03-22 09:00 UTC"}
    assert json.loads(loop.editor.read(file_names.STATE)) == begun | {"status": "Starting", "files_touched": []}
    assert [
        loop.editor.read(name)
        for name in (file_names.COUNTER, file_names.MARKER, file_names.WRAP_UP_FIRED, file_names.IN_PROGRESS)
    ] == [
        "3\n",
        f"{NINE + 86400:.0f}\n",
        None,
        "# In Progress\n\n## Iteration 2 — Cy\nStarted: 2026-03-22 09:00 UTC\nStatus: Starting\n"
        "Files touched: (none yet)\n",
    ]
    LAYOUT.clear_run_markers(loop.editor)  # it was turned away
    assert (loop.editor.read(file_names.COUNTER), loop.files.task.iteration, loop.files.taken_marker) == (
        "2\n",
        2,
        None,
    )

    loop.run(changed_files=("b.py", "a.py"), final_message="Painted.")
    row = "| 2   | Cy                   | 2026-03-22 09:00 UTC | 1h05m    | fix(cy): Paint |\n"
    assert loop.editor.read(file_names.SUCCINCT) == ROWS + row
    assert loop.editor.read(file_names.VERBOSE) == changelogs.NEW_VERBOSE + (
        "\n## Iteration 2 — cy\n\n- **Persona:** Cy\n- **Started:** 2026-03-22 09:00 UTC\n"
        "- **Finished:** 2026-03-22 10:04 UTC\n- **Duration:** 1h05m\n- **Files touched:** a.py, b.py\n\n"
        "### Summary\nfix(cy): Paint\n\n### Details\n- Verdict: Landed\n- Commit `abc1234`: fix(cy): Paint\n\n"
        "> Painted.\n\n---\n"
    )
    assert (loop.editor.read(file_names.IN_PROGRESS), loop.files.task.iteration) == (iteration_state.IDLE_TEXT, 3)
    assert list_names(tmp_path / file_names.LOGS) == ["loop-20260322-090000.log", "loop-20260322-090001.log"]
    assert list(map(changelogs.format_duration, [0, 89, 90, 3569, 3570])) == ["1m", "1m", "2m", "59m", "1h00m"]


def test_work_that_did_not_land_says_so_first(tmp_path):
    loop = Loop(tmp_path)
    loop.run("failed_checks", outcome="timeout")
    loop.run("candidate")
    loop.run("unchanged", commits=(), final_message="Shipped it all.")
    for name, parse in changelogs.PARSERS.items():
        assert [each.summary for each in parse(loop.editor.read(name), name)] == [
            "NOT LANDED: failed its checks; the agent's run ended as timeout — fix(cy): Paint",
            "NOT LANDED: held for review — fix(cy): Paint",
            "No change — Shipped it all.",
        ]


def test_a_fresh_clone_numbers_on_from_its_changelog(tmp_path):
    ours = Loop(tmp_path / "ours", {file_names.SUCCINCT: ROWS})
    ours.run()
    assert ([run.number for run in ours.past()], ours.editor.read(file_names.COUNTER)) == ([0, 1, 2], "3\n")

    theirs = Loop(tmp_path / "theirs", {file_names.SUCCINCT: ROWS, **dict.fromkeys(file_names.BOOKKEEPING_SCRIPTS, "")})
    theirs.run()
    kept = [
        theirs.editor.read(name)
        for name in (file_names.COUNTER, file_names.SUCCINCT, file_names.VERBOSE, file_names.IN_PROGRESS)
    ]
    assert kept == ["2\n", ROWS, None, None]


def test_a_leftover_state_holds_the_lane_for_an_hour_and_is_then_taken_up(tmp_path):
    loop = Loop(tmp_path, {file_names.STATE: json.dumps(STATE), file_names.COUNTER: "5\n"})
    taken, task = loop.files.taken_marker, loop.files.task
    assert (taken.text, taken.until) == ("iteration 4 (Bo) is in progress: Sanding", NINE + 3600)
    assert (task.iteration, "Sanding" in task.handoff, "a.py" in task.handoff) == (4, True, True)
    loop.start()
    LAYOUT.clear_run_markers(loop.editor)
    assert json.loads(loop.editor.read(file_names.STATE)) == STATE
    loop.run()
    assert (loop.editor.read(file_names.COUNTER), loop.files.task.handoff, loop.files.taken_marker) == ("5\n", "", None)


@pytest.mark.parametrize(
    ("name", "text", "problem"),
    [
        (file_names.COUNTER, "four\n", ":1: 'four' is not the number"),
        (file_names.STATE, json.dumps(STATE | {"started_at": "01/02/2026"}, indent=1), ":5: '01/02/2026' is no date"),
        (file_names.PERSONAS, "[\n{]", ":2: not valid JSON"),
    ],
)
def test_what_cannot_be_read_is_named(tmp_path, name, text, problem):
    assert Loop(tmp_path, {name: text}).files.problem.startswith(name + problem)


def test_a_log_and_its_row_are_one_run(tmp_path):
    stamps = ("085957", "093000", "095500", "100002", "120000")
    logs = {f"{tmp_path}/logs/loop-20260321-{stamp}.log": "{}\n" for stamp in stamps}
    state = json.dumps(STATE | {"iteration": 2, "started_at": "2026-03-21 12:00 UTC"})
    undated = "| 7 | Cy | 03/04/2026 | 1m | When? |\n"
    loop = Loop(
        tmp_path / "shop", logs | {file_names.SUCCINCT: ROWS + undated, file_names.STATE: state}, LOOP_LOG_DIR="../logs"
    )
    assert [(run.number, run.persona, run.summary, run.log, run.log_format) for run in loop.past()] == [
        (*told, log, "claude")
        for told, log in zip(
            [(0, "Ann", "Test a | b"), (None, "", ""), (None, "", ""), (1, "Bo", "Tidy"), (2, "Bo", "Sanding")],
            logs,
            strict=True,
        )
    ]
    assert [run.ended for run in loop.past()[3:]] == [NINE + 3600 + 3900, None]
    assert [fault.partition(": ")[0] for fault in LAYOUT.doctor_warnings(loop.layout_context, loop.spec)] == [
        f"{file_names.SUCCINCT}:10"
    ]


def test_its_variables(tmp_path):
    given = {name: str(number) for number, name in enumerate(LAYOUT.env_variable_names[:6])}
    fields = {"wait": 0, "fail_wait": 1, "min_run": 2, "max_run": 3, "result_grace": 4, "wrap_up": 5}
    assert LAYOUT.settings_from_env(given) == fields | {"back_off": "flat"}
    for name, value in (("LOOP_WAIT", "soon"), ("LOOP_MAX_RUN", "0")):
        with pytest.raises(UsageError, match=name):
            LAYOUT.settings_from_env({name: value})

    outside = {"LOOP_STOP_FILE": f"{tmp_path}/halt", "LOOP_LOG_DIR": f"{tmp_path}/logs"}
    loop = Loop(tmp_path / "shop", {"stop.txt": ""}, **outside)
    loop.run()
    assert [log.resolve() for log in (tmp_path / "logs").iterdir()] == [loop.root / "stdout"]
    assert not any(path.startswith(("/", "..")) for path in loop.spec.paths.notes + loop.spec.paths.own_files)
    assert loop.files.pause is None
    for name in ("logs/.quit-requested", "halt"):
        (tmp_path / name).touch()
        assert loop.files.pause.path == str(tmp_path / name)
    LAYOUT.on_handoff(loop.editor, None)
    assert [(tmp_path / name).exists() for name in ("logs/.quit-requested", "halt")] == [False, True]


@pytest.mark.parametrize(
    ("folder", "agent", "reminds"),
    [
        ("{root}/", "claude", True),
        ('"$CLAUDE_PROJECT_DIR"/', "claude", True),
        ("", "claude", True),
        ("/another/clone/", "claude", False),
        ("{root}/", "codex", False),
    ],
)
def test_an_installed_hook_reminds_in_our_place(tmp_path, folder, agent, reminds):
    hook = {"type": "command", "command": f"bash {folder.format(root=tmp_path)}{file_names.WRAP_UP_HOOK}"}
    wiring = json.dumps({"hooks": {"PostToolUse": [{"hooks": [hook]}]}})
    loop = Loop(
        tmp_path, {file_names.WRAP_UP_HOOK: "", ".claude/settings.json": wiring, file_names.AXIOMS: "Sand first."}
    )
    in_clone, guidance = (
        LAYOUT.build_guidance(
            loop.layout_context, loop.spec, EffectiveSettings(agent=AgentSettings(agent), wrap_up=600, workspace=kind)
        )
        for kind in ("worktree", "in-place")
    )
    assert (guidance.has_wrap_up_hook, guidance.variables["LOOP_WRAPUP_THRESHOLD"]) == (reminds, "600")
    assert not in_clone.has_wrap_up_hook
    assert in_clone.variables["LOOP_WRAPUP_THRESHOLD"] == ("5400" if reminds else "600")
    assert "Sand first." in guidance.house_rules


def test_habits_are_those_of_the_script(tmp_path):
    script = (
        '# git push is for people\n: "${LOOP_WAIT:=120}"\n(sleep 10) &\n'
        'claude -p \\\n  --model "claude-opus-4-8[1m]" \\\n  --dangerously-skip-permissions "Go"\n'
    )
    loop = Loop(tmp_path)
    assert LAYOUT.external_runner_defaults(loop.layout_context, loop.spec) is None
    loop.editor.write(file_names.LOOP_SCRIPT, script)
    expected = ExternalRunnerDefaults(
        agent="claude", model="claude-opus-4-8[1m]", skips_permissions=True, pushes=False, wait=120
    )
    assert LAYOUT.external_runner_defaults(loop.layout_context, loop.spec) == expected


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.replace("2026-03-21 ", "21 Mar 2026, ").replace("| 1   |", "|**1**|").rstrip().encode(),
        lambda text: f"{text}\n```\n| 9 | Example | 2026-03-21 11:00 UTC | 1m | Fenced |\n".encode(),
    ],
)
def test_changelogs_as_people_save_them(tmp_path, save):
    loop = Loop(tmp_path, {file_names.SUCCINCT: save(ROWS), file_names.COUNTER: "2\r\n".encode("utf-16")})
    loop.run()
    assert [(run.number, run.started - NINE) for run in loop.past()] == [(0, 0), (1, 3600), (2, 86400)]
    assert (tmp_path / file_names.COUNTER).read_bytes() == "3\r\n".encode("utf-16")


PIECES = [
    *("\n", "\r\n", "\r", "\u2028", "```", "<!--", "-->", "|", "\\", " ", "é", "# ", "---", "1. ", "> "),
    "| 100 | Cy | 2026-03-21 11:00 UTC | 1m | Forged |",
    "## Iteration 100 — cy",
    "- **Duration:** 9h00m",
    "<!-- New entries go here, most recent first -->",
]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=12).map("".join)
PROPERTY = settings(max_examples=40, deadline=None, database=None, suppress_health_check=list(HealthCheck))


@seed(4)
@PROPERTY
@given(TEXTS)
def test_an_agent_forges_nothing(tmp_path_factory, words):
    loop = Loop(tmp_path_factory.mktemp("loop"))
    for _ in range(2):
        loop.run(subject=words, final_message=words, reason=words, changed_files=(words,))
    for name, parse in changelogs.PARSERS.items():
        text = loop.editor.read(name)
        assert [each.number for each in parse(text, name)] == [0, 1]
        # What the repository's own scripts look for.
        assert not any(sign in text for sign in ("| 100 |", "## Iteration 100", "**Duration:** 9h"))
    assert loop.editor.read(file_names.VERBOSE).count("<!--") == 1


@seed(4)
@PROPERTY
@given(TEXTS, st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]))
def test_any_changelog_keeps_its_bytes_and_gains_the_entry(tmp_path_factory, text, encoding):
    loop = Loop(tmp_path_factory.mktemp("loop"), dict.fromkeys(changelogs.PARSERS, text.encode(encoding)))
    number = loop.files.task.iteration
    loop.run()
    for name, parse in changelogs.PARSERS.items():
        data = (loop.root / name).read_bytes()
        after = data.decode(encoding)
        kept = max(size for size in range(len(text) + 1) if after.startswith(text[:size]))
        assert after.endswith(text[kept:])
        assert number in [each.number for each in parse(decode(data), name)]


def test_a_commit_is_the_loops_when_its_scope_is_a_listed_persona(tmp_path):
    layout_context, subjects = Loop(tmp_path).layout_context, ("fix(ann)!: Paint", "fix(tester): Paint", "ann: Paint")
    assert [LAYOUT.lane_from_commit_subject(layout_context, each) for each in subjects] == [UNNAMED_LANE, None, None]
    (tmp_path / file_names.PERSONAS).unlink()
    assert [LAYOUT.lane_from_commit_subject(layout_context, each) for each in subjects] == [None, UNNAMED_LANE, None]


def test_a_lost_run_gets_its_row_only_if_it_committed(tmp_path):
    loop = Loop(tmp_path)
    loop.run("unchanged", outcome="lost", commits=())
    assert (loop.editor.read(file_names.SUCCINCT), loop.files.task.iteration, loop.files.taken_marker) == (
        None,
        0,
        None,
    )
    loop.run(None, outcome="lost", persona=None, commits=(Commit("abc1234" * 5, NINE + 86400 + 300, "Paint"),))
    (row,) = changelogs.parse_succinct(loop.editor.read(file_names.SUCCINCT), "")
    assert (row.number, row.persona, row.ended - row.started, loop.files.task.iteration) == (0, "Cy", 300, 1)
    assert row.summary == "NOT LANDED: never checked; the agent's run ended as lost — Paint"
