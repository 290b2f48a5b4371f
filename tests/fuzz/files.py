"""Properties of the readers of people's files. Each is given a set of files, and the name of the one that is odd."""

import json
import os
import re
from contextlib import suppress
from datetime import UTC, date, datetime
from unittest.mock import patch

from msgspec import structs

from lanes.formats import checklist, instructions_block
from lanes.formats.cron import next_start, parse_cron
from lanes.formats.json_file import parse_json
from lanes.formats.markdown import MarkdownDocument
from lanes.formats.never_rules import parse_never_rules as never_rules_in
from lanes.formats.personas import read_personas
from lanes.formats.yaml_tree import parse_yaml
from lanes.knowledge import edit
from lanes.knowledge.lint import lint_lessons
from lanes.knowledge.read import INDEX_FILE, parse_lesson, read_lessons
from lanes.layouts import DEFAULT_LAYOUT, LAYOUTS
from lanes.layouts.base import LayoutContext
from lanes.layouts.shared.file_editor import LaneFileEditor, RunInfo, StopInfo
from lanes.model.lane_split import LaneShare, SplitError
from lanes.model.types import BlockRequest, Commit, Persona, RunCount, Task
from lanes.reader.discovery import discover_lanes
from lanes.record.facts import CheckResult
from lanes.settings import toolchain
from lanes.settings.command_template import split_template
from lanes.settings.load import parse_settings
from lanes.settings.schema import SETTINGS_FILES, RepoSettings
from lanes.util import globs
from lanes.util.errors import FileError, SettingsError, UsageError
from lanes.util.files import FileCache, append_lines, decode, read_bytes
from lanes.util.globs import matches
from lanes.util.private_data import find_leaks, mask_leaks
from lanes.util.text import one_line, to_printable
from lanes.util.times import format_duration, parse_duration, parse_iso, parse_timestamp
from runners.gates.commit_range import FileVersion, decode_text
from runners.gates.data_loss import _destructive_sql
from runners.gates.embedded_shell import extract_statements
from runners.gates.makefile import Makefile
from runners.gates.pytest_options import configures_pytest, find_deselecting_option
from runners.gates.secrets import redact_secrets
from runners.git import line_merge
from runners.hooks.install import with_hooks
from runners.signals import file_format
from tests.fuzz.invariants import keeps, laid_out, usable
from tui import preferences

NINE = datetime(2026, 3, 21, 9, tzinfo=UTC).timestamp()
# The lines that a write-back may reword, and the files that it may replace or remove.
_REWORDED = r"(?i)status|\brun\W*[\d:]|\[ ?[^\[\]]? ?\]|passes|^\s*$"
_REPLACED = ("BLOCKED.md", "counter.txt", ".state.json", ".iteration-start")


def layout(files, name):
    root, cache = laid_out(files), FileCache()
    census = discover_lanes(root, cache, RepoSettings(), {}, ())
    assert census.specs or files != files.sound
    for spec in list(census.specs.values())[:2]:
        system, layout_context, settings = (
            LAYOUTS[spec.layout],
            LayoutContext(root, cache, {}),
            census.lane_settings[spec.name],
        )
        # What the screen and `doctor` ask may not even refuse.
        found = usable(system.read_lane_files(root, spec.paths, cache))
        assert (found.task and not found.problem) or files != files.sound
        usable(
            [
                spec,
                system.read_past_runs(layout_context, spec),
                system.harness_defaults(layout_context, spec),
                list(system.doctor_warnings(layout_context, spec)),
            ]
        )
        with suppress(FileError):
            if found.claim and spec.layout == DEFAULT_LAYOUT.name:
                assert not any("\n" in step for step in system.parse_follow_ups(found.claim))
        usable(list(system.validate_files(layout_context, ())))
        re.search(system.launch_line_pattern, decode(files[name]))
        with suppress(FileError, SplitError):
            if found.task:
                shares = [LaneShare(name="a", owns=("a/**",), items=found.task.items, runs=3)]
                system.child_lane_files(spec, found.task, shares, files.get)
        with suppress(FileError):
            usable(system.cron_schedule(layout_context, spec))
        if settings.personas:
            with suppress(FileError):
                usable(read_personas(root, cache, settings.personas))
        with suppress(FileError):
            mail = usable(system.build_guidance(layout_context, spec, settings)).pending_messages
            if name == spec.paths.task:
                _task_edits(system, files[name], files.sound[name])
            _write_backs(system, LaneFileEditor(root, spec.paths), found, settings, files, mail)
    for path, before in files.items():
        if not path.endswith(_REPLACED):
            keeps(before, read_bytes(root, path) or b"", but=_REWORDED if "plan" in path.lower() else r"^\s*$")


