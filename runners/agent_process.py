"""Runs an agent under its deadlines, and reports what it did and what it cost."""

import os
import shlex
import shutil
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

from lanes.agent_settings import PROGRAMS, AgentSettings
from lanes.budget import USD
from lanes.errors import UsageError
from lanes.files import write_bytes
from lanes.git import git_dir_of
from lanes.repo import Repo
from lanes.run import IMPLEMENT
from runners.activity import STDERR, STDOUT
from runners.agents import AGENTS
from runners.agents.base import Access, Report
from runners.agents.placeholders import fill
from runners.briefing import HOOKS, write_hook_settings
from runners.detach import own_command
from runners.duty import Duty
from runners.gauge import Gauge
from runners.hooks.brief import Brief
from runners.hooks.own_files import install_writer
from runners.hooks.wiring import IN_A_RUN, SETTINGS
from runners.job import Command
from runners.metering import Metering, remember_sessions
from runners.shell import environment
from runners.trespass import marks_for
from runners.watch import ANSWER, Watch
from runners.worktree import Folder

PROMPT = "prompt.md"
LONGEST_ARGUMENT = 120_000  # Linux allows 128 KiB


def command_line(
    settings: AgentSettings, *, skip_permissions: bool, read_only: bool = False, writable: Sequence[str] = ()
) -> list[str]:
    """Return the agent's command line, with its placeholders not yet filled in.

    `writable` lists the paths that a `read_only` run may still change.
    """
    skip, access = skip_permissions or settings.permissions == "skip", _access(read_only, writable)
    command = settings.command or AGENTS[settings.use].command(settings, skip_permissions=skip, access=access)
    return [*command, *settings.args]


def shown_command(
    agent: AgentSettings,
    repo: Repo,
    workdir: Path,
    *,
    skip_permissions: bool,
    read_only: bool,
    writable: Sequence[str] = (),
) -> str:
    """Return the shell-quoted command line of a run in `workdir`, for display.

    Values that differ for each run are shown as ID, HOOKS and PROMPT.
    """
    words = command_line(agent, skip_permissions=skip_permissions, read_only=read_only, writable=writable)
    git_dir = git_dir_of(workdir) if (workdir / ".git").exists() else repo.common_dir / "worktrees" / workdir.name
    values = _places(repo, workdir, git_dir, "ID") | {SETTINGS: "HOOKS", "{prompt}": "PROMPT"}
    try:
        return shlex.join(fill(words, values))
    except UsageError as error:
        return f"{shlex.join(words)} (it cannot be started: {error})"


def _access(read_only: bool, writable: Sequence[str] | None) -> Access:
    return "work" if not read_only else "notes" if writable else "read"


def _places(repo: Repo, workdir: Path, git_dir: Path, run: str) -> dict[str, str]:
    places = {
        "{workspace}": workdir,
        "{prompt_file}": repo.run_dir(run) / PROMPT,
        "{output_file}": repo.run_dir(run) / ANSWER,
        "{git_dir}": git_dir,
        "{git_common_dir}": repo.common_dir,
    }
    return {name: str(path) for name, path in places.items()}


def find_program(name: str, repo: Repo, workdir: Path, path: str | None = None) -> str | None:
    """Return the path of the program `name`, or None if it is not found.

    A name with a slash is looked up in the workspace first, then in the checkout, the only place where an untracked
    script exists. Any other name is looked up on `path`, then on our own PATH.
    """
    if "/" in name:
        places = (folder / os.path.expanduser(name) for folder in (workdir, repo.root))  # noqa: PTH111
        return next((str(place) for place in places if place.is_file()), None)
    return shutil.which(name, path=path) or shutil.which(name)


