"""Properties of the readers of what programs and other machines send."""

import io
import json
import struct
import zlib
from contextlib import redirect_stderr, redirect_stdout, suppress
from types import SimpleNamespace
from unittest.mock import patch

import msgspec

from lanes.formats.cron import next_start, parse_cron
from lanes.formats.workflow_file import parse_crons
from lanes.model.lesson_triggers import LessonTrigger
from lanes.model.ownership import PathRules
from lanes.record.history import WorkerHistory
from lanes.util.errors import FileError, LoopError, UsageError
from lanes.util.files import decode
from lanes.util.text import to_printable
from runners.agents import AGENTS
from runners.agents.base import AgentReport
from runners.agents.codex.rollout import RolloutReader
from runners.execution.review import parse_review
from runners.guard import GuardScope, check_shell_line
from runners.hooks.config import HookConfig, HookLog
from runners.hooks.entry import handle_hook
from runners.process import logfile
from runners.remote import ledger
from runners.schedulers import cron
from runners.ssh import messages
from runners.ssh.address import SshAddress
from runners.ssh.framing import FrameReader
from tests.fuzz.invariants import laid_out, usable
from tests.support.samples.recordings import NOW, events_in, meter_of


def agent_output(files, name):
    """The name begins with the agent's."""
    assert_survives(files[name].split(b"\n"), [name.partition("-")[0]])


def assert_survives(lines, agents=AGENTS):
    for agent in agents:
        for event in events_in(agent, lines):
            usable({"at": event.at, "text": to_printable(event.text)})
        meter, stderr = meter_of(agent, lines), b"\n".join(lines)[:300].decode(errors="replace")
        assert isinstance(meter.settings_mismatch(["--model", "opus", "--permission-mode", "plan"]), str)
        meter.exceeded_cap(1)
        for report in filter(
            None, (meter.report(1, stderr, NOW), meter.report(0, "", NOW), meter.current_outage(stderr, NOW))
        ):
            assert report.detail == to_printable(report.detail)
            assert msgspec.json.decode(msgspec.json.encode(usable(report)), type=AgentReport) == report


def log(data):
    path, found, offset = laid_out({"log": data}) / "log", [], 0
    while offset < len(data):
        lines, offset = logfile.read_lines(path, offset, offset + 1 + len(data) // 7, max_length=300, closed=True)
        found += lines
    whole = data.removesuffix(b"\n").split(b"\n") if data else []
    assert len(found) == len(whole)
    for line, expected in zip(found, whole, strict=True):
        assert expected.startswith(line.data) if line.truncated else line.data == expected
        assert data.startswith(line.data, line.offset)


def _hook(call, files):
    """Its brief names no command, so nothing is run. Returns what it said on stderr if it broke."""
    root = laid_out(files)
    rules = PathRules("api", {"api": ["src/**"], "web": ["web/**"]}, True, (), (), never=["make deploy"])
    cues = [LessonTrigger("K-0001", True, "Round per line", ["off by one"], ["*.py"], ["make test"])]
    hook_config = HookConfig(str(root), str(root), "main", "lane", ["main"], rules, cues, {}, "Begin.", task="task.md")
    stdin, stdout, stderr = SimpleNamespace(buffer=io.BytesIO(call)), io.StringIO(), io.StringIO()
    with patch("sys.stdin", stdin), redirect_stdout(stdout), redirect_stderr(stderr):
        status = handle_hook(lambda _: (hook_config, HookLog(root / "hooks")))
    assert status in (0, 1)
    json.loads(stdout.getvalue() or "{}")
    return stderr.getvalue() if status else ""


def hook_call(files, name):
    """A hook that breaks lets the action through. So it may break on a call of another shape, but on no text in one."""
    broke = _hook(files[name], {})
    assert not broke or _shape(files[name]) != _shape(files.sound[name]), broke


def _shape(call):
    with suppress(ValueError, RecursionError):
        return _types_in(json.loads(call.decode(errors="replace")))


def _types_in(value):
    return {key: _types_in(child) for key, child in value.items()} if isinstance(value, dict) else type(value)


def transcript(data):
    call = b'{"hook_event_name": "PostToolUse", "transcript_path": "a/b/c/rollout-0-t.jsonl"}'
    assert not (broke := _hook(call, {"a/b/c/rollout-0-t.jsonl": data})), broke
    rollout = RolloutReader()
    rollout.read_new_lines(laid_out({"a/b/c/rollout-0-t.jsonl": data}), "t")
    usable([rollout.tokens, rollout.usd])


def shell_line(data):
    for read_only in (False, True):
        scope = GuardScope("/srv/shop", "/srv/shop", "lane", ("main",), ("make deploy", "a [b"), read_only=read_only)
        usable(check_shell_line(data.decode(errors="replace"), scope))


def review(data):
    found = usable(parse_review(AgentReport("success", final_message=decode(data))))
    assert not any("\n" in finding for finding in found.findings)


def crontab(data):
    """No `crontab` is called: the table goes in and comes out here."""
    scheduler, written = cron.Crontab.__new__(cron.Crontab), [data]
    scheduler.prefix, scheduler.applies_to = "loop-tui-0-", lambda job: True
    with (
        patch.object(cron, "_read_crontab", lambda: data),
        patch.object(cron, "run_checked", lambda *_, stdin: written.append(stdin)),
    ):
        scheduler._rewrite({"api": b"7 * * * * true # loop-tui-0-api\n"})
    theirs = [[line for line in table.split(b"\n") if line and b"loop-tui-0-" not in line] for table in written]
    assert theirs[0] == theirs[-1]


def workflow(data):
    with suppress(FileError):
        for text in usable(parse_crons(decode(data), "workflow")).values():
            assert next_start(parse_cron(text).text, NOW, 0) > NOW


def wire(data):
    """As chatter, as the body of a frame, and as the message in a sound one."""
    packer = zlib.compressobj()
    for kinds in (messages.ClientMessage, messages.ServerMessage):
        assert list(FrameReader(kinds).read(data.replace(b"\xffLT", b""))) == []
    for body in (data, packer.compress(data) + packer.flush(zlib.Z_SYNC_FLUSH)):
        frame = b"Welcome\n\x00\xffLT" + struct.pack(">II", len(body), zlib.crc32(body)) + body
        for receiver in map(FrameReader, (messages.ClientMessage, messages.ServerMessage)):
            with suppress(ValueError):
                for message in (*receiver.read(frame[:13]), *receiver.read(frame[13:])):
                    if isinstance(message, messages.RpcCall):
                        messages.answer_type(messages.decode_call(message))


def address(data):
    """The command line is only built."""
    with suppress(UsageError):
        if found := SshAddress.parse(data.replace(b"\0", b"").decode(errors="surrogateescape"), {}):
            *_, dashes, host, _ = found.serve_command()
            assert dashes == "--"
            assert host.isprintable()
            assert not host.startswith("-")
            assert found.short_name


def shared_ledger(data):
    git, history = SimpleNamespace(names=lambda *_: [f"abc1234 {ledger.HEADING}\n\n{decode(data)}"]), WorkerHistory()
    with suppress(LoopError):
        for stored in ledger.read(git, "tip", ""):
            history.apply(usable(stored))
    msgspec.json.decode(msgspec.json.encode(history), type=WorkerHistory)
    for booked in (each for by_scheduler in history.schedules.values() for each in by_scheduler.values()):
        usable([{"at": booked.due}, {"at": next_start(booked.cron, NOW, booked.utc_offset)}])