def _task_edits(system, task, sound):
    usable([system.parse_run_count(task), system.contract_commands(task), system.contract_terms(decode(task))])
    edits = (
        system.with_run_count(task, RunCount(4, 30)),
        system.without_done_claim(task, None),
        system.without_done_claim(task, sound),
    )
    for after in (*edits, system.with_items_reopened(task, sound)):
        keeps(task, after, but=_REWORDED)
    keeps(sound, system.with_items_reopened(sound, task), but=_REWORDED)


def _write_backs(system, editor, found, settings, files, mail):
    commits, task = (Commit("abc1234" + "0" * 33, NINE, "Paint"),), found.task or Task("")
    run = {
        "run": "r1",
        "lane": "main",
        "number": 4,
        "started": NINE,
        "now": NINE + 60,
        "log_path": editor.root / "stdout",
    }
    run_info = RunInfo(
        **run, settings=settings, task=task, persona=Persona("bo", "Bo"), files_before=files, pending_messages=mail
    )
    system.on_run_start(editor, run_info)
    run_info = structs.replace(run_info, outcome="success", final_message="PASS", commits=commits)
    system.on_run_end(editor, run_info)
    system.on_run_end(editor, structs.replace(run_info, is_verify_run=True))
    system.on_verdict(
        editor, structs.replace(run_info, verdict="accepted", checks=(CheckResult("make", "check", "passed"),))
    )
    system.clear_run_markers(editor)
    system.write_answer(editor, "Which green?", "Moss", NINE)
    system.write_reviewer_notes(editor, ["Two coats"])
    stop = StopInfo(now=NINE, reason="drained", settings=settings, task=task, commits=commits, runs=1)
    system.on_checkpoint(editor, stop)
    system.on_handoff(editor, stop)
    system.write_block(editor, BlockRequest("Go on?", "Yes", "All"), NINE)
    if block := system.read_lane_files(editor.root, editor.paths, FileCache()).block:
        system.remove_block(editor, block)


def settings(files, name):
    try:
        found = parse_settings({SETTINGS_FILES[0]: decode(files[name])}.get)
    except SettingsError:
        assert files != files.sound
    else:
        usable([found, *map(found.settings_of, ["main", *found.lanes])])


def knowledge(files, name):
    root, data, sound = laid_out(files), files[name], files.sound[name]
    lessons, _ = usable(read_lessons(root, FileCache()))
    usable(lint_lessons(root, lessons, ["src/tax.py"]))
    keeps(data, append_lines(data, "K-0009 · New\n"))
    if name == INDEX_FILE:
        keeps(data, edit.merge_lines(sound, sound + b"K-0009\n", data, is_index=True))
        edit.merge_lines(sound, data, sound + b"K-0009\n", is_index=True)
        return
    counted = edit.add_counts(data, (1, 1))
    for after in (counted, edit.without_counts(data)):
        keeps(data, after, but="(?i)fired|helped")
    edit.with_counts_of(data, sound)
    try:
        lesson = parse_lesson(decode(data), name)
    except FileError:
        return
    assert parse_lesson(decode(counted), name).text == lesson.text


