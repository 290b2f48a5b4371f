"""The properties that the parsers of users' files must have.

Each function takes either one file's bytes, or a set of files and the name of the one that was mutated.
"""

import json
import os
import re
from contextlib import suppress
from datetime import UTC, date, datetime
from unittest.mock import patch

from msgspec import structs

from lanes.formats import instructions_block
from lanes.formats.cron import next_start, parse_cron
from lanes.formats.json_file import parse_json
from lanes.formats.markdown import MarkdownDocument
from lanes.formats.never_rules import parse_never_rules
from lanes.formats.personas import read_personas
from lanes.formats.plans import checklist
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
from lanes.util.secret_patterns import redact_secrets
from lanes.util.text import one_line, to_printable
from lanes.util.times import format_duration, parse_duration, parse_iso, parse_timestamp
from runners.gates.commit_range import FileVersion, decode_text
from runners.gates.data_loss import _destructive_sql
from runners.gates.embedded_shell import extract_statements
from runners.gates.parsers.makefile import Makefile
from runners.gates.pytest_options import configures_pytest, find_deselecting_option
from runners.git.merging import line_merge
from runners.hooks.install import with_hooks
from runners.signals import file_format
from tests.fuzz.invariants import assert_keeps_lines, assert_usable, write_scratch_files
from tui import preferences

NINE = datetime(2026, 3, 21, 9, tzinfo=UTC).timestamp()
# The lines that a write-back may reword, and the files that it may replace or remove.
_REWORDED = r"(?i)status|\brun\W*[\d:]|\[ ?[^\[\]]? ?\]|passes|^\s*$"
_REPLACED = ("BLOCKED.md", "counter.txt", ".state.json", ".iteration-start")


def layout(files, name):
    root, cache = write_scratch_files(files), FileCache()
    discovered = discover_lanes(root, cache, RepoSettings(), {}, ())
    assert discovered.specs or files != files.original
    for spec in list(discovered.specs.values())[:2]:
        adapter, layout_context, settings = (
            LAYOUTS[spec.layout],
            LayoutContext(root, cache, {}),
            discovered.lane_settings[spec.name],
        )
        # The screen and `doctor` call these, so they may not even raise FileError.
        found = assert_usable(adapter.read_lane_files(root, spec.paths, cache))
        assert (found.task and not found.problem) or files != files.original
        assert_usable(
            [
                spec,
                adapter.read_past_runs(layout_context, spec),
                adapter.external_runner_defaults(layout_context, spec),
                list(adapter.doctor_warnings(layout_context, spec)),
            ]
        )
        with suppress(FileError):
            if found.claim and spec.layout == DEFAULT_LAYOUT.name:
                assert not any("\n" in step for step in adapter.follow_ups(found.claim))
        assert_usable(list(adapter.validate_files(layout_context, ())))
        re.search(adapter.launch_line_pattern, decode(files[name]))
        with suppress(FileError, SplitError):
            if found.task:
                shares = [LaneShare(name="a", owns=("a/**",), items=found.task.items, runs=3)]
                adapter.child_lane_files(spec, found.task, shares, files.get)
        with suppress(FileError):
            assert_usable(adapter.cron_schedule(layout_context, spec))
        if settings.personas:
            with suppress(FileError):
                assert_usable(read_personas(root, cache, settings.personas))
        with suppress(FileError):
            messages = assert_usable(adapter.build_guidance(layout_context, spec, settings)).pending_messages
            if name == spec.paths.task:
                _task_edits(adapter, files[name], files.original[name])
            _write_backs(adapter, LaneFileEditor(root, spec.paths), found, settings, files, messages)
    for path, before in files.items():
        if not path.endswith(_REPLACED):
            assert_keeps_lines(
                before, read_bytes(root, path) or b"", but=_REWORDED if "plan" in path.lower() else r"^\s*$"
            )


def _task_edits(adapter, task, original):
    assert_usable(
        [adapter.parse_run_count(task), adapter.contract_commands(task), adapter.contract_terms(decode(task))]
    )
    edits = (
        adapter.with_run_count(task, RunCount(4, 30)),
        adapter.without_done_claim(task, None),
        adapter.without_done_claim(task, original),
    )
    for after in (*edits, adapter.with_items_reopened(task, original)):
        assert_keeps_lines(task, after, but=_REWORDED)
    assert_keeps_lines(original, adapter.with_items_reopened(original, task), but=_REWORDED)


def _write_backs(adapter, editor, found, settings, files, messages):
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
        **run, settings=settings, task=task, persona=Persona("bo", "Bo"), files_before=files, pending_messages=messages
    )
    adapter.on_run_start(editor, run_info)
    run_info = structs.replace(run_info, outcome="success", final_message="PASS", commits=commits)
    adapter.on_run_end(editor, run_info)
    adapter.on_run_end(editor, structs.replace(run_info, is_verify_run=True))
    adapter.on_verdict(
        editor, structs.replace(run_info, verdict="accepted", checks=(CheckResult("make", "check", "passed"),))
    )
    adapter.clear_run_markers(editor)
    adapter.write_answer(editor, "Which green?", "Moss", NINE)
    adapter.write_reviewer_notes(editor, ["Two coats"])
    stop = StopInfo(now=NINE, reason="drained", settings=settings, task=task, commits=commits, runs=1)
    adapter.on_checkpoint(editor, stop)
    adapter.on_handoff(editor, stop)
    adapter.write_block(editor, BlockRequest("Go on?", "Yes", "All"), NINE)
    if block := adapter.read_lane_files(editor.root, editor.paths, FileCache()).block:
        adapter.remove_block(editor, block)


