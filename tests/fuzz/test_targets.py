"""Each target, briefly and with the same inputs every time. `make fuzz` is the long run."""

import json
from random import Random

import pytest

from lanes.util.errors import FileError
from lanes.util.files import append_lines, write_bytes
from tests.fuzz.mutation import mutated
from tests.fuzz.targets import TARGETS, make_scratch
from tui.preferences import config_path, save_theme


@pytest.fixture(autouse=True)
def _in_scratch(tmp_path, monkeypatch):
    make_scratch(tmp_path)
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("name", TARGETS)
def test_the_property_holds_for_mutated_inputs(name):
    target, random = TARGETS[name], Random(name)
    target.check(*next(iter(target.seeds.items())))
    for seed, data in random.choices(list(target.seeds.items()), k=target.inputs_in_ci):
        target.check(seed, mutated(data, random))


def _call(**tool_input):
    return json.dumps({"hook_event_name": "PreToolUse", "tool_name": "Edit", "tool_input": tool_input}).encode()


def _fact(at, **fact):
    return json.dumps({"id": "1", "host": "box", "at": at, "lane": "", "fact": fact}).encode()


_SCHEDULED = {"kind": "scheduled", "scheduler": "cron", "lanes": ["api"], "cron": "7 * * * *"}
_ENTRY, _JOURNAL = ".ai/knowledge/K-0001-rounding.md", "docs/sessions/2026-03-20-fence.md"
_DEEP = b'{"a":' * 20_000
# Inputs that once failed. Those that were slow are large enough to take minutes if that comes back.
REGRESSIONS = {
    "half a surrogate pair": ("yaml-and-json", "prd.json", rb'{"title": "\ud800"}'),
    "an instructions block without its end": ("markdown", "markdown", b"<!-- loop-tui:begin -->\nMy own rules.\n"),
    "an instructions block after a lone CR": ("markdown", "markdown", b"One\nTwo\r"),
    "front matter that a lone CR ends": ("knowledge", _ENTRY, b"---\nid: a\r---\nText\n---\n"),
    "empty lines in front matter": ("knowledge", _ENTRY, b"---" + b"\n" * 60 + b"id: a\n---\n"),
    "many stars": ("globs", "0", b"**a" * 30 + b"?"),
    "many empty lines in a journal": ("cairn", _JOURNAL, (b"_" * 80 + b"\n") * 10_000),
    "a gap in a journal's heading": ("cairn", _JOURNAL, b"## a" + b" " * 300_000 + b"b"),
    "stars in a heading": ("cairn", "docs/todo.md", b"## P1\n- [ ] a\n## " + b"*" * 300_000),
    "a gap in a task": ("compounding", ".ai/lanes/api/task.md", b"Run: 0 / 9\n" + b" " * 300_000 + b"a"),
    "many empty lines in a command": ("hooks", "edit", _call(command="\n" * 300_000)),
    "a gap in an ini file": ("toolchain", "setup.cfg", b"[tool:pytest]\na" + b" " * 10**6 + b"b = c"),
    "a gap after cd": ("agents-work", "tools/build.sh", b"cd a" + b" " * 10**6 + b"b"),
    "a name that is too long": ("hooks", "edit", _call(file_path="web/" + "a" * 300)),
    "a name with a NUL": ("hooks", "edit", _call(file_path="a\0")),
    "a deep transcript": ("transcripts", "claude", b'{"usage":' + _DEEP),
    "a deep message": ("wire", "0", _DEEP),
    "a deep module": (
        "wire",
        "0",
        b'{"type": "RpcCall", "id": 1, "fields": 1, "kind": "runners%b:A"}' % (b".a" * 2000),
    ),
    "a deep fact": ("shared-ledger", "api", _DEEP),
    "a fact with an impossible time": ("shared-ledger", "api", _fact(9e14, **_SCHEDULED)),
    "a start at an impossible time": ("shared-ledger", "api", _fact(1, **_SCHEDULED, due=9e14)),
    "a start with a bad cron line": ("shared-ledger", "api", _fact(1, **_SCHEDULED | {"cron": "soon"})),
}


@pytest.mark.parametrize(("name", "seed", "data"), REGRESSIONS.values(), ids=REGRESSIONS)
def test_an_input_that_once_failed_passes(name, seed, data):
    TARGETS[name].check(seed, data)


def test_a_line_is_appended_with_the_files_own_line_end():
    assert append_lines(b"a\r", "b\n") == b"a\rb\r"


def test_remembering_a_theme_drops_no_lines_that_stand_below_its_key():
    write_bytes(config_path(), text := b"theme:\n  quit: q\n")
    with pytest.raises(FileError, match="cannot be edited safely"):
        save_theme("light")
    assert config_path().read_bytes() == text
