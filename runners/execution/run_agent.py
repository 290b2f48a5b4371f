"""Runs an agent under its deadlines, and reports what it did and what it cost."""

import math
import os
import shlex
import shutil
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from lanes.model.spending.budget import USD
from lanes.record.run import IMPLEMENT
from lanes.repo.git import git_dir_of
from lanes.repo.paths import Repo
from lanes.settings.agent import AgentSettings
from lanes.settings.agent_programs import AGENT_PROGRAMS
from lanes.util.errors import LoopError, UsageError
from lanes.util.files import make_folder, write_bytes
from runners.agents import AGENTS, agent_needs, payers, refuses_protected_writes
from runners.agents.base import AccessLevel, AgentReport
from runners.agents.placeholders import fill_placeholders
from runners.agents.prices import PriceList
from runners.budget.lease_monitor import LeaseMonitor
from runners.budget.usage import Billing, UsageReader, save_sessions_path
from runners.context.process_runner import EarlyStop, ProcessRunner
from runners.context.shell import command_environment
from runners.context.worker_context import WorkerContext
from runners.execution.agent_monitor import AgentMonitor
from runners.execution.agent_requests import AgentRequests
from runners.execution.hook_config import write_hook_settings
from runners.execution.settings_watch import SettingsWatch
from runners.hooks.config import HookConfig
from runners.hooks.own_files import install_writer
from runners.hooks.registration import HOOK_SETTINGS_PLACEHOLDER, HOOK_SETTINGS_VARIABLE
from runners.process.detach import loop_tui_command
from runners.process.kept_process import Command, KeeperError
from runners.process.run_files import ANSWER_FILE, HOOKS_DIR, PROMPT, STDERR, STDOUT
from runners.process.wakeup import wakeup_path
from runners.sandbox.denials import DenialExplainer
from runners.sandbox.policy import Sandbox, SandboxError
from runners.workspace.directory import WorkingDirectory
from runners.workspace.factory import workspace_class

MAX_ARGUMENT_BYTES = 120_000  # Linux allows 128 KiB
ATTACH = "attach"  # the LOOP_ROLE of a conversation with the operator


def agent_command_line(
    settings: AgentSettings,
    *,
    skip_permissions: bool,
    read_only: bool = False,
    writable: Sequence[str] = (),
    is_confined: bool = False,
    workspace: Path | None = None,
) -> list[str]:
    """Return the agent's command line, with its placeholders not yet filled in.

    `writable` lists the paths that a `read_only` run may still change. `is_confined` says that it runs in our sandbox.
    """
    skips_permissions, access = skip_permissions or settings.permissions == "skip", _access_level(read_only, writable)
    if settings.command:
        return [*settings.command, *settings.args]
    adapter = AGENTS[settings.use]
    command = adapter.command(settings, skip_permissions=skips_permissions, access=access)
    return [*(adapter.inside_sandbox(command, settings, access, workspace) if is_confined else command), *settings.args]


def display_command(
    agent: AgentSettings,
    repo: Repo,
    workdir: Path,
    *,
    skip_permissions: bool,
    read_only: bool,
    writable: Sequence[str] = (),
    is_confined: bool = False,
) -> str:
    """Return the shell-quoted command line of a run in `workdir`, for display.

    Values that differ for each run are shown as ID, HOOKS and PROMPT.
    """
    words = agent_command_line(
        agent,
        skip_permissions=skip_permissions,
        read_only=read_only,
        writable=writable,
        is_confined=is_confined,
        workspace=workdir if workdir.is_dir() else repo.root,
    )
    git_dir = git_dir_of(workdir)
    values = _path_placeholders(repo, workdir, git_dir, "ID") | {
        HOOK_SETTINGS_PLACEHOLDER: "HOOKS",
        "{prompt}": "PROMPT",
    }
    try:
        return shlex.join(fill_placeholders(words, values))
    except UsageError as error:
        return f"{shlex.join(words)} (it cannot be started: {error})"


def _access_level(read_only: bool, writable: Sequence[str] | None) -> AccessLevel:
    return "work" if not read_only else "notes" if writable else "read"


def _path_placeholders(repo: Repo, workdir: Path, git_dir: Path, run: str) -> dict[str, str]:
    paths = {
        "{workspace}": workdir,
        "{prompt_file}": repo.run_dir(run) / PROMPT,
        "{output_file}": repo.run_dir(run) / ANSWER_FILE,
        "{git_dir}": git_dir,
        "{git_common_dir}": repo.common_dir,
    }
    return {name: str(path) for name, path in paths.items()}


