"""Opens the screen, on the operator's repositories or on the demo."""

import os
import re
import shlex
import sys
from argparse import Namespace
from contextlib import suppress
from typing import TYPE_CHECKING

from lanes.repo.paths import Repo
from lanes.settings.values import suggestion
from lanes.util.errors import UsageError
from lanes.util.text import format_count, format_names
from lanes.util.times import format_duration
from lanes.views.wording import ACTIVE_STATES
from lanes.views.workers import group_by_lane
from runners.api.base import Control
from runners.api.control import LocalControl
from runners.client.multi_repo import MultiRepo
from runners.ssh.address import SshAddress
from runners.ssh.control import SshControl, connected
from tui.cli.commands import COMMANDS
from tui.cli.common import print_text

if TYPE_CHECKING:
    from tui.preferences import Preferences


def open_screen(args: Namespace) -> int:
    """Show the screen for the given paths. When it closes, print which lanes are still running."""
    controls = list(
        {each.identity: each for each in (_open_control(args, path) for path in args.paths or [""])}.values()
    )
    if not _has_terminal():
        raise UsageError("the screen needs a terminal; over SSH add -t, and in a script use `loop-tui status`")
    repos = MultiRepo(controls)
    with connected(repos.ssh_controls):  # while Textual loads
        from tui.run_app import run_app

        code = run_app(*controls, preferences=_load_preferences(args))
    _print_running_lanes(repos)
    return code


def _open_control(args: Namespace, path: str) -> Control:
    """Return the control for a local folder or a HOST:PATH address. Raise UsageError if `path` is neither."""
    if os.path.isdir(args.folder / path):  # noqa: PTH112, as Path's raises for a name that is too long
        return LocalControl(Repo.find(args.folder / path), read_only=args.read_only)
    pairs = (re.fullmatch(r"(?:([^=/]+)=)?(.*)", each, re.DOTALL) for each in args.far_program)
    if address := SshAddress.parse(path, {pair[1] or "": pair[2] for pair in pairs if pair}):
        return SshControl(address, read_only=args.read_only)
    if path in COMMANDS:
        ways = f"`loop-tui -C PATH {path}`, or for another machine `ssh HOST loop-tui -C PATH {path}`"
        raise UsageError(f"only the screen takes paths; use {ways}")
    raise UsageError(f"`{path}` is neither a folder nor a command; {suggestion(path, COMMANDS)}")


def _print_running_lanes(repos: MultiRepo) -> None:
    """Print which lanes keep running after the screen closes, and how to stop them."""
    for repository in repos.snapshot(commits=False).repositories:
        running = [lane for lane in group_by_lane(repository.workers) if lane.supervisor_pid]
        names = format_names([lane.name for lane in running], 8)
        if repository.outage:
            print_text(repository.outage)
        running_elsewhere = (
            lane
            for lane in group_by_lane(repository.workers)
            if lane.host != repository.host and lane.state in ACTIVE_STATES
        )
        if others := [f"{lane.name} on {lane.host}" for lane in running_elsewhere]:
            print_text(f"Last seen running on other machines: {format_names(others, 8)}.")
        if not running:
            continue
        if repository.outage:
            age = format_duration(repos.now() - (running[0].known_at or repos.now()))
            print_text(f"{age} ago, {format_count(len(running), 'lane was', 'lanes were')} running there: {names}.")
        else:
            where = f", on {repository.host}" if repository.host else ""
            print_text(f"{format_count(len(running), 'lane goes', 'lanes go')} on without this screen{where}: {names}.")
        folder = f" -C {shlex.quote(repository.path)}" if repository.host or repository.prefix else ""
        how = f"with `loop-tui{folder} signal drain --all`{' there' if repository.host else ''}"
        print_text(f"Stop after the present run {how}, or at once with `cancel`.")


def open_demo(args: Namespace) -> int:
    """Play the demo's night, then open the screen on it or, without a terminal, print its brief."""
    from runners.demo import DEMO_LABEL, demo_repository

    preferences = _load_preferences(args) if _has_terminal() else None  # a bad config is refused before any work
    with demo_repository(live=_has_terminal(), progress=_show_progress) as repo:
        if preferences:
            from tui.run_app import run_app

            return run_app(LocalControl(repo), preferences=preferences, label=DEMO_LABEL)
        from tui.cli.report.brief import brief

        print_text(DEMO_LABEL)
        return brief(Namespace(folder=repo.root, since="8h", json=False, markdown=False))


def _show_progress(finished: int, runs: int) -> None:
    if sys.stderr.isatty():
        line = f"Simulating last night: {finished} of {runs} runs" if finished < runs else ""
        with suppress(OSError):  # the terminal has hung up, which ends the demo in a moment
            print(f"\r{line}\x1b[K", end="", file=sys.stderr, flush=True)


def _load_preferences(args: Namespace) -> "Preferences":
    from tui.preferences import load_preferences

    return load_preferences(theme=args.theme, mouse=args.mouse, ascii_only=args.ascii)


def _has_terminal() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()