def run_agent(
    duty: Duty,
    worktree: Folder,
    run: str,
    agent: AgentSettings,
    brief: Brief,
    *,
    role: str = IMPLEMENT,
    variables: Mapping[str, str] = {},
) -> tuple[Report, float]:
    """Run the agent until it ends, and return its report and how many seconds it ran.

    The run must be in the record and its prompt written. `variables` are added to the agent's environment.
    """
    dialect, folder, read_only = AGENTS[agent.use], duty.repo.run_dir(run), role != IMPLEMENT
    skip = duty.orders.skip_permissions or agent.permissions == "skip"
    words = command_line(agent, skip_permissions=skip, read_only=read_only, writable=brief.writable or ())
    env = {**environment(duty, worktree, run), **variables, "LOOP_ROLE": role, "PWD": str(worktree.path)}
    access = _access(read_only, brief.writable)
    env = dialect.environment(env, skip_permissions=skip, access=access)
    env |= marks_for(duty, run)
    env["PATH"] = os.pathsep.join([env.get("PATH") or os.defpath, str(_install_command(folder / "bin"))])
    values = _places(duty.repo, worktree.path, worktree.git_dir, run)

    hooked = any(SETTINGS in word for word in words) or (dialect.hooked_by_environment and not agent.command)
    if hooked or dialect.hooked_by_environment:
        brief = brief._replace(wrap_up_at=brief.wrap_up_at or time.monotonic() + duty.lane.policy.wrap_up_after)
        settings_file = write_hook_settings(brief, folder / HOOKS)
        values[SETTINGS], env[IN_A_RUN] = dialect.hook_argument(settings_file), str(settings_file)
        if brief.own and access != "read" and any(word.endswith("dontAsk") for word in words):
            install_writer(folder / HOOKS)
    stdin = folder / PROMPT
    if any("{prompt}" in word for word in words):
        values["{prompt}"], stdin = _as_argument(folder / PROMPT), Path(os.devnull)
    try:
        name, *arguments = fill(words, values)
    except UsageError as error:
        return Report("launch_error", f"`{words[0]}` cannot be started: {error}"), 0
    program = find_program(name, duty.repo, worktree.path, env.get("PATH"))
    if program is None:
        return Report("launch_error", f"`{name}` was not found"), 0

    lease = duty.history().open_runs[run].lease
    leased = lease.amounts if lease else {}
    capped = dialect.with_cap([program, *arguments], leased[USD]) if USD in leased else None
    remember_sessions(folder, agent.use, env, worktree.path)
    metering = Metering(duty.repo, run, agent.use)
    gauge = Gauge(duty.record, duty.name, run, run, metering, leased, capped=bool(capped), workspace=worktree.path)
    watch = Watch(duty, gauge, agent, words, hooked=hooked)
    if skip and (agent.command or "permissions" not in PROGRAMS[agent.use]):
        watch.warn("skip", "--skip-permissions does nothing for this agent; give it its own option in `args`")
    command = Command(capped or [program, *arguments], worktree.path, env, folder / STDOUT, folder / STDERR, stdin)
    ending = duty.run(command, watch.overdue, agent_of=run)
    if ending.launch_error:
        return Report("launch_error", f"`{name}` cannot be started: {ending.launch_error}"), 0
    return watch.close(ending.status, ending.stopped_for), ending.seconds


def _install_command(folder: Path) -> Path:
    """Write a `loop-tui` wrapper script into `folder`, and return the folder.

    With the folder on its PATH, the agent finds `loop-tui` and no other program of our installation.
    """
    write_bytes(folder / "loop-tui", os.fsencode(f'#!/bin/sh\nexec {shlex.join(own_command())} "$@"\n'))
    (folder / "loop-tui").chmod(0o755)
    return folder


def _as_argument(prompt_file: Path) -> str:
    """Return the prompt as a command-line argument, or a pointer to its file if it is too long for one."""
    text = prompt_file.read_text(errors="replace").replace("\0", "")
    # Quoting it for a shell makes it longer.
    if len(shlex.quote(text).encode()) > LONGEST_ARGUMENT:
        return f"Your instructions are in the file {prompt_file}. Read all of it, then follow it."
    return f"\n{text}" if text.startswith("-") else text
