"""A fake agent, run as a script, that writes Claude Code's stream format and reads commands from a named pipe.

It makes the pipe in the folder that it is given, under its lane's name or else its pid. A command is one line:

    say TEXT      one message
    stream RATE   that many events a second, until the next command
    pour BYTES RATE   that much tool output, at RATE bytes a second
    line BYTES    one tool's output of that length
    tree          four descendants: a child, one in its own session, one forked twice, and one that does both
    end           a result; then it notes how many bytes it wrote, and exits
"""

import json
import os
import select
import subprocess
import sys
import time
from pathlib import Path

TICK = 0.01
TREE_COMMANDS = ("exec sleep 600", "exec setsid sleep 600", "sleep 600 &", "setsid sleep 600 &")
WORDS = ("rounding", "the", "invoice", "total", "fails", "for", "zero-rated", "items", "so", "read", "rates", "first")


def json_line(**message: object) -> bytes:
    return json.dumps(message).encode() + b"\n"


def assistant_event(**block: object) -> bytes:
    usage = {"input_tokens": 4, "output_tokens": 20}
    call = {"id": f"msg_{int(time.time())}", "model": "claude-sonnet-4-5", "content": [block], "usage": usage}
    return json_line(type="assistant", message=call)


def text_event(text: str) -> bytes:
    return assistant_event(type="text", text=text)


def tool_output(call: int, text: str) -> bytes:
    return json_line(
        type="user", message={"content": [{"type": "tool_result", "tool_use_id": str(call), "content": text}]}
    )


def event(number: int) -> bytes:
    """Return the numbered event. Events cycle through a sentence, a tool call and its result."""
    if number % 3 == 0:
        return text_event(f"Step {number}: " + " ".join(WORDS[(number + each * 5) % len(WORDS)] for each in range(9)))
    if number % 3 == 1:
        command = f"pytest tests/test_{WORDS[number % len(WORDS)]}.py -k case_{number}"
        return assistant_event(type="tool_use", id=str(number), name="Bash", input={"command": command})
    return tool_output(number - 1, f"{number} passed")


class FakeAgent:
    """Writes events to stdout as the commands on its pipe ask."""

    def __init__(self, pipe: Path) -> None:
        os.mkfifo(pipe)
        self.pipe, self.commands = pipe, os.fdopen(os.open(pipe, os.O_RDWR), "rb", buffering=0)
        self.written = self.events = 0

    def write(self, data: bytes) -> None:
        self.written += sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()

    def stream(self, rate: float) -> None:
        """Write `rate` events a second until the next command arrives."""
        began, before = time.monotonic(), self.events
        while not select.select([self.commands], [], [], max(TICK, 1 / rate))[0]:
            due = before + round((time.monotonic() - began) * rate)
            self.write(b"".join(map(event, range(self.events, due))))
            self.events = due

    def pour(self, size: int, rate: float) -> None:
        """Write at least `size` bytes, mostly tool output, at `rate` bytes a second."""
        began, before = time.monotonic(), self.written
        while (poured := self.written - before) < size:
            time.sleep(max(0, began + poured / rate - time.monotonic()))
            self.events += 3
            output = tool_output(self.events + 1, "tests/test_tax.py::test_rounding PASSED\n" * 100)
            self.write((event(self.events) + event(self.events + 1) + output) * 20)

    def serve(self) -> None:
        """Carry out commands until `end`."""
        self.write(json_line(type="system", subtype="init", model="claude-sonnet-4-5"))
        while True:
            match self.commands.readline().decode().split():
                case ["say", *words]:
                    self.write(text_event(" ".join(words) + "\n"))
                case ["stream", rate]:
                    self.stream(float(rate))
                case ["pour", size, rate]:
                    self.pour(int(size), float(rate))
                case ["line", size]:
                    self.write(tool_output(0, "x" * int(size)))
                case ["tree"]:
                    for line in TREE_COMMANDS:
                        subprocess.Popen(["sh", "-c", line])
                case ["end"]:
                    self.write(json_line(type="result", subtype="success", is_error=False, total_cost_usd=0.1))
                    self.pipe.with_suffix(".written").write_text(str(self.written))
                    return


if __name__ == "__main__":
    if "--version" in sys.argv:
        print("2.1.0 (a stand-in)")
    else:
        sys.stdin.read()
        FakeAgent(Path(sys.argv[1], f"{os.environ.get('LOOP_LANE', os.getpid())}.pipe")).serve()
