"""The demo's agent: plays one scene of scenes.yaml in its workspace, and reports as Claude Code would.

    scripted_agent.py SCENES_JSON PACE

The edits, commands and results are real; the words are scripted and the costs invented.
It is started for every run, so to start quickly it imports only the standard library.
"""

import difflib
import json
import os
import re
import signal
import subprocess
import sys
import time
from collections import Counter
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

Json = dict[str, Any]

MODEL = "stand-in"
SIMULATED_STEP = 200  # the least number of simulated seconds that a step takes at night
GREETING = "I am a stand-in that follows a script, and I call no model."
REVIEW_HEADING, REVIEW_PAUSE = "The review of your work\n", 0.6
# A comment as the prompt has it: its file, its quoted lines and its text.
COMMENT = re.compile(r"^(`{3,})\n([^\n]+?):\d+[^\n]*\n((?:>[^\n]*\n)+)(.*?)\n\1$", re.MULTILINE | re.DOTALL)
REPLACEMENT = re.compile(r"Replace this with:\n(`{3,})\n(.*)\n\1", re.DOTALL)
# Each kind of token: its name in a result, and its invented price in dollars per million.
PRICES = {
    "input_tokens": ("inputTokens", 5.0),
    "output_tokens": ("outputTokens", 25.0),
    "cache_read_input_tokens": ("cacheReadInputTokens", 0.5),
    "cache_creation_input_tokens": ("cacheCreationInputTokens", 6.25),
}


class ClaudeStreamWriter:
    """Writes events in Claude Code's stream format, and totals their invented cost."""

    def __init__(self) -> None:
        self.parent: str | None = None  # the call whose sub-agent is speaking
        self._turns = 0
        # At night the engine's clock is in the past, and it passes that time in git's date variables. Otherwise 0.
        self.simulated_time = float(os.environ.get("GIT_COMMITTER_DATE", "0").split()[0])
        self._context = 18_000
        self._used: Counter[str] = Counter()

    def now(self) -> float:
        return self.simulated_time or time.time()

    def pause(self, seconds: float) -> None:
        """Sleep or, at night, advance the simulated time by a few minutes without sleeping."""
        if not self.simulated_time:
            time.sleep(seconds)
            return
        self.simulated_time += SIMULATED_STEP + self._context % SIMULATED_STEP
        for name in ("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"):
            os.environ[name] = f"{self.simulated_time:.0f} {time.strftime('%z')}"

    def emit(self, kind: str, **fields: object) -> None:
        moment = datetime.fromtimestamp(self.now(), UTC)
        line = {"type": kind, "timestamp": moment.isoformat(timespec="milliseconds"), **fields}
        os.write(1, json.dumps(line).encode() + b"\n")

    def say(self, text: str) -> None:
        self._emit_assistant({"type": "text", "text": text})

    def call_tool(self, tool: str, **arguments: str) -> str:
        """Write a tool call and return its id."""
        call = f"call_{self._turns}"
        self._emit_assistant({"type": "tool_use", "id": call, "name": tool, "input": arguments})
        return call

    def tool_result(self, call: str, output: str, details: Json, *, failed: bool = False) -> None:
        """Write the result of a tool call."""
        block = {"type": "tool_result", "tool_use_id": call, "content": output, "is_error": failed}
        message = {"role": "user", "content": [block]}
        self.emit("user", message=message, parent_tool_use_id=self.parent, tool_use_result=details)

    def end(self, reason: str, text: str) -> None:
        """Write the final result event, with the total cost."""
        failed = reason != "completed"
        self.emit(
            "result",
            subtype="error_during_execution" if failed else "success",
            is_error=failed,
            terminal_reason=reason,
            result=text,
            num_turns=self._turns,
            total_cost_usd=round(sum(self._used[kind] * price for kind, (_, price) in PRICES.items()) / 1e6, 4),
            modelUsage={MODEL: {name: self._used[kind] for kind, (name, _) in PRICES.items()}},
        )

    def _emit_assistant(self, block: Json) -> None:
        size = len(json.dumps(block))
        usage = dict(zip(PRICES, (12, 90 + size, self._context, 1500 + 2 * size), strict=True))
        self._turns += 1
        self._context += usage["cache_creation_input_tokens"]
        self._used.update(usage)
        message = {"id": f"msg_{self._turns}", "role": "assistant", "model": MODEL, "content": [block], "usage": usage}
        self.emit("assistant", message=message, parent_tool_use_id=self.parent)


