"""Lets Claude Code write the lane's own files under `.claude/`, and no others there.

In `dontAsk` mode, Claude Code denies file tools and shell redirects in that folder, whatever a rule or a hook allows.
It does run programs that write there, so each run gets a script that writes only the lane's files.
"""

import shlex
import sys
from pathlib import Path

from lanes.util.files import make_folder
from lanes.util.globs import matches
from runners.hooks.call import HookCall
from runners.hooks.config import HookConfig

WRITER_SCRIPT = "write-own-file"


def is_writable_own_file(config: HookConfig, absolute: str) -> bool:
    """Return whether the path is one of the lane's own files in a protected folder, and this run may write it."""
    path = config.relative_path(absolute)
    allowed = config.own_files if config.writable is None else config.writable
    if (
        path is None
        or not path.startswith(tuple(config.protected_folders))
        or config.path_rules.denial_if_forbidden(path)
    ):
        return False
    return matches(path, config.own_files) and matches(path, allowed)


def writer_instructions(call: HookCall) -> str | None:
    """Return instructions for using the writer script, or None if this run does not have the script."""
    writer = call.log.folder / WRITER_SCRIPT
    if not writer.exists():
        return None
    run, files = f"sh {shlex.quote(str(writer))}", ", ".join(call.config.writable or call.config.own_files)
    return (
        f"Claude Code does not let Edit, Write or a shell redirect change {files}. "
        f"They are the loop's own files, and loop-tui writes them for you. With Bash, pipe the whole new text into "
        f"`{run} PATH`, from a heredoc or as in `cat PATH | sed 's/old/new/' | {run} PATH`, "
        f"or pipe lines to add into `{run} PATH --append`."
    )


def install_writer(folder: Path) -> None:
    """Create the writer script in a run's hooks folder."""
    # `-I` keeps the workspace's own modules off the import path, so our packages' folder is passed in.
    code = f"import sys; sys.path.append(sys.argv[1]); from {__name__} import {write_own_file.__name__} as main"
    packages = Path(__file__).parents[__name__.count(".")]
    command = shlex.join([sys.executable, "-I", "-c", f"{code}; main(*sys.argv[2:])", str(packages), str(folder)])
    (folder / WRITER_SCRIPT).write_text(f'exec {command} "$@"\n', errors="surrogateescape")


def write_own_file(folder: str, *words: str) -> None:
    """Write or append stdin to one of the lane's own files. This is the writer script's entry point."""
    config, names = HookConfig.load(Path(folder)), [word for word in words if word != "--append"]
    if len(names) != 1:
        sys.exit(f"usage: {WRITER_SCRIPT} PATH [--append] < TEXT")
    path = Path(names[0]).resolve()
    if not is_writable_own_file(config, str(path)):
        sys.exit(f"{names[0]} is not one of the loop's files that this run may write")
    if not (text := sys.stdin.buffer.read()):  # as when the command before the pipe has failed
        sys.exit(f"no text was given, so {names[0]} is left as it is")
    make_folder(path.parent)
    with path.open("ab" if "--append" in words else "wb") as file:
        file.write(text)
