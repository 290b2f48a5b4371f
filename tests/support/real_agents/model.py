"""A scripted model on 127.0.0.1 that speaks the APIs of Anthropic, OpenAI (Responses) and Gemini. It prints its port.

The script is a list of turns, one for each request that offers tools. The last turn repeats for ever.
  reply:  {"text": "hi", "thinking": "hm", "tools": [{"name": "Bash", "input": {"command": "ls"}}]}
  error:  {"status": 429, "error": {"type": "rate_limit_error", "message": "slow down"}}
  extras: "usage": {"in": 100, "out": 20, "cache_read": 0, "cache_write": 0}, "headers": {...},
          "delay": seconds, "stop_reason": "max_tokens", "cut": true (drop the stream half-way)
`in` is uncached input; Gemini also takes "thinking" tokens. A tool whose input is a string is a free-form tool
of the Responses API.
For sub-agents the script is {"main": [...], "MARK": [...]}: MARK in the prompt picks that list.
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
    """The scripted turns, and a log of the requests that used them."""

    def __init__(self, turns, log=None):
        lists = turns if isinstance(turns, dict) else {"main": turns}
        self._turns = {mark: itertools.chain(each, itertools.repeat(each[-1])) for mark, each in lists.items()}
        self._log = log
        self._lock = threading.Lock()
        self._numbers = itertools.count(1)

    def take(self, body):
        """Return the request's number and the turn that answers it."""
        said = [message for message in conversation(body) if message.get("role") == "user"]
        first = json.dumps(said[:1] if "messages" in body else said)  # Codex puts words of its own before the prompt
        mark = next((mark for mark in self._turns if mark != "main" and mark in first), "main")
        with self._lock:
            if self._log:
                with self._log.open("a") as log:
                    log.write(json.dumps(body) + "\n")
            return next(self._numbers), next(self._turns[mark]) if body.get("tools") else SIDE_TURN


def conversation(body):
    return body.get("messages") or body.get("contents") or body["input"]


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
    """Yield the events of a message. As in the real API, the first one has only a stub of the output count."""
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


def response_stream(number, turn, model):
    """Yield the events of a reply in the Responses API, where `input_tokens` includes the cached ones."""
    usage = USAGE | turn.get("usage", {})
    items = []
    if "thinking" in turn:
        summary = [{"type": "summary_text", "text": turn["thinking"]}]
        items.append({"type": "reasoning", "id": f"rs_{number}", "summary": summary})
    if "text" in turn:
        content = [{"type": "output_text", "text": turn["text"], "annotations": []}]
        items.append({"type": "message", "id": f"msg_{number}", "role": "assistant", "content": content})
    for index, tool in enumerate(turn.get("tools", [])):
        call = {"id": f"fc_{number}_{index}", "call_id": f"call_{number}_{index}", "name": tool["name"]}
        if isinstance(tool["input"], str):
            items.append({"type": "custom_tool_call", **call, "input": tool["input"]})
        else:
            items.append({"type": "function_call", **call, "arguments": json.dumps(tool["input"])})
    counts = {
        "input_tokens": usage["in"] + usage["cache_read"],
        "input_tokens_details": {"cached_tokens": usage["cache_read"]},
        "output_tokens": usage["out"],
        "total_tokens": usage["in"] + usage["cache_read"] + usage["out"],
    }
    response = {"id": f"resp_{number}", "object": "response", "model": model}
    yield {"type": "response.created", "response": response | {"status": "in_progress"}}
    for index, item in enumerate(items):
        yield {"type": "response.output_item.added", "output_index": index, "item": item}
        yield {"type": "response.output_item.done", "output_index": index, "item": item}
    yield {
        "type": "response.completed",
        "response": response | {"status": "completed", "output": items, "usage": counts},
    }


def gemini_stream(turn):
    """Yield the chunks of a reply in Gemini's API, where only `totalTokenCount` includes the thinking."""
    usage, text = USAGE | {"thinking": 0} | turn.get("usage", {}), turn.get("text", "")
    parts = [{"text": half} for half in (text[: len(text) // 2], text[len(text) // 2 :]) if half]
    parts += [{"functionCall": {"name": tool["name"], "args": tool["input"]}} for tool in turn.get("tools", [])]
    counts = {
        "promptTokenCount": usage["in"] + usage["cache_read"],
        "cachedContentTokenCount": usage["cache_read"],
        "candidatesTokenCount": usage["out"],
        "thoughtsTokenCount": usage["thinking"],
        "totalTokenCount": usage["in"] + usage["cache_read"] + usage["out"] + usage["thinking"],
    }
    *first, last = ({"content": {"role": "model", "parts": [part]}} for part in parts)
    yield from ({"candidates": [candidate]} for candidate in first)
    yield {"candidates": [last | {"finishReason": "STOP"}], "usageMetadata": counts}


class Handler(BaseHTTPRequestHandler):
    """Answers each HTTP request from the server's script."""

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
        elif path.endswith(("/messages", "/responses")):
            self.answer(json.loads(raw))
        elif path.endswith(":streamGenerateContent"):
            self.answer_gemini(json.loads(raw))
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
            whole = stream(message) if "messages" in body else response_stream(number, turn, body.get("model"))
            events = itertools.islice(whole, 3 if turn.get("cut") else None)
            text = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)
            self.send(200, text, headers, "text/event-stream")
        else:
            self.send(200, json.dumps(message), headers)

    def answer_gemini(self, body):
        _, turn = self.server.script.take(body)
        if "status" in turn:
            self.send(turn["status"], json.dumps({"error": {"code": turn["status"], **turn["error"]}}))
        else:
            text = "".join(f"data: {json.dumps(chunk)}\n\n" for chunk in gemini_stream(turn))
            self.send(200, text, kind="text/event-stream")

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
