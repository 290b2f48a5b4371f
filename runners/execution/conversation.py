"""Runs an agent's own interface on the operator's terminal, with the hooks and the sandbox of a run."""

import math
import os

from lanes.model.conversation import IN_CONVERSATION
from lanes.record.facts import HookWarning, OperatorTerminal
from lanes.util.errors import LoopError
from runners.agents import AGENTS, payers
from runners.agents.prices import PriceList
from runners.budget.conversation_cost import TranscriptSource
from runners.budget.usage import Billing
from runners.context.process_runner import EarlyStop, ProcessRunner
from runners.context.shell import command_environment
from runners.context.worker_context import WorkerContext
from runners.execution.agent_requests import AgentRequests
from runners.execution.hook_config import build_hook_config
from runners.execution.prompts.run import conversation_briefing
from runners.execution.run_agent import ATTACH, prepare_launch
from runners.execution.settings_watch import SettingsWatch
from runners.hooks.config import HookConfig
from runners.process.kept_process import Command
from runners.process.output_watch import READ_INTERVAL
from runners.process.run_files import HOOKS_DIR, STDERR, STDOUT
from runners.sandbox.denials import DenialExplainer
from runners.workspace.base import Workspace

TERMINAL_GONE = "your terminal went away"


def conversation_hooks(context: WorkerContext, workspace: Workspace, run: str, fix_first: str) -> HookConfig:
    """Return a run's hook configuration without what only an unattended agent needs: checks and reminders."""
    path = command_environment(context, workspace, run).get("PATH")
    config = build_hook_config(
        context.reader, context.repo_state, context.worker, workspace.path, workspace.branch, path
    )
    opening = conversation_briefing(context.worker, workspace.branch, config.opening, fix_first)
    return config._replace(opening=opening, checks=(), task="", wrap_up_at=math.inf, is_attended=True)


def run_conversation(
    processes: ProcessRunner, workspace: Workspace, run: str, hook_config: HookConfig, terminal: OperatorTerminal
) -> str | None:
    """Run the agent's interface until it ends. Return what went wrong, or None if the operator closed it.

    Raises LoopError if it cannot be started.
    """
    context, recorder = processes.context, processes.recorder
    settings, folder = context.worker.settings, context.repo.run_dir(run)
    agent, last_start = settings.agent, context.worker.history_of_lane.local_options
    conversations = AGENTS[agent.use].conversations
    assert conversations
    store = conversations.store(command_environment(context, workspace, run))
    session = context.history().conversations.sessions.get(agent.use)
    session = session if session and conversations.has_session(store, session) else None
    launch = prepare_launch(
        *(context, workspace, run, agent, hook_config, ATTACH),
        {**context.guidance().variables, **conversations.variables, **terminal.variables},
        agent.permissions == "skip" or bool(last_start and last_start.skip_permissions),
        lambda words: conversations.command(words, session),
    )
    payer = payers(agent, launch.env, workspace.path).get(agent.use)
    Billing(PriceList(settings.prices, agent.model or "")).save(folder)
    TranscriptSource(str(store), session or "", payer is not None and not payer.is_billed).save(folder)
    DenialExplainer.of(launch.sandbox, launch.env).save(folder / HOOKS_DIR)
    requests, agent_settings = AgentRequests(context, run), SettingsWatch(agent, launch.env)

    def poll(seconds: float) -> EarlyStop | float:
        requests.answer()
        return READ_INTERVAL if terminal.process.is_alive() else EarlyStop("interrupted", TERMINAL_GONE)

    recorder.set_phase("running", IN_CONVERSATION)
    descriptor = _open_terminal(terminal)
    try:
        logs = folder / STDOUT, folder / STDERR
        command = Command(launch.argv, workspace.path, launch.env, *logs, terminal=descriptor)
        with requests:
            result = processes.run(command, poll, launch.sandbox, agent_of=run)
    finally:
        os.close(descriptor)
    if change := agent_settings.describe_change():
        recorder.add(HookWarning(run, change))
    if result.launch_error:
        raise LoopError(f"`{launch.name}` cannot be started: {result.launch_error}")
    if result.early_stop:
        return result.early_stop.reason
    return None if terminal.process.is_alive() else TERMINAL_GONE


def _open_terminal(terminal: OperatorTerminal) -> int:
    try:
        descriptor = os.open(terminal.path, os.O_RDWR | os.O_NOCTTY)
    except OSError as error:
        raise LoopError(f"your terminal cannot be opened: {error.strerror}") from None
    if not terminal.process.is_alive():  # so its number may have gone to another terminal
        os.close(descriptor)
        raise LoopError(TERMINAL_GONE)
    return descriptor
