"""One hook call: its input, and helpers for replying to it."""

import os
import re
import sys
from collections.abc import Sequence
from typing import Any, NamedTuple

from runners.hooks.config import HookConfig, HookLog
from runners.hooks.registration import LESSON_PREFIX, NOTE_PREFIX
from runners.sandbox.error_signs import may_show_denial

EDITING_TOOLS = ("Edit", "Write", "MultiEdit", "NotebookEdit", "apply_patch")
MAX_OUTPUT_BYTES = 3000

_PATCHED_FILE = r"(?m)^[ \t]*\*\*\* (?:(?:Add|Update|Delete) File|Move to):(.+)"
_REPLACED_FILE = r"(?m)^[ \t]*\*\*\* (?:(?:Add|Delete) File|Move to):(.+)"

HookReply = dict[str, Any] | None


class ShellFailure(NamedTuple):
    """A shell line that failed or timed out, with the end of its output."""

    summary: str  # the line, and how it ended
    output: str

    @property
    def text(self) -> str:
        return f"{self.summary}:\n{self.output}"


class HookCall(NamedTuple):
    """The JSON input of one hook call, with the run's hook config and hook log."""

    fields: dict[str, Any]
    config: HookConfig
    log: HookLog

    @property
    def tool(self) -> str:
        return str(self.fields.get("tool_name", ""))

    @property
    def cwd(self) -> str:
        return str(self.fields.get("cwd") or self.config.workspace)

    @property
    def command(self) -> str:
        """Return the shell line that the tool runs, or "" if it runs none."""
        return "" if self.tool == "apply_patch" else str(self._tool_input.get("command") or "")

    @property
    def paths(self) -> list[str]:
        """Return the absolute paths that the tool reads or writes, if its input names them."""
        path = self._tool_input.get("file_path") or self._tool_input.get("notebook_path")
        names = [path] if path else [name.strip() for name in re.findall(_PATCHED_FILE, self._patch)]
        return list(map(self._absolute, names))

    @property
    def replaced_paths(self) -> list[str]:
        """Return the absolute paths whose whole content the tool would replace or delete."""
        in_patch = [self._absolute(name.strip()) for name in re.findall(_REPLACED_FILE, self._patch)]
        return self.paths if self.tool == "Write" else in_patch

    def _absolute(self, name: str) -> str:
        return os.path.join(self.cwd, os.path.expanduser(name))  # noqa: PTH111, PTH118

    @property
    def edited_paths(self) -> list[str]:
        """Return the absolute paths that an editing tool or a patch changes."""
        return self.paths if self.tool in EDITING_TOOLS or self._patch else []

    @property
    def _patch(self) -> str:
        """Return the text of an `apply_patch` call, or "". Codex also accepts a patch as a shell line."""
        text = str(self._tool_input.get("command") or "")
        is_patch = self.tool == "apply_patch" or re.search(r"(?:^|[;&|])[^\S\n]*apply_?patch\s", text, re.MULTILINE)
        return text if is_patch else ""

    @property
    def _tool_input(self) -> dict[str, Any]:
        return self.fields.get("tool_input") or {}

    def context_reply(self, texts: Sequence[str]) -> HookReply:
        """Return a reply that adds the texts to the model's context, or None if there are no texts."""
        output = {"hookEventName": self.fields["hook_event_name"], "additionalContext": "\n\n".join(texts)}
        return {"hookSpecificOutput": output} if texts else None

    def notify_operator(self, text: str, *, is_lesson: bool = False) -> None:
        """Send a note to the operator's screen.

        It goes both to stderr, which Claude Code passes on, and to the hook log, which is read for other agents.
        """
        line = " ".join(text.split())
        print(NOTE_PREFIX + (LESSON_PREFIX if is_lesson else "") + line, file=sys.stderr)
        self.log.add("note", text=line, event="lesson" if is_lesson else "retry")

    def explain_denials(self, output: str) -> list[str]:
        """Return what the agent should know about the errors in a command's output that our sandbox caused."""
        if not may_show_denial(output):
            return []
        from runners.sandbox.denials import DenialExplainer  # slow to import

        explainer = DenialExplainer.load(self.log.folder)
        advice = "Only the operator can change such a setting: do without it, or ask."
        return [f"loop-tui: {text}. {advice}" for text in explainer.explain(output)] if explainer else []

    def run_shell(self, line: str, timeout: float, **env: str) -> ShellFailure | None:
        """Run a shell line in the workspace, and return its failure, or None if it succeeds."""
        # Most hook calls run nothing, and the agent waits for each call's imports.
        import signal
        import subprocess
        import tempfile

        with tempfile.TemporaryFile() as output:
            process = subprocess.Popen(
                ["/bin/sh", "-c", line],
                cwd=self.config.workspace,
                env=os.environ | env,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
            try:
                if process.wait(timeout) == 0:
                    return None
                failure = f"failed (exit {process.returncode})"
            except subprocess.TimeoutExpired:
                os.killpg(process.pid, signal.SIGKILL)
                process.wait()
                failure = f"timed out after {timeout:g}s"
            output.seek(max(0, output.seek(0, os.SEEK_END) - MAX_OUTPUT_BYTES))
            text = output.read().decode("utf-8", "replace").strip()
            return ShellFailure(f"`{line}` {failure}", "\n".join([text, *self.explain_denials(text)]))
