"""One call of a hook: what it was told, and how it answers."""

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
        return "" if self.tool == "apply_patch" else str(self._input.get("command") or "")

    @property
    def paths(self) -> list[str]:
        """The absolute paths that the tool reads or writes, where it names them."""
        path = self._input.get("file_path") or self._input.get("notebook_path")
        names = [path] if path else [name.strip() for name in _PATCHED.findall(self._patch)]
        return [os.path.join(self.cwd, os.path.expanduser(name)) for name in names]  # noqa: PTH111, PTH118

    @property
    def edited(self) -> list[str]:
        return self.paths if self.tool in EDITING_TOOLS or self._patch else []

    @property
    def _patch(self) -> str:
        """Codex also takes one as a shell line."""
        text = str(self._input.get("command") or "")
        is_patch = self.tool == "apply_patch" or re.search(r"(?:^|[;&|])[^\S\n]*apply_?patch\s", text, re.MULTILINE)
        return text if is_patch else ""

    @property
    def _input(self) -> dict[str, Any]:
        return self.fields.get("tool_input") or {}

    def context(self, texts: Sequence[str]) -> Reply:
        """Words for the model."""
        output = {"hookEventName": self.fields["hook_event_name"], "additionalContext": "\n\n".join(texts)}
        return {"hookSpecificOutput": output} if texts else None

    def tell_operator(self, text: str) -> None:
        """Claude Code passes stderr on; for other agents the ledger is read."""
        line = " ".join(text.split())
        print(NOTE + line, file=sys.stderr)
        self.ledger.add("note", text=line)

    def run(self, line: str, timeout: float, **env: str) -> str | None:
        """Run a shell line in the workspace. Returns how it failed, if it did."""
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
