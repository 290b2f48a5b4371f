"""Properties of the readers of people's files. Each is given a set of files, and the name of the one that is odd."""

import json
import os
import re
from contextlib import suppress
from datetime import UTC, date, datetime
from unittest.mock import patch

from msgspec import structs

from lanes import card, checklist, globs, knowledge_edits, toolchain
from lanes.census import take_census
from lanes.cron import next_start, parse_cron
from lanes.division import Indivisible, Share
from lanes.errors import FileError, SettingsError, UsageError
from lanes.facts import CheckResult
from lanes.files import FileCache, decode, read_bytes
from lanes.globs import matches
from lanes.json_file import parse_json
from lanes.knowledge import INDEX, parse_entry, read_lessons
from lanes.knowledge_lint import lint
from lanes.layouts import DEFAULT_LAYOUT, LAYOUTS
from lanes.layouts.base import Place
from lanes.layouts.desk import Desk, Recap, Turn
from lanes.markdown import Document
from lanes.model import Commit, Count, Halt, Persona, Task
from lanes.never_rules import rules_in as never_rules_in
from lanes.personas import read_personas
from lanes.privacy import leaks, sanitised
from lanes.runner_template import split_template
from lanes.settings import SETTINGS_FILES, Settings
from lanes.settings_file import parse_settings
from lanes.text import one_line, plain
from lanes.times import parse_duration, parse_iso, parse_moment, span
from lanes.yaml_tree import parse_yaml
from runners import line_merge, signal_rows
from runners.gates.destruction import _destructive_sql
from runners.gates.executed import shell_lines
from runners.gates.makefile import Makefile
from runners.gates.pytest_options import configures_pytest, narrowing
from runners.gates.secrets import redacted
from runners.gates.work import Version, text_of
from runners.hook_settings import with_hooks
from tests.fuzz.promises import keeps, laid_out, usable
from tui import preferences

NINE = datetime(2026, 3, 21, 9, tzinfo=UTC).timestamp()
# The lines that a write-back may reword, and the files that it may replace or remove.
_REWORDED = r"(?i)status|\brun\W*[\d:]|\[ ?[^\[\]]? ?\]|passes|^\s*$"
_REPLACED = ("BLOCKED.md", "counter.txt", ".state.json", ".iteration-start")


def layout(files, name):
    root, cache = laid_out(files), FileCache()
    census = take_census(root, cache, Settings(), {}, ())
    assert census.specs or files != files.sound
    for spec in list(census.specs.values())[:2]:
        system, place, policy = LAYOUTS[spec.layout], Place(root, cache, {}), census.policies[spec.name]
        # What the screen and `doctor` ask may not even refuse.
        found = usable(system.read(root, spec.paths, cache))
        assert (found.task and not found.problem) or files != files.sound
        usable([spec, system.past_runs(place, spec), system.habits(place, spec), list(system.faults(place, spec))])
        with suppress(FileError):
            if found.claim and spec.layout == DEFAULT_LAYOUT.name:
                assert not any("\n" in step for step in system.follow_ups(found.claim))
        usable(list(system.validate(place, ())))
        re.search(system.launch_line, decode(files[name]))
        with suppress(FileError, Indivisible):
            if found.task:
                shares = [Share(name="a", owns=("a/**",), items=found.task.items, runs=3)]
                system.child_files(spec, found.task, shares, files.get)
        with suppress(FileError):
            usable(system.cron_of(place, spec))
        if policy.personas:
            with suppress(FileError):
                usable(read_personas(root, cache, policy.personas))
        with suppress(FileError):
            mail = usable(system.guidance(place, spec, policy)).mail
            if name == spec.paths.task:
                _task_edits(system, files[name], files.sound[name])
            _write_backs(system, Desk(root, spec.paths), found, policy, files, mail)
    for path, before in files.items():
        if not path.endswith(_REPLACED):
            keeps(before, read_bytes(root, path) or b"", but=_REWORDED if "plan" in path.lower() else r"^\s*$")


def _task_edits(system, task, sound):
    usable([system.count_in(task), system.commands_in(task), system.contract_terms(decode(task))])
    edits = system.with_count(task, Count(4, 30)), system.without_claim(task, None), system.without_claim(task, sound)
    for after in (*edits, system.without_ticks(task, sound)):
        keeps(task, after, but=_REWORDED)
    keeps(sound, system.without_ticks(sound, task), but=_REWORDED)


def _write_backs(system, desk, found, policy, files, mail):
    commits, task = (Commit("abc1234" + "0" * 33, NINE, "Paint"),), found.task or Task("")
    run = {"run": "r1", "lane": "main", "number": 4, "started": NINE, "now": NINE + 60, "log": desk.root / "stdout"}
    turn = Turn(**run, policy=policy, task=task, persona=Persona("bo", "Bo"), earlier=files, mail=mail)
    system.at_start(desk, turn)
    turn = structs.replace(turn, outcome="success", words="PASS", commits=commits)
    system.at_end(desk, turn)
    system.at_end(desk, structs.replace(turn, verifying=True))
    system.at_verdict(desk, structs.replace(turn, verdict="accepted", checks=(CheckResult("make", "check", "passed"),)))
    system.tidy(desk)
    system.note_answer(desk, "Which green?", "Moss", NINE)
    system.note_guesses(desk, ["Two coats"])
    recap = Recap(now=NINE, reason="drained", policy=policy, task=task, commits=commits, runs=1)
    system.at_checkpoint(desk, recap)
    system.at_handoff(desk, recap)
    system.raise_block(desk, Halt("Go on?", "Yes", "All"), NINE)
    if block := system.read(desk.root, desk.paths, FileCache()).block:
        system.lift_block(desk, block)


