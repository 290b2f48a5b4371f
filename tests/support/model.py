"""A scripted model on 127.0.0.1 that speaks Anthropic's Messages API. It prints its port when it is ready.

The script is a list of turns, one for each request that offers tools. The last turn repeats for ever.
  reply:  {"text": "hi", "thinking": "hm", "tools": [{"name": "Bash", "input": {"command": "ls"}}]}
  error:  {"status": 429, "error": {"type": "rate_limit_error", "message": "slow down"}}
  extras: "usage": {"in": 100, "out": 20, "cache_read": 0, "cache_write": 0}, "headers": {...},
          "delay": seconds, "stop_reason": "max_tokens", "cut": true (drop the stream half-way)
For sub-agents the script is {"main": [...], "MARK": [...]}: MARK in the first user message picks that list.
A request that offers no tools (a title, a summary) gets a canned reply and uses up no turn.
"""

import argparse
import itertools
import json
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

USAGE = {"in": 100, "out": 20, "cache_read": 0, "cache_write": 0}
SIDE_TURN = {"text": "A title", "usage": {"in": 7, "out": 3}}


class Script:
    def __init__(self, turns, log=None):
        lists = turns if isinstance(turns, dict) else {"main": turns}
        self._turns = {mark: itertools.chain(each, itertools.repeat(each[-1])) for mark, each in lists.items()}
        self._log = log
        self._lock = threading.Lock()
        self._numbers = itertools.count(1)

    def take(self, body):
        """The request's number and the turn that answers it."""
        first = json.dumps(next((message for message in body["messages"] if message["role"] == "user"), ""))
        mark = next((mark for mark in self._turns if mark != "main" and mark in first), "main")
        with self._lock:
            if self._log:
                with self._log.open("a") as log:
                    log.write(json.dumps(body) + "\n")
            return next(self._numbers), next(self._turns[mark]) if body.get("tools") else SIDE_TURN


def reply(number, turn, model):
    usage = USAGE | turn.get("usage", {})
    blocks = []
    if "thinking" in turn:
        blocks.append({"type": "thinking", "thinking": turn["thinking"], "signature": "scripted"})
    if "text" in turn:
        blocks.append({"type": "text", "text": turn["text"]})
    for index, tool in enumerate(turn.get("tools", [])):
        blocks.append({"type": "tool_use", "id": f"toolu_{number:03}_{index}", **tool})
    return {
        "id": f"msg_{number:03}",
        "type": "message",
        "role": "assistant",
        "model": model,
        "content": blocks,
        "stop_reason": turn.get("stop_reason", "tool_use" if turn.get("tools") else "end_turn"),
        "stop_sequence": None,
        "usage": {
            "input_tokens": usage["in"],
            "cache_creation_input_tokens": usage["cache_write"],
            "cache_read_input_tokens": usage["cache_read"],
            "output_tokens": usage["out"],
        },
    }


def stream(message):
    """The events of a message. As in the real API, the first one has only a stub of the output count."""
    usage = message["usage"]
    start = message | {"content": [], "stop_reason": None, "usage": usage | {"output_tokens": 1}}
    yield {"type": "message_start", "message": start}
    for index, block in enumerate(message["content"]):
        if block["type"] == "tool_use":
            empty, kind, field, text = {"input": {}}, "input_json_delta", "partial_json", json.dumps(block["input"])
        else:
            field = block["type"]
            empty, kind, text = {field: ""}, f"{field}_delta", block[field]
        half = len(text) // 2
        deltas = [{"type": kind, field: part} for part in (text[:half], text[half:])]
        if "signature" in block:
            deltas.append({"type": "signature_delta", "signature": block["signature"]})
        yield {"type": "content_block_start", "index": index, "content_block": block | empty}
        yield from ({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas)
        yield {"type": "content_block_stop", "index": index}
    stop = {"stop_reason": message["stop_reason"], "stop_sequence": None}
    yield {"type": "message_delta", "delta": stop, "usage": usage}
    yield {"type": "message_stop"}


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *args):
        pass

    def do_GET(self):
        self.send(404, "{}")

    do_HEAD = do_GET

    def do_POST(self):
        raw = self.rfile.read(int(self.headers.get("content-length", 0)))
        path = self.path.partition("?")[0]
        if path.endswith("/count_tokens"):
            self.send(200, '{"input_tokens": 100}')
        elif path.endswith("/messages"):
            self.answer(json.loads(raw))
        else:
            self.send(404, "{}")

    def answer(self, body):
        number, turn = self.server.script.take(body)
        time.sleep(turn.get("delay", 0))
        headers = turn.get("headers")
        message = reply(number, turn, body.get("model"))
        if "status" in turn:
            error = turn.get("error", {"type": "api_error", "message": "a scripted error"})
            self.send(turn["status"], json.dumps({"type": "error", "error": error}), headers)
        elif body.get("stream"):
            events = itertools.islice(stream(message), 3 if turn.get("cut") else None)
            text = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)
            self.send(200, text, headers, "text/event-stream")
        else:
            self.send(200, json.dumps(message), headers)

    def send(self, status, text, headers=None, kind="application/json"):
        with suppress(ConnectionError):  # Tests stop the CLI in mid-request.
            self.send_response(status)
            for name, value in {"content-type": kind, **(headers or {})}.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(text.encode())


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("script", type=Path, help="a JSON file of turns")
    parser.add_argument("--port", type=int, default=0)
    parser.add_argument("--log", type=Path, help="append each request body to this file, one a line")
    args = parser.parse_args()
    server = ThreadingHTTPServer(("127.0.0.1", args.port), Handler)
    server.script = Script(json.loads(args.script.read_text()), args.log)
    print(server.server_port, flush=True)
    server.serve_forever()


if __name__ == "__main__":
    main()
