"""One hook call: its input, and helpers for replying to it."""

import os
import re
import sys
from collections.abc import Sequence
from typing import Any, NamedTuple

from lanes.pattern import Pattern
from runners.hooks.brief import Brief, Ledger
from runners.hooks.wiring import NOTE

EDITING_TOOLS = ("Edit", "Write", "MultiEdit", "NotebookEdit", "apply_patch")
OUTPUT_KEPT = 3000

_PATCHED = Pattern(r"^[ \t]*\*\*\* (?:(?:Add|Update|Delete) File|Move to):(.+)", re.MULTILINE)

Reply = dict[str, Any] | None


class Call(NamedTuple):
    """The JSON input of one hook call, with the run's hook config and hook log."""

    fields: dict[str, Any]
    brief: Brief
    ledger: Ledger

    @property
    def tool(self) -> str:
        return str(self.fields.get("tool_name", ""))

    @property
    def cwd(self) -> str:
        return str(self.fields.get("cwd") or self.brief.workspace)

    @property
    def command(self) -> str:
        """Return the shell line that the tool runs, or "" if it runs none."""
        return "" if self.tool == "apply_patch" else str(self._input.get("command") or "")

    @property
    def paths(self) -> list[str]:
        """Return the absolute paths that the tool reads or writes, if its input names them."""
        path = self._input.get("file_path") or self._input.get("notebook_path")
        names = [path] if path else [name.strip() for name in _PATCHED.findall(self._patch)]
        return [os.path.join(self.cwd, os.path.expanduser(name)) for name in names]  # noqa: PTH111, PTH118

    @property
    def edited(self) -> list[str]:
        """Return the absolute paths that an editing tool or a patch changes."""
        return self.paths if self.tool in EDITING_TOOLS or self._patch else []

    @property
    def _patch(self) -> str:
        """Return the text of an `apply_patch` call, or "". Codex also accepts a patch as a shell line."""
        text = str(self._input.get("command") or "")
        is_patch = self.tool == "apply_patch" or re.search(r"(?:^|[;&|])[^\S\n]*apply_?patch\s", text, re.MULTILINE)
        return text if is_patch else ""

    @property
    def _input(self) -> dict[str, Any]:
        return self.fields.get("tool_input") or {}

    def context(self, texts: Sequence[str]) -> Reply:
        """Return a reply that adds the texts to the model's context, or None if there are no texts."""
        output = {"hookEventName": self.fields["hook_event_name"], "additionalContext": "\n\n".join(texts)}
        return {"hookSpecificOutput": output} if texts else None

    def tell_operator(self, text: str) -> None:
        """Send a note to the operator's screen.

        It goes both to stderr, which Claude Code passes on, and to the hook log, which is read for other agents.
        """
        line = " ".join(text.split())
        print(NOTE + line, file=sys.stderr)
        self.ledger.add("note", text=line)

    def run(self, line: str, timeout: float, **env: str) -> str | None:
        """Run a shell line in the workspace. Return None on success, or else the failure and the end of its output."""
        import signal
        import subprocess
        import tempfile

        with tempfile.TemporaryFile() as output:
            process = subprocess.Popen(
                ["/bin/sh", "-c", line],
                cwd=self.brief.workspace,
                env=os.environ | env,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
            try:
                if process.wait(timeout) == 0:
                    return None
                how = f"failed (exit {process.returncode})"
            except subprocess.TimeoutExpired:
                os.killpg(process.pid, signal.SIGKILL)
                process.wait()
                how = f"timed out after {timeout:g}s"
            output.seek(max(0, output.seek(0, os.SEEK_END) - OUTPUT_KEPT))
            return f"`{line}` {how}:\n{output.read().decode('utf-8', 'replace').strip()}"