class ScenePlayer:
    """Performs a scene's steps. The kinds of step are listed in scenes.yaml."""

    def __init__(self, stream: ClaudeStreamWriter, pause: float) -> None:
        self.stream, self.pause = stream, pause

    def play(self, steps: list[Json]) -> None:
        for index, step in enumerate(steps):
            self.stream.pause(self.pause if index else min(self.pause, 1))
            match step:
                case {"say": text}:
                    self.stream.say(text)
                case {"read": name}:
                    self._read(name)
                case {"run": command}:
                    self._run(command)
                case {"commit": subject}:
                    self._commit(subject)
                case {"delegate": description}:
                    self._delegate(description, step["steps"], step["report"])
                case {"retry": cause}:
                    self._retry(cause)
                case _:
                    self._edit_file(step)

    def _read(self, name: str) -> None:
        call, text = self.stream.call_tool("Read", file_path=name), read_file(name)
        self.stream.tool_result(call, text, {"type": "text", "file": {"filePath": name, "numLines": text.count("\n")}})

    def _run(self, command: str) -> None:
        call, result = self.stream.call_tool("Bash", command=command), run_shell(command)
        self.stream.tool_result(call, result.stdout, {"stdout": result.stdout}, failed=result.returncode != 0)

    def _commit(self, subject: str) -> None:
        command = f'git add -A && git commit -m "{subject}"'
        call, result = self.stream.call_tool("Bash", command=command), run_shell(command)
        found = re.match(r"\[\S+ (\w+)\]", result.stdout)
        details = {"gitOperation": {"commit": {"sha": found[1]}}} if found else {}
        self.stream.tool_result(call, result.stdout, details, failed=result.returncode != 0)

    def _delegate(self, description: str, steps: list[Json], report: str) -> None:
        call = self.stream.parent = self.stream.call_tool("Agent", description=description)
        self.play(steps)
        self.stream.parent = None
        self.stream.tool_result(call, report, {"agentId": call, "content": [{"type": "text", "text": report}]})

    def _retry(self, cause: str) -> None:
        delay = {"retry_delay_ms": 2000, "attempt": 1, "max_retries": 10}
        self.stream.emit("system", subtype="api_retry", error_status=529, error=cause, **delay)
        self.stream.pause(min(self.pause, 2))

    def _edit_file(self, step: Json) -> None:
        name = edited_file(step)
        before = read_file(name)
        after = apply_edit(before, step)
        if "write" in step:
            call = self.stream.call_tool("Write", file_path=name, content=after)
            details: Json = {"type": "create", "content": after}
        else:
            call = self.stream.call_tool("Edit", file_path=name, new_string=step["text"])
            diff = list(difflib.unified_diff(before.splitlines(), after.splitlines(), lineterm=""))
            details = {"structuredPatch": [{"lines": diff[2:]}]}
        if after == before:
            self.stream.tool_result(call, "The text to replace is not in the file.", {}, failed=True)
            return
        # An interrupt must not leave half a file.
        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
        Path(name).write_text(after, encoding="utf-8")
        signal.pthread_sigmask(signal.SIG_UNBLOCK, {signal.SIGINT})
        self.stream.tool_result(call, f"{name} is written.", details)


def run_shell(command: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        command, shell=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8", errors="replace"
    )


def read_file(name: str) -> str:
    """Return the file's text, or "" if there is no such file."""
    return Path(name).read_text(encoding="utf-8", errors="replace") if Path(name).is_file() else ""


def edited_file(step: Json) -> str:
    """Return the path of the file that an editing step changes."""
    return str(step.get("write") or step.get("edit") or step["append"])


def apply_edit(before: str, step: Json) -> str:
    """Return a file's text after an editing step is applied to it."""
    text: str = step["text"]
    if "write" in step:
        return text
    return before + text if "append" in step else before.replace(step["old"], text, 1)


