"""The properties that the parsers of other programs' and machines' output must have."""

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
from lanes.record.histories.repo import RepoHistory
from lanes.record.histories.worker import WorkerHistory
from lanes.util.errors import FileError, LoopError, UsageError
from lanes.util.files import decode
from lanes.util.text import to_printable
from runners.agents import AGENTS
from runners.agents.base import AgentReport
from runners.agents.codex.rollout import RolloutReader
from runners.agents.prices import PriceList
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
from tests.fuzz.invariants import assert_usable, write_scratch_files
from tests.support.samples.recordings import NOW, events_in, meter_of


def agent_output(files, name):
    """Parse an agent's output. The file's name begins with the name of the agent."""
    assert_survives(files[name].split(b"\n"), [name.partition("-")[0]])


def assert_survives(lines, agents=AGENTS):
    for agent in agents:
        for event in events_in(agent, lines):
            assert_usable({"at": event.at, "text": to_printable(event.text)})
        meter, stderr = meter_of(agent, lines), b"\n".join(lines)[:300].decode(errors="replace")
        assert isinstance(meter.settings_mismatch(["--model", "opus", "--permission-mode", "plan"]), str | None)
        meter.exceeded_cap(1)
        for report in filter(
            None, (meter.report(1, stderr, NOW), meter.report(0, "", NOW), meter.current_outage(stderr, NOW))
        ):
            assert report.detail == to_printable(report.detail)
            assert msgspec.json.decode(msgspec.json.encode(assert_usable(report)), type=AgentReport) == report


def log(data):
    path, found, offset = write_scratch_files({"log": data}) / "log", [], 0
    while offset < len(data):
        lines, offset = logfile.read_lines(path, offset, offset + 1 + len(data) // 7, max_length=300, closed=True)
        found += lines
    whole = data.removesuffix(b"\n").split(b"\n") if data else []
    assert len(found) == len(whole)
    for line, expected in zip(found, whole, strict=True):
        assert expected.startswith(line.data) if line.truncated else line.data == expected
        assert data.startswith(line.data, line.offset)


def _hook(call, files):
    """Call the hook handler, and return its stderr if it failed. Its config names no command, so nothing is run."""
    root = write_scratch_files(files)
    rules = PathRules("api", {"api": ["src/**"], "web": ["web/**"]}, True, (), (), never=["make deploy"])
    triggers = [LessonTrigger("K-0001", True, "Round per line", ["off by one"], ["*.py"], ["make test"])]
    hook_config = HookConfig(str(root), str(root), "main", "lane", rules, triggers, {}, "Begin.", task="task.md")
    stdin, stdout, stderr = SimpleNamespace(buffer=io.BytesIO(call)), io.StringIO(), io.StringIO()
    with patch("sys.stdin", stdin), redirect_stdout(stdout), redirect_stderr(stderr):
        status = handle_hook(lambda _: (hook_config, HookLog(root / "hooks")))
    assert status in (0, 1)
    json.loads(stdout.getvalue() or "{}")
    return stderr.getvalue() if status else ""


def hook_call(files, name):
    """Check that the hook fails only on a call of the wrong shape, because a failed hook lets the action through."""
    error = _hook(files[name], {})
    assert not error or _shape(files[name]) != _shape(files.original[name]), error


def _shape(call):
    with suppress(ValueError, RecursionError):
        return _types_in(json.loads(call.decode(errors="replace")))


def _types_in(value):
    return {key: _types_in(child) for key, child in value.items()} if isinstance(value, dict) else type(value)


def transcript(data):
    call = b'{"hook_event_name": "PostToolUse", "transcript_path": "a/b/c/rollout-0-t.jsonl"}'
    assert not (error := _hook(call, {"a/b/c/rollout-0-t.jsonl": data})), error
    rollout = RolloutReader()
    rollout.read_new_lines(write_scratch_files({"a/b/c/rollout-0-t.jsonl": data}), "t", PriceList())
    assert_usable([rollout.tokens, rollout.cost.usd])


def shell_line(data):
    for read_only in (False, True):
        scope = GuardScope(
            "/srv/shop", "/srv/shop", "lane", ("make deploy", "a [b"), read_only=read_only, operator_files=("a", "b/c")
        )
        assert_usable(check_shell_line(data.decode(errors="replace"), scope))


def review(data):
    found = assert_usable(parse_review(AgentReport("success", final_message=decode(data))))
    assert not any("\n" in finding for finding in found.findings)


def crontab(data):
    """Rewrite a crontab in memory, without calling `crontab`, and check that the user's own lines stay."""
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
        for text in assert_usable(parse_crons(decode(data), "workflow")).values():
            assert next_start(parse_cron(text).text, NOW, 0) > NOW


def wire(data):
    """Read the data as noise between SSH frames, as a frame's body, and as the message in a valid frame."""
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
    """Parse an SSH address and build its command line, without running it."""
    with suppress(UsageError):
        if found := SshAddress.parse(data.replace(b"\0", b"").decode(errors="surrogateescape"), {}):
            *_, dashes, host, _ = found.serve_command()
            assert dashes == "--"
            assert host.isprintable()
            assert not host.startswith("-")
            assert found.short_name


def shared_ledger(data):
    """Read another machine's facts, and fold them into the history of a worker and of a repository."""
    git = SimpleNamespace(list_paths=lambda *_: [f"abc1234 {ledger.HEADING}\n\n{decode(data)}"])
    histories = _, repo_history = WorkerHistory(), RepoHistory()
    with suppress(LoopError):
        for stored in ledger.read(git, "tip", ""):
            for history in histories:
                history.apply(assert_usable(stored))
    for history in histories:
        msgspec.json.decode(msgspec.json.encode(history), type=type(history))
    for schedule in (each for by_scheduler in repo_history.schedules.values() for each in by_scheduler.values()):
        assert_usable([{"at": schedule.due}, {"at": next_start(schedule.cron, NOW, schedule.utc_offset)}])