def settings(files, name):
    try:
        found = parse_settings({SETTINGS_FILES[0]: decode(files[name])}.get)
    except SettingsError:
        assert files != files.original
    else:
        assert_usable([found, *map(found.settings_of, ["main", *found.lanes])])


def knowledge(files, name):
    root, data, original = write_scratch_files(files), files[name], files.original[name]
    lessons, _ = assert_usable(read_lessons(root, FileCache()))
    assert_usable(lint_lessons(root, lessons, ["src/tax.py"]))
    assert_keeps_lines(data, append_lines(data, "K-0009 · New\n"))
    if name == INDEX_FILE:
        assert_keeps_lines(data, edit.merge_entries(original, original + b"K-0009\n", data, is_index=True))
        edit.merge_entries(original, data, original + b"K-0009\n", is_index=True)
        return
    counted = edit.add_counts(data, (1, 1))
    for after in (counted, edit.without_counts(data)):
        assert_keeps_lines(data, after, but="(?i)fired|helped")
    edit.with_counts_of(data, original)
    try:
        lesson = parse_lesson(decode(data), name)
    except FileError:
        return
    assert parse_lesson(decode(counted), name).text == lesson.text


def manifests(files, name):
    with suppress(FileError):
        assert_usable(toolchain.detect_toolchain(write_scratch_files({name: files[name], "tests/test_a.py": b""})))
    text = decode(files[name])
    if configures_pytest(name):
        find_deselecting_option(name, decode(files.original[name]), text)
    if name == "Makefile":
        makefile = Makefile(text)
        for target in list(makefile.recipes)[:3]:
            assert_usable([makefile.prerequisites(target), *map(makefile.expand, makefile.recipes[target][:3])])


def config(files, name):
    root = write_scratch_files({f"loop-tui/{path}": data for path, data in files.items()})
    with patch.dict(os.environ, XDG_CONFIG_HOME=str(root)):
        palette = None
        with suppress(SettingsError):
            palette = preferences.load_palette(preferences.load_preferences().theme)
        with suppress(FileError):
            preferences.save_theme("light")
    if palette:
        palette.rich_theme(), palette.textual_theme().to_color_system().generate()
        assert_keeps_lines(files["config.yaml"], read_bytes(root, "loop-tui/config.yaml"), but="theme|dusk|{")


def markdown(data):
    text = decode(data)
    with_block = instructions_block.with_instructions_block(data, "New\n")
    assert instructions_block.with_instructions_block(with_block, "New\n") == with_block
    if instructions_block.without_instructions_block(text) == text:
        assert_keeps_lines(data, with_block)
    with suppress(FileError):
        document = MarkdownDocument(text)
        assert_usable(list(parse_never_rules(text)))
        assert_usable(
            [document.items(), document.section("Never"), document.labelled_value("Goal"), document.text_before("Goal")]
        )
        ticked = checklist.with_marks(data, {}, others=checklist.DONE)
        assert_keeps_lines(data, ticked, but=r"\[")
        assert list(checklist.read_marks(ticked).values()) == [checklist.DONE] * len(checklist.read_marks(data))
        checklist.ready_items(checklist.parse_checklist(text, "list"))


def merge(files, name):
    original, data = files.original[name], files[name]
    assert (
        line_merge.merge_lines(original, original, data)
        == line_merge.merge_lines(original, data, original)
        == (data, [])
    )
    line_merge.merge_lines(original, data, b"New\n" + original, adds_anywhere=True)


def yaml_and_json(data):
    with suppress(FileError):
        parse_yaml(decode(data), "file")
    with suppress(FileError):
        assert_usable(parse_json(decode(data), "file", object))


def times(data):
    text = decode(data)
    timestamps = parse_iso(text), parse_timestamp(text), parse_timestamp(text, day=date(2026, 3, 21), local=True)
    assert_usable([{"at": timestamp} for timestamp in timestamps])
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
        assert_usable(str(row.error) if isinstance(row, file_format.BadRow) else row)


def prose(data):
    text, root = decode(data), write_scratch_files({})
    assert "\x1b" not in to_printable(text) + one_line(text)
    assert_usable([find_leaks(text, root), mask_leaks(text, root), redact_secrets(text)])


def agents_work(files, name):
    """Run the gates' parsers on a file that an agent has written."""
    text = decode_text(files[name])
    extract_statements(FileVersion(name, "100644", ""), text)
    _destructive_sql(name, text, is_migration=True)


def claude_settings(data):
    with suppress(FileError):
        hooked = with_hooks(data)
        assert with_hooks(hooked) == hooked
        assert json.loads(hooked).keys() == json.loads(data).keys() | {"hooks"}