def manifests(files, name):
    with suppress(FileError):
        usable(toolchain.detect_toolchain(laid_out({name: files[name], "tests/test_a.py": b""})))
    text = decode(files[name])
    if configures_pytest(name):
        find_deselecting_option(name, decode(files.sound[name]), text)
    if name == "Makefile":
        makefile = Makefile(text)
        for target in list(makefile.recipes)[:3]:
            usable([makefile.prerequisites(target), *map(makefile.expand, makefile.recipes[target][:3])])


def config(files, name):
    root = laid_out({f"loop-tui/{path}": data for path, data in files.items()})
    with patch.dict(os.environ, XDG_CONFIG_HOME=str(root)):
        palette = None
        with suppress(SettingsError):
            palette = preferences.load_palette(preferences.load_preferences().theme)
        with suppress(FileError):
            preferences.save_theme("light")
    if palette:
        palette.rich_theme(), palette.textual_theme().to_color_system().generate()
        keeps(files["config.yaml"], read_bytes(root, "loop-tui/config.yaml"), but="theme|dusk|{")


def markdown(data):
    text = decode(data)
    carded = instructions_block.with_instructions_block(data, "New\n")
    assert instructions_block.with_instructions_block(carded, "New\n") == carded
    if instructions_block.without_instructions_block(text) == text:
        keeps(data, carded)
    with suppress(FileError):
        document = MarkdownDocument(text)
        usable(list(never_rules_in(text)))
        usable(
            [document.items(), document.section("Never"), document.labelled_value("Goal"), document.text_before("Goal")]
        )
        ticked = checklist.with_marks(data, {}, others=checklist.DONE)
        keeps(data, ticked, but=r"\[")
        assert list(checklist.read_marks(ticked).values()) == [checklist.DONE] * len(checklist.read_marks(data))
        checklist.ready_items(checklist.parse_checklist(text, "list"))


def merge(files, name):
    sound, data = files.sound[name], files[name]
    assert line_merge.merge_lines(sound, sound, data) == line_merge.merge_lines(sound, data, sound) == (data, [])
    line_merge.merge_lines(sound, data, b"New\n" + sound, adds_anywhere=True)


def yaml_and_json(data):
    with suppress(FileError):
        parse_yaml(decode(data), "file")
    with suppress(FileError):
        usable(parse_json(decode(data), "file", object))


def times(data):
    text = decode(data)
    moments = parse_iso(text), parse_timestamp(text), parse_timestamp(text, day=date(2026, 3, 21), local=True)
    usable([{"at": moment} for moment in moments])
    assert format_duration(parse_duration(text) or 0)


def glob(data):
    pattern = decode(data)
    itself = pattern.replace("\\", "/").removeprefix("./").lstrip("/")[:300]
    assert len(pattern) > 300 or matches(itself, [pattern])
    for path in (itself, "src/api/a.py", "src/api/" + "a/" * 20 + "a" * 40 + ".py.orig"):
        assert matches(path, [pattern]) == globs._match_stepwise([part for part in globs._parts(pattern) if part], path)


def cron_line(data):
    try:
        cron = parse_cron(decode(data))
    except ValueError as error:
        assert str(error).startswith("`")  # noqa: PT017
        return
    assert parse_cron(cron.text)[1:] == cron[1:]
    assert next_start(cron.text, NINE, 0) > NINE


def template(data):
    with suppress(UsageError):
        assert split_template(decode(data), "the template")[0]


def filed_signals(data):
    for row in file_format.pending_rows(decode(data), "file"):
        usable(str(row.error) if isinstance(row, file_format.BadRow) else row)


def prose(data):
    text, root = decode(data), laid_out({})
    assert "\x1b" not in to_printable(text) + one_line(text)
    usable([find_leaks(text, root), mask_leaks(text, root), redact_secrets(text)])


def agents_work(files, name):
    """What the gates read in a file that an agent has written."""
    text = decode_text(files[name])
    extract_statements(FileVersion(name, "100644", ""), text)
    _destructive_sql(name, text, is_migration=True)


def claude_settings(data):
    with suppress(FileError):
        hooked = with_hooks(data)
        assert with_hooks(hooked) == hooked
        assert json.loads(hooked).keys() == json.loads(data).keys() | {"hooks"}
