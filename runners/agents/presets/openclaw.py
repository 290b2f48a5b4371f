"""Parses the output of OpenClaw: one JSON object at the end of the run, on one line or several."""

from msgspec import structs

from lanes.model import Tokens
from lanes.text import last_line, plain
from runners.agents.base import Report
from runners.agents.complaints import read_api_error
from runners.agents.fields import Fields
from runners.agents.text import TextMeter

_LONGEST = 2**24


class OpenclawMeter(TextMeter):
    """The meter for OpenClaw. It treats the output as plain text if there is no result object."""

    def __init__(self) -> None:
        super().__init__()
        self._object = bytearray()

    def feed(self, line: bytes) -> None:
        super().feed(line)
        if line.startswith(b"{"):
            self._object.clear()
        if len(self._object) < _LONGEST:
            self._object += line

    def report(self, status: int | None, stderr: str, now: float) -> Report:
        result = Fields.parse(bytes(self._object))
        if "ok" not in result.raw:
            return super().report(status, stderr, now)
        words = plain(result.text("final"))
        if result.flag("ok"):
            ending = Report("success", last_line(words))
        elif result.text("status") == "timeout":
            ending = Report("timeout", "it ran past its own deadline")
        else:
            ending = read_api_error(result["error"].text("message") or words or stderr, 0, now)
        tokens = Tokens(*map(result["usage"].count, ("input", "output", "cacheRead", "cacheWrite")))
        usd = result.number("costUsd") or None
        return structs.replace(ending, tokens=tokens if tokens.total else None, usd=usd, words=words)
