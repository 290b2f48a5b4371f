"""Lets Claude Code write the lane's own files under `.claude/`, and no others there.

In `dontAsk` mode, Claude Code denies file tools and shell redirects in that folder, whatever a rule or a hook allows.
It does run programs that write there, so each run gets a script that writes only the lane's files.
"""

import shlex
import sys
from pathlib import Path

from lanes.globs import matches
from runners.hooks.brief import Brief
from runners.hooks.call import Call

WRITER = "write-own-file"


def is_own(brief: Brief, absolute: str) -> bool:
    """Return whether the path is one of the lane's own files under `.claude/`, and this run may write it."""
    path = brief.inside(absolute)
    allowed = brief.own if brief.writable is None else brief.writable
    if path is None or not path.startswith(".claude/") or brief.territory.off_limits(path):
        return False
    return matches(path, brief.own) and matches(path, allowed)


def advice(call: Call) -> str:
    """Return instructions for using the writer script, or "" if this run does not have the script."""
    writer = call.ledger.folder / WRITER
    if not writer.exists():
        return ""
    run, files = f"sh {shlex.quote(str(writer))}", ", ".join(call.brief.writable or call.brief.own)
    return (
        f"Claude Code does not let Edit, Write or a shell redirect change {files}. "
        f"They are the loop's own files, and loop-tui writes them for you. With Bash, pipe the whole new text into "
        f"`{run} PATH`, from a heredoc or as in `cat PATH | sed 's/old/new/' | {run} PATH`, "
        f"or pipe lines to add into `{run} PATH --append`."
    )


def install_writer(folder: Path) -> None:
    """Create the writer script in a run's hooks folder."""
    code = "import sys; sys.path.append(sys.argv[1]); from runners.hooks.own_files import write; write(*sys.argv[2:])"
    command = shlex.join([sys.executable, "-I", "-c", code, str(Path(__file__).parents[2]), str(folder)])
    (folder / WRITER).write_text(f'exec {command} "$@"\n', errors="surrogateescape")


def write(folder: str, *words: str) -> None:
    """Write or append stdin to one of the lane's own files. This is the writer script's entry point."""
    brief, names = Brief.load(Path(folder)), [word for word in words if word != "--append"]
    if len(names) != 1:
        sys.exit(f"usage: {WRITER} PATH [--append] < TEXT")
    path = Path(names[0]).resolve()
    if not is_own(brief, str(path)):
        sys.exit(f"{names[0]} is not one of the loop's files that this run may write")
    if not (text := sys.stdin.buffer.read()):  # as when the command before the pipe has failed
        sys.exit(f"no text was given, so {names[0]} is left as it is")
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("ab" if "--append" in words else "wb") as file:
        file.write(text)