def find_program(name: str, repo: Repo, workdir: Path, search_path: str | None = None) -> str | None:
    """Return the path of the program `name`, or None if it is not found.

    A name with a slash is looked up in the workspace first, then in the checkout, the only place where an untracked
    script exists. Any other name is looked up on `path`, then on our own PATH.
    """
    if "/" in name:
        candidates = (folder / os.path.expanduser(name) for folder in (workdir, repo.root))  # noqa: PTH111
        return next((str(candidate) for candidate in candidates if candidate.is_file()), None)
    return shutil.which(name, path=search_path) or shutil.which(name)


class LaunchError(LoopError):
    """The agent's command cannot be started."""


class Launch(NamedTuple):
    """All that it takes to start a run's agent."""

    name: str  # of its program, as the settings give it
    words: list[str]  # its command line, with the placeholders
    argv: list[str]
    env: dict[str, str]
    sandbox: Sandbox
    stdin: Path
    has_hooks: bool


def prepare_launch(
    context: WorkerContext,
    workspace: WorkingDirectory,
    run: str,
    agent: AgentSettings,
    hook_config: HookConfig,
    role: str,
    variables: Mapping[str, str],
    skips_permissions: bool,
    rewrite: Callable[[list[str]], list[str]] = list,
) -> Launch:
    """Write the run's hook settings, and return how to start its agent. Raises LaunchError.

    `rewrite` may change the command line before its placeholders are filled in.
    """
    adapter, folder, read_only = AGENTS[agent.use], context.repo.run_dir(run), role not in (IMPLEMENT, ATTACH)
    env = {**command_environment(context, workspace, run), **variables, "LOOP_ROLE": role, "PWD": str(workspace.path)}
    sandbox = agent_sandbox(context, workspace, run, agent, env)
    env |= {"TMPDIR": str(sandbox.temp)} if sandbox.temp else {}
    words = agent_command_line(
        agent,
        skip_permissions=skips_permissions,
        read_only=read_only,
        writable=hook_config.writable or (),
        is_confined=sandbox.is_enabled,
        workspace=workspace.path,
    )
    words = rewrite(words)
    access = _access_level(read_only, hook_config.writable)
    env = adapter.environment(env, skip_permissions=skips_permissions, access=access)
    env = adapter.shell_timeout_variables(context.worker.settings.check_timeout) | env
    env |= workspace_class(context.worker.settings).commit_marker_variables(run)
    env["PATH"] = os.pathsep.join([env.get("PATH") or os.defpath, str(_install_wrapper_script(folder / "bin"))])
    values = _path_placeholders(context.repo, workspace.path, workspace.git_dir, run)

    has_hooks = any(HOOK_SETTINGS_PLACEHOLDER in word for word in words) or (
        adapter.hooks_via_environment and not agent.command
    )
    if has_hooks or adapter.hooks_via_environment:
        hook_config = hook_config._replace(
            wrap_up_at=hook_config.wrap_up_at or time.monotonic() + context.worker.settings.wrap_up_after,
            is_confined=sandbox.is_enabled,
        )
        settings_file = write_hook_settings(hook_config, folder / HOOKS_DIR)
        values[HOOK_SETTINGS_PLACEHOLDER] = adapter.hook_settings_argument(settings_file)
        env[HOOK_SETTINGS_VARIABLE] = str(settings_file)
        if hook_config.own_files and access != "read" and refuses_protected_writes(words):
            install_writer(folder / HOOKS_DIR)
    stdin = folder / PROMPT
    if any("{prompt}" in word for word in words):
        values["{prompt}"], stdin = _prompt_argument(folder / PROMPT), Path(os.devnull)
    try:
        name, *arguments = fill_placeholders(words, values)
    except UsageError as error:
        raise LaunchError(f"`{words[0]}` cannot be started: {error}") from None
    program = find_program(name, context.repo, workspace.path, env.get("PATH"))
    if program is None:
        raise LaunchError(f"`{name}` was not found")
    return Launch(name, words, [program, *arguments], env, sandbox, stdin, has_hooks)


