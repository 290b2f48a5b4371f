"""Opens the screen, on the operator's repositories or on the demo."""

import os
import re
import shlex
import sys
from argparse import Namespace
from contextlib import suppress
from typing import TYPE_CHECKING

from lanes.crew_views import whole_lanes
from lanes.errors import UsageError
from lanes.lasting import lasting
from lanes.record import Record
from lanes.repo import Repo
from lanes.setting_values import suggestion
from lanes.survey import Survey
from lanes.text import counted, listed
from lanes.times import span
from lanes.wording import MOVING
from runners.control import Control
from runners.fleet import AnyControl, Fleet
from runners.ssh.address import Address
from runners.ssh.control import FarControl, connected
from tui.cli.common import say
from tui.cli.parser import COMMANDS

if TYPE_CHECKING:
    from tui.preferences import Preferences


def open_room(args: Namespace) -> int:
    """Show the screen for the given paths. When it closes, print which lanes are still running."""
    controls = list({each.identity: each for each in (_control(args, path) for path in args.paths or [""])}.values())
    if not _on_terminal():
        raise UsageError("the screen needs a terminal; over SSH add -t, and in a script use `loop-tui status`")
    fleet = Fleet(controls)
    with connected(fleet.far):  # while Textual loads
        with lasting():
            from tui.terminal import show

        code = show(*controls, preferences=_preferences(args))
    _say_what_goes_on(fleet)
    return code


def _control(args: Namespace, path: str) -> AnyControl:
    """Return the control for a local folder or a HOST:PATH address. Raise UsageError if `path` is neither."""
    if os.path.isdir(args.folder / path):  # noqa: PTH112, as Path's raises for a name that is too long
        return Control(Repo.find(args.folder / path), read_only=args.read_only)
    pairs = (re.fullmatch(r"(?:([^=/]+)=)?(.*)", each, re.DOTALL) for each in args.far_program)
    if address := Address.parse(path, {pair[1] or "": pair[2] for pair in pairs if pair}):
        return FarControl(address, read_only=args.read_only)
    if path in COMMANDS:
        ways = f"`loop-tui -C PATH {path}`, or for another machine `ssh HOST loop-tui -C PATH {path}`"
        raise UsageError(f"only the screen takes paths; use {ways}")
    raise UsageError(f"`{path}` is neither a folder nor a command; {suggestion(path, COMMANDS)}")


def _say_what_goes_on(fleet: Fleet) -> None:
    """Print which lanes keep running after the screen closes, and how to stop them."""
    for part in fleet.snapshot(commits=False).repositories:
        running = [lane for lane in whole_lanes(part.lanes) if lane.supervisor_pid]
        names = listed([lane.name for lane in running], 8)
        if part.outage:
            say(part.outage)
        shared = (lane for lane in whole_lanes(part.lanes) if lane.host != part.host and lane.state in MOVING)
        if others := [f"{lane.name} on {lane.host}" for lane in shared]:
            say(f"Going on other machines, when last heard of: {listed(others, 8)}.")
        if not running:
            continue
        if part.outage:
            age = span(fleet.now() - (running[0].known_at or fleet.now()))
            say(f"{age} ago, {counted(len(running), 'lane was', 'lanes were')} going there: {names}.")
        else:
            where = f", on {part.host}" if part.host else ""
            say(f"{counted(len(running), 'lane goes', 'lanes go')} on without this screen{where}: {names}.")
        folder = f" -C {shlex.quote(part.path)}" if part.host or part.prefix else ""
        how = f"with `loop-tui{folder} signal drain --all`{' there' if part.host else ''}"
        say(f"Stop after the present run {how}, or at once with `cancel`.")


def open_demo(args: Namespace) -> int:
    """Run the demo in a scratch repository, on the screen or, without a terminal, as plain text."""
    from runners.demo import LABEL, demo_repository

    preferences = _preferences(args) if _on_terminal() else None  # a bad config is refused before any work
    # Only the screen shows the previous night's runs, so skip playing them without one.
    with demo_repository(night=_on_terminal(), progress=_show_progress) as repo:
        if preferences:
            from tui.terminal import show

            return show(Control(repo), preferences=preferences, label=LABEL)
        say(LABEL)
        _print_activity(repo)
        return 0


def _show_progress(over: int, runs: int) -> None:
    if sys.stderr.isatty():
        line = f"Playing last night through the engine: {over} of {runs} runs" if over < runs else ""
        with suppress(OSError):  # the terminal has hung up, which ends the demo in a moment
            print(f"\r{line}\x1b[K", end="", file=sys.stderr, flush=True)


def _print_activity(repo: Repo) -> None:
    from tui.cli.foreground import Foreground
    from tui.cli.transcript import Transcript

    record = Record(repo)
    shifts = {lane: history.shift.id for lane, history in record.histories().items() if history.shift}
    Foreground(Survey(repo, record), shifts, [Transcript(record, lane, None) for lane in shifts], quiet=False).follow()


def _preferences(args: Namespace) -> "Preferences":
    from tui.preferences import load_preferences

    return load_preferences(theme=args.theme, mouse=args.mouse, ascii_only=args.ascii)


def _on_terminal() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()