def next_scene(scenes: list[Json]) -> Json | None:
    """Return the first scene that is not over, as scenes.yaml defines that."""
    subjects = run_shell("git log --format=%s").stdout.splitlines()
    for scene in scenes:
        if "once" in scene:
            played = Path(os.environ["TMPDIR"], f"played-{scene['once']}")
            if played.exists():
                continue
            played.touch()
        if not any(step.get("commit") in subjects for step in scene["steps"]):
            return scene
    return None


def remaining_steps(steps: list[Json]) -> list[Json]:
    """Return the steps after the last edit that is already made, since a cancelled run leaves its edits behind."""
    applied = [
        index for index, step in enumerate(steps) if "text" in step and step["text"] in read_file(edited_file(step))
    ]
    if not applied:
        return steps
    return [{"say": "The last run was cut short, and its edits are still here. Going on."}, *steps[applied[-1] + 1 :]]


def marking_steps(item: str) -> list[Json]:
    """Return the step that marks the item as finished in the plan, unless it is marked already."""
    task = os.path.relpath(os.environ["LOOP_TASK_FILE"])
    step = {"edit": task, "old": f"[ ] {item}:", "text": f"[_] {item}:"}
    return [step] if step["old"] in read_file(task) else []


def answer_review(player: ScenePlayer, review: str, item: str) -> str:
    """Act on each comment as far as a script can, and return the last message.

    An edit that the operator made in their editor is applied. Any other comment is noted above its line.
    """
    player.play([{"say": "Your comments are in my prompt, each with its lines. I will go through them."}])
    report = []
    for _, name, quoted, text in COMMENT.findall(review):
        old = "\n".join(each[2:] for each in quoted.splitlines()).strip("\n")
        if not (name.endswith(".py") and (code := read_file(name).rstrip("\n"))):
            report.append(f"{name}: I left it as it is.")
            continue
        if not (old.strip() and f"\n{old}\n" in f"\n{code}\n"):  # a blank line, or one that is gone
            old, text = code.rpartition("\n")[2], text.partition("\n")[0]
        indent, edit = old[: len(old) - len(old.lstrip(" "))], REPLACEMENT.fullmatch(text)
        new = edit[2] if edit else f"{indent}# From the review: {' '.join(text.split())}\n{old}"
        player.play([{"read": name}, {"edit": name, "old": f"{old}\n", "text": f"{new}\n"}])
        report.append(f"{name}: I {'made your edit' if edit else 'noted your comment in the code'}.")
    has_edits = run_shell("git status --porcelain").stdout.strip()
    player.play([{"run": "python -m unittest"}, {"commit": "Answer the review"}] if has_edits else [])
    player.play(marking_steps(item))
    return "\n".join([*report, "A real agent would do what you asked; I can only keep to my script."])


def play_next_scene(stream: ClaudeStreamWriter, script: Json, pace: float) -> str:
    """Read the prompt and play the run's scene, if it has one. Return the last message."""
    stream.emit("system", subtype="init", model=MODEL, cwd=str(Path.cwd()))
    stream.say(GREETING)
    prompt = sys.stdin.buffer.read().decode(errors="replace")
    if "\nA message, " in prompt:
        stream.say("Your message is in my prompt. A real agent would act on it; I can only keep to the script.")
    is_planner, item = os.environ["LOOP_ROLE"] == "plan", os.environ.get("LOOP_ITEM", "")
    if REVIEW_HEADING in prompt:
        return answer_review(ScenePlayer(stream, REVIEW_PAUSE * pace), prompt.partition(REVIEW_HEADING)[2], item)
    scenes = script.get("planner" if is_planner else item or "last")
    if not scenes:
        return "My script has nothing for this item."
    scene = next_scene(scenes) or scenes[-1] | {"steps": []}
    steps = [*remaining_steps(scene["steps"]), *(marking_steps(item) if "finished" in scene else ())]
    ScenePlayer(stream, scene["pause"] * pace).play(steps)
    return json.dumps({"items": script["plan"]}) if is_planner else scene.get("finished", "The scene is played.")


def main() -> None:
    stream = ClaudeStreamWriter()
    try:
        outcome = ("completed", play_next_scene(stream, json.loads(read_file(sys.argv[1])), float(sys.argv[2])))
        signal.signal(signal.SIGINT, signal.SIG_IGN)
    except KeyboardInterrupt:
        outcome = ("aborted_tools", "Interrupted.")
    stream.end(*outcome)


if __name__ == "__main__":
    main()
