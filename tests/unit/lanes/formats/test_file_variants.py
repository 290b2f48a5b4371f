"""A file as people save, type or paste it reads like a clean one, or gets a message that names the cause."""

import json

import pytest

from lanes.formats.json_edit import edit_json
from lanes.formats.json_file import parse_json
from lanes.formats.markdown import MarkdownDocument
from lanes.formats.never_rules import parse_never_rules
from lanes.knowledge.read import parse_index, parse_lesson
from lanes.layouts.compounding.task_file import parse_task
from lanes.layouts.looper.ledgers import external_lease, parse_ledger
from lanes.layouts.ralph.prd import build_task, parse_prd
from lanes.layouts.watched.beads import parse_backlog
from lanes.settings.load import parse_settings
from lanes.settings.toolchain import detect_toolchain
from lanes.util.errors import FileError
from lanes.util.files import FileCache, decode, write_bytes
from runners.hooks.install import with_hooks
from runners.signals.file_format import pending_rows

SAVED = {
    "notepad": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "powershell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "windows-1252": lambda text: text.replace("\n", "\r\n").encode("cp1252"),
    "trailing spaces": lambda text: text.replace("\n", " \n").rstrip().encode(),
}
SIGNALS = (
    '{"signal_id": 1, "action": "pause", "target_id": "a", "status": "pending"}\n'
    '{"signal_id": 2, "action": "drain", "target_id": "a", "status": "pending"}\n'
    '{"signal_id": 1, "status": "applied"}\n'
)


def settings(text, name=""):
    return parse_settings({".ai/loop.yaml": text}.get)


def task(text, name):
    found = parse_task(text, name)
    return found.title, found.goal, found.items


PROSE = {
    "settings": (settings, "lanes:\n  api:\n    checks: [make café] # ours\n    budget: {usd: 5}\n"),
    "task": (task, "# TASK: Café\nRun: 1 / 3\n## Contract\n**Goal:** Paint it\n## Plan\n- [x] Dig\n- [ ] Paint\n"),
    "index": (parse_index, "- K-0001 · café · Round per line\n"),
    "lesson": (lambda *given: parse_lesson(*given).fired, "---\nid: K-1\nfired: 2 # so far\n---\nCafé\n"),
    "never": (lambda text, name: list(parse_never_rules(text)), "## Never\n\n- edit `café.lock`\n"),
}
ROWS = {
    "signals": (lambda *given: [row.signal for row in pending_rows(*given)], SIGNALS),
    "beads": (parse_backlog, '{"id": "a", "title": "Café", "status": "closed"}\n{"id": "b"}\n'),
    "ledger": (lambda *given: (len(parse_ledger(*given).rows), parse_ledger(*given).errors), SIGNALS),
    "prd": (lambda *given: build_task(parse_prd(*given)), '{"stories": [\n{"title": "Café", "passes": true}]}\n'),
}


@pytest.mark.parametrize("reader", PROSE | ROWS)
def test_a_variant_reads_like_the_clean_file(reader):
    read, text = (PROSE | ROWS)[reader]
    typed = text.replace(" ", "\xa0") if reader in PROSE else "// by hand\n" + text.replace("}\n", ",}\n")
    clean = read(text, "a")
    assert clean
    for name, data in {"typed": typed.encode(), **{name: save(text) for name, save in SAVED.items()}}.items():
        assert repr(read(decode(data), "a")).replace("\\xa0", " ") == repr(clean), name


@pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("package.json", '{"author": "Zoë",\n"scripts": {"test": "jest",}}\n'),
        ("pyproject.toml", '# Zoë\n[tool.pytest.ini_options]\naddopts = "-q"\n'),
        ("Makefile", "test:\n\techo Zoë\n"),
    ],
    ids=range(3),
)
def test_a_toolchain_is_detected_however_its_manifest_is_saved(tmp_path, name, text, save):
    write_bytes(tmp_path / name, text.encode())
    clean = detect_toolchain(tmp_path)
    write_bytes(tmp_path / name, save(text))
    assert clean.checks
    assert detect_toolchain(tmp_path) == clean


def test_a_lease_typed_loosely_still_holds(tmp_path):
    lease = {"loop_id": "L", "status": "Leased ", "ttl_minutes": "30"}
    write_bytes(tmp_path / ".b3ehive/looper/leases.json", json.dumps([lease]).encode())
    marker = external_lease(tmp_path, "L", FileCache())
    assert marker.until - marker.since == pytest.approx(1800)


def test_utf_8_is_told_from_windows_1252():
    line = "    - III. TDD: a cycle (REQ-1), ≥80% coverage\n"
    assert decode(line.encode()) == line
    assert decode("- [✓] a · b\n".encode() + b"caf\xe9") == "- [✓] a · b\ncaf\ufffd"
    assert decode("Tür „groß“\n".encode("cp1252")) == "Tür „groß“\n"  # ß“ happens to be valid UTF-8


def test_a_no_break_space_in_quotes_stays_and_one_in_a_checkbox_is_open():
    assert settings('checks: ["a\xa0b"]').lane_defaults.checks == ("a\xa0b",)
    assert [item.done for item in MarkdownDocument("-\xa0[\xa0]\xa0Dig").items()] == [False]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.json", "```json\n{}\n```", ":1: .* code fence"),
        ("a.json", '{\n<<<<<<< HEAD\n"a": 1}', ":2: .* merge conflict"),
        ("a.json", "{\n“a”: 1}", ":2: .* curly quotes"),
        ("a.json", '{"a":\xa01}', ":1: .* no-break space"),
        ("a.jsonl", "[", ":1: .* one whole object on each line"),
        ("loop.yaml", "```yaml\nwait: 5\n```", ":1: .* code fence"),
        ("loop.yaml", "lanes:\n\tapi: {}", ":2: .* indented with a tab"),
        ("loop.yaml", "never:\n- “git push”", ":2: never: .* curly quotes"),
    ],
)
def test_a_slip_is_named(name, text, message):
    with pytest.raises(FileError, match=message):
        settings(text) if name == "loop.yaml" else parse_json(text, name, object)


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("before", "value", "after"),
    [
        ("{}\n", {"a": [1]}, '{\n  "a": [\n    1\n  ]\n}\n'),
        ('{"a": [1, 3,]}\n', {"a": [1, 2, 3], "é": 0}, '{"a": [1, 2, 3,], "\\u00e9": 0}\n'),
        ('{\n\t"a": 1 // one\n}', {"a": 2, "b": 3}, '{\n\t"a": 2, // one\n\t"b": 3\n}'),
        ('{\n "a": 1, /* one */\n}', {"a": 1, "b": 3}, '{\n "a": 1, /* one */\n "b": 3,\n}'),
        ('{"a": [1 /* x */, 2]}\n// end', {"a": [1]}, '{"a": /* x */\n[1]}\n// end'),
    ],
)
def test_an_edit_of_json_keeps_comments_and_layout(before, value, after, end):
    assert edit_json(before.replace("\n", end), "a", lambda found: found.update(value)) == after.replace("\n", end)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_adding_hooks_keeps_the_form_of_claudes_settings(encoding):
    start = '{\r\n\t"allow": ["é", "b"]'
    hooked = with_hooks(f"{start}\r\n}}\r\n".encode(encoding))
    assert hooked.startswith(start.encode(encoding))
    assert "\n" not in hooked.decode(encoding).replace("\r\n", "")
    assert json.loads(hooked)["hooks"] == json.loads(with_hooks(None))["hooks"]
