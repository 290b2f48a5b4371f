"""Runs one command, and turns any error into one message and an exit code."""

import codecs
import io
import os
import sys
from importlib import import_module

from lanes.repo.git import REDIRECTING_VARIABLES
from lanes.util.errors import LoopError, UsageError
from lanes.util.text import to_printable
from tui.cli.parser import parse
from tui.terminal.glyphs import locale_lacks_unicode, to_ascii

# Programs read the output of these, so --ascii skips them.
_MACHINE_READ_COMMANDS = ("hook", "nested", "completion", "schedule")


def main(argv: list[str]) -> int:
    """Run the command line and return its exit code."""
    for name in REDIRECTING_VARIABLES:
        os.environ.pop(name, None)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    try:
        return _dispatch(argv)
    except LoopError as error:
        _print_error(error)
        return error.exit_code
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # otherwise Python's flush at exit fails too
        return 0
    except OSError as error:
        _print_error(error)
        return 1
    except KeyboardInterrupt:
        return 130


def _print_error(error: Exception) -> None:
    from lanes.util.masking import mask  # a hook starts sooner without it

    print(f"loop-tui: {mask(to_printable(str(error)))}", file=sys.stderr)


def _dispatch(argv: list[str]) -> int:
    """Run an internal command such as `_supervise`, or else import and call the parsed command's handler."""
    if argv[:1] == ["_supervise"]:
        from runners.supervisor.main import supervise

        return supervise(*argv[1:])
    if argv[:1] == ["_notify"]:
        from runners.notify.notifier import serve

        return serve(*argv[1:])
    if argv[:1] == ["_complete"]:
        from tui.cli.setup.completion import print_completions

        return print_completions(*argv[1:])
    if argv[:1] == ["_attach"]:
        from tui.cli.operate.attach import attach_for_screen

        return attach_for_screen(*argv[1:])
    if argv[:1] in (["_serve"], ["_shell"]):
        from runners.ssh import server

        return server.serve() if argv[0] == "_serve" else server.open_shell(*argv[1:])
    args = parse(argv)
    args.ascii = getattr(args, "ascii", False) or locale_lacks_unicode()
    if args.ascii and getattr(args, "command", None) not in _MACHINE_READ_COMMANDS:
        _print_only_ascii()
    if args.version:
        from importlib.metadata import version

        print(f"loop-tui {version('loop-tui')}")
        return 0
    if args.read_only and getattr(args, "command", None):
        raise UsageError("--read-only is for the screen, and takes no command")
    module, function = args.handler.split(":")
    handler = getattr(import_module(f"tui.cli.{module}"), function)
    code: int = handler(args)
    sys.stdout.flush()
    return code


def _print_only_ascii() -> None:
    """Make stdout and stderr replace each non-ASCII character with an ASCII substitute."""

    def substitute(error: UnicodeError) -> tuple[str, int]:
        assert isinstance(error, UnicodeEncodeError)
        return to_ascii(error.object[error.start : error.end]), error.end

    codecs.register_error("ascii-substitute", substitute)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="ascii", errors="ascii-substitute")