def run_agent(
    processes: ProcessRunner,
    workspace: WorkingDirectory,
    run: str,
    agent: AgentSettings,
    hook_config: HookConfig,
    *,
    role: str = IMPLEMENT,
    variables: Mapping[str, str] = {},
    on_poll: Callable[[], float] = lambda: math.inf,
    answer_schema: Mapping[str, Any] | None = None,
) -> tuple[AgentReport, float]:
    """Run the agent until it ends, and return its report and how many seconds it ran.

    The run must be in the record and its prompt written. `variables` are added to the agent's environment.
    `on_poll` is called while it runs, and returns after how many seconds it must be called again at the latest.
    `answer_schema` is the JSON schema of its last message, for the CLIs that can enforce one.
    """
    context = processes.context
    adapter, folder = AGENTS[agent.use], context.repo.run_dir(run)
    skips_permissions = context.options.skip_permissions or agent.permissions == "skip"
    try:
        launch = prepare_launch(context, workspace, run, agent, hook_config, role, variables, skips_permissions)
    except LaunchError as error:
        return AgentReport("launch_error", str(error)), 0
    (program, *arguments), env, sandbox = launch.argv, launch.env, launch.sandbox
    if answer_schema and not agent.command:
        arguments += adapter.answer_schema_options(answer_schema, folder)

    lease = context.history().open_runs[run].lease
    leased = lease.amounts if lease else {}
    prices = PriceList(context.worker.settings.prices, agent.model or "")
    # Where the operator had to give the model's price, or the CLI has none, the CLI's own cap would go by its guess.
    guesses_price = prices.own_price(prices.default_model) or adapter.guesses_price(arguments, env, workspace.path)
    uses_own_cap = USD in leased and not guesses_price
    capped_argv = adapter.with_cost_cap([program, *arguments], leased[USD]) if uses_own_cap else None
    payer = payers(agent, env, workspace.path).get(agent.use)
    Billing(prices, is_billed=payer is not None and payer.is_billed).save(folder)
    save_sessions_path(folder, agent.use, env, workspace.path)
    usage = UsageReader(context.repo, run, agent.use)
    lease_monitor = LeaseMonitor(
        context.record, context.name, run, run, usage, leased, capped=bool(capped_argv), workspace=workspace.path
    )
    explainer = DenialExplainer.of(sandbox, env)
    explainer.save(folder / HOOKS_DIR)
    monitor = AgentMonitor(
        processes.recorder, lease_monitor, agent, launch.words, explainer, has_hooks=launch.has_hooks
    )
    if skips_permissions and (agent.command or "permissions" not in AGENT_PROGRAMS[agent.use].keys):
        monitor.warn("skip", "--skip-permissions does nothing for this agent; give it its own option in `args`")
    command = Command(
        capped_argv or [program, *arguments], workspace.path, env, folder / STDOUT, folder / STDERR, launch.stdin
    )
    requests, agent_settings = AgentRequests(context, run), SettingsWatch(agent, env)

    def poll(seconds: float) -> EarlyStop | float:
        requests.answer()
        deadline = on_poll()
        return monitor.poll(seconds) or min(deadline, monitor.next_deadline(seconds))

    try:
        with requests:
            result = processes.run(command, poll, sandbox, agent_of=run)
    except (KeeperError, SandboxError) as error:
        return AgentReport("launch_error", str(error)), 0
    monitor.warn("settings", agent_settings.describe_change())
    if result.launch_error:
        return AgentReport("launch_error", f"`{launch.name}` cannot be started: {result.launch_error}"), 0
    return monitor.final_report(result.status, result.early_stop), result.seconds


def agent_sandbox(
    context: WorkerContext, workspace: WorkingDirectory, run: str, agent: AgentSettings, env: Mapping[str, str]
) -> Sandbox:
    """Return the sandbox of a run's agent, and make the run's folders that it may write. Our hooks run in it too."""
    repo = context.repo
    folders = [repo.run_dir(run) / HOOKS_DIR, (repo.run_dir(run) / ANSWER_FILE).parent]
    for folder in folders:
        make_folder(folder)
    if workspace.path == repo.root:
        folders.append(repo.common_dir)  # a checkout that is a linked worktree has it elsewhere
    sandbox = context.sandbox.for_agent(agent_needs(agent, env, workspace.path), env)
    return sandbox.allowing(workspace.path, workspace.git_dir, *folders, wakeup_path(repo, context.name))


def _install_wrapper_script(folder: Path) -> Path:
    """Write a `loop-tui` wrapper script into `folder`, and return the folder.

    With the folder on its PATH, the agent finds `loop-tui` and no other program of our installation.
    """
    write_bytes(folder / "loop-tui", os.fsencode(f'#!/bin/sh\nexec {shlex.join(loop_tui_command())} "$@"\n'))
    (folder / "loop-tui").chmod(0o755)
    return folder


def _prompt_argument(prompt_file: Path) -> str:
    """Return the prompt as a command-line argument, or a pointer to its file if it is too long for one."""
    text = prompt_file.read_text(errors="replace").replace("\0", "")
    # Quoting it for a shell makes it longer.
    if len(shlex.quote(text).encode()) > MAX_ARGUMENT_BYTES:
        return f"Your instructions are in the file {prompt_file}. Read all of it, then follow it."
    return f"\n{text}" if text.startswith("-") else text
