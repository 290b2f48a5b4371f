"""The control room, and the demo of it."""

import sys
from argparse import Namespace
from contextlib import suppress
from typing import TYPE_CHECKING

from lanes.crew_views import whole_lanes
from lanes.errors import UsageError
from lanes.record import Record
from lanes.repo import Repo
from lanes.setting_values import suggestion
from lanes.survey import Survey
from lanes.text import counted, listed
from runners.control import Control
from runners.fleet import Fleet
from tui.cli.common import say
from tui.cli.parser import COMMANDS

if TYPE_CHECKING:
    from tui.preferences import Preferences


def open_room(args: Namespace) -> int:
    for path in args.paths:
        if not (args.folder / path).is_dir():
            raise UsageError(f"`{path}` is neither a folder nor a command; {suggestion(path, COMMANDS)}")
    repos = {repo.root: repo for repo in (Repo.find(args.folder / path) for path in args.paths or [""])}
    controls = [Control(repo, read_only=args.read_only) for repo in repos.values()]
    if not _on_terminal():
        raise UsageError("the screen needs a terminal; over SSH add -t, and in a script use `loop-tui status`")
    from tui.terminal import show

    code = show(*controls, preferences=_preferences(args))
    lanes = whole_lanes(Fleet(controls).snapshot(commits=False).lanes)
    if running := [lane.name for lane in lanes if lane.supervisor_pid]:
        say(f"{counted(len(running), 'lane goes', 'lanes go')} on without this screen: {listed(running, 8)}.")
        say("Stop after the present run with `loop-tui signal drain --all`, or at once with `cancel`.")
    return code


def open_demo(args: Namespace) -> int:
    from runners.demo import LABEL, demo_repository

    preferences = _preferences(args) if _on_terminal() else None  # a bad config is refused before any work
    # Without a screen, nothing would show the night.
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