def settings(files, name):
    try:
        found = parse_settings({SETTINGS_FILES[0]: decode(files[name])}.get)
    except SettingsError:
        assert files != files.sound
    else:
        usable([found, *map(found.policy_of, ["main", *found.lanes])])


def knowledge(files, name):
    root, data, sound = laid_out(files), files[name], files.sound[name]
    lessons, _ = usable(read_lessons(root, FileCache()))
    usable(lint(root, lessons, ["src/tax.py"]))
    keeps(data, knowledge_edits.appended(data, "K-0009 · New\n"))
    if name == INDEX:
        keeps(data, knowledge_edits.merged_lines(sound, sound + b"K-0009\n", data, is_index=True))
        knowledge_edits.merged_lines(sound, data, sound + b"K-0009\n", is_index=True)
        return
    counted = knowledge_edits.tallied(data, (1, 1))
    for after in (counted, knowledge_edits.without_counts(data)):
        keeps(data, after, but="(?i)fired|helped")
    knowledge_edits.with_counts_of(data, sound)
    try:
        lesson = parse_entry(decode(data), name)
    except FileError:
        return
    assert parse_entry(decode(counted), name).text == lesson.text


def manifests(files, name):
    with suppress(FileError):
        usable(toolchain.detect(laid_out({name: files[name], "tests/test_a.py": b""})))
    text = decode(files[name])
    if configures_pytest(name):
        narrowing(name, decode(files.sound[name]), text)
    if name == "Makefile":
        makefile = Makefile(text)
        for target in list(makefile.recipes)[:3]:
            usable([makefile.prerequisites(target), *map(makefile.expanded, makefile.recipes[target][:3])])


def config(files, name):
    root = laid_out({f"loop-tui/{path}": data for path, data in files.items()})
    with patch.dict(os.environ, XDG_CONFIG_HOME=str(root)):
        palette = None
        with suppress(SettingsError):
            palette = preferences.load_palette(preferences.load_preferences().theme)
        with suppress(FileError):
            preferences.remember_theme("light")
    if palette:
        palette.text_styles(), palette.widget_theme().to_color_system().generate()
        keeps(files["config.yaml"], read_bytes(root, "loop-tui/config.yaml"), but="theme|dusk|{")


def markdown(data):
    text = decode(data)
    carded = card.with_card(data, "New\n")
    assert card.with_card(carded, "New\n") == carded
    if card.without_card(text) == text:
        keeps(data, carded)
    with suppress(FileError):
        document = Document(text)
        usable(list(never_rules_in(text)))
        usable([document.items(), document.section("Never"), document.labelled("Goal"), document.up_to("Goal")])
        ticked = checklist.with_marks(data, {}, others=checklist.DONE)
        keeps(data, ticked, but=r"\[")
        assert list(checklist.marks_in(ticked).values()) == [checklist.DONE] * len(checklist.marks_in(data))
        checklist.ready(checklist.parse_checklist(text, "list"))


def merge(files, name):
    sound, data = files.sound[name], files[name]
    assert line_merge.merge(sound, sound, data) == line_merge.merge(sound, data, sound) == (data, [])
    line_merge.merge(sound, data, b"New\n" + sound, adds_anywhere=True)


def yaml_and_json(data):
    with suppress(FileError):
        parse_yaml(decode(data), "file")
    with suppress(FileError):
        usable(parse_json(decode(data), "file", object))


def times(data):
    text = decode(data)
    moments = parse_iso(text), parse_moment(text), parse_moment(text, day=date(2026, 3, 21), local=True)
    usable([{"at": moment} for moment in moments])
    assert span(parse_duration(text) or 0)


def glob(data):
    pattern = decode(data)
    itself = pattern.replace("\\", "/").removeprefix("./").lstrip("/")[:300]
    assert len(pattern) > 300 or matches(itself, [pattern])
    for path in (itself, "src/api/a.py", "src/api/" + "a/" * 20 + "a" * 40 + ".py.orig"):
        assert matches(path, [pattern]) == globs._walk([part for part in globs._parts(pattern) if part], path)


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
    for row in signal_rows.rows_in(decode(data), "file"):
        usable(str(row.error) if isinstance(row, signal_rows.Fault) else row)


def prose(data):
    text, root = decode(data), laid_out({})
    assert "\x1b" not in plain(text) + one_line(text)
    usable([leaks(text, root), sanitised(text, root), redacted(text)])


def agents_work(files, name):
    """What the gates read in a file that an agent has written."""
    text = text_of(files[name])
    shell_lines(Version(name, "100644", ""), text)
    _destructive_sql(name, text, is_migration=True)


def claude_settings(data):
    with suppress(FileError):
        hooked = with_hooks(data)
        assert with_hooks(hooked) == hooked
        assert json.loads(hooked).keys() == json.loads(data).keys() | {"hooks"}
