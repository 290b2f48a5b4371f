"""The `attach` command, which opens an agent's own conversation on this terminal."""

import os
import signal
import sys
from argparse import Namespace
from contextlib import closing, suppress
from pathlib import Path

from lanes.model.conversation import Leaving, Parting
from lanes.model.worker_names import worker_label
from lanes.reader.repo_reader import RepoReader
from lanes.record.run import Run
from lanes.state.worker import Worker
from lanes.util.errors import LoopError, UsageError
from lanes.util.text import format_usd
from runners.agents import AGENTS
from runners.commands.attach import Attachment
from runners.sandbox.policy import is_wanted
from tui.cli.common import open_synced_reader, print_text
from tui.cli.operate.signal import select_worker
from tui.cli.questions import ask_text
from tui.cli.sending import require_operator
from tui.terminal.relay import TerminalLost, TerminalRelay

_CHOICES: dict[str, Leaving] = {"h": "hand_back", "c": "check", "l": "leave"}
_MENU = """\
  h  Hand it back: the agent goes on, and is told what happened
  c  Check it as finished work; it lands or waits for review as usual
  l  Leave it as it is"""


def attach(args: Namespace) -> int:
    """Open the conversation, ask what is to become of the work, and print the result."""
    reader = open_synced_reader(args)
    require_operator(reader)
    return _converse(reader, select_worker(reader, args), no_sandbox=args.no_sandbox, is_for_screen=False)


def attach_for_screen(folder_in_hex: str, worker: str, *flags: str) -> int:
    """Open the conversation for a suspended screen. After an error it waits for Enter, as the screen would hide it."""
    if "login" in flags:
        from runners.ssh.server import adopt_login_environment

        adopt_login_environment()
    try:
        reader = open_synced_reader(Namespace(folder=Path(os.fsdecode(bytes.fromhex(folder_in_hex)))))
        return _converse(reader, worker, no_sandbox="no-sandbox" in flags, is_for_screen=True)
    except LoopError as error:
        print_text(str(error))
        ask_text("Press Enter to return to loop-tui. ")
        return error.exit_code


def _converse(reader: RepoReader, name: str, *, no_sandbox: bool, is_for_screen: bool) -> int:
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise UsageError("`attach` needs a terminal; over SSH add -t, and in a script use `loop-tui steer`")
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # so that the terminal is restored
    worker = reader.read_named_worker(name)
    label = worker_label(name, worker.item.id if worker.item else "")
    with closing(TerminalRelay(may_suspend=not is_for_screen)) as relay:
        attachment = Attachment(reader, name, relay.path, no_sandbox=no_sandbox)
        if attachment.sent.is_pending:
            print_text(_greeting(worker, label, no_sandbox=no_sandbox))
        attachment.wait_until(lambda: bool(attachment.run and attachment.run.process), _print_step)

        def is_open() -> bool:
            attachment.refresh()
            return attachment.is_open

        try:
            if attachment.run and attachment.run.process:
                relay.relay(is_open)
        except TerminalLost:
            return 128 + signal.SIGHUP
    if attachment.sent.is_pending and (run := attachment.run) and run.outcome == "success":
        attachment.part(parting := _ask_parting(label, run))
        if parting.choice == "check" and is_for_screen:
            return 0
    try:
        attachment.wait_until(lambda: False, _print_step)
    except KeyboardInterrupt:
        print_text(f"\n{label}: this goes on without you; `loop-tui status` shows the result")
        raise
    if (run := attachment.run) is None or run.outcome != "success" or attachment.sent.state == "refused":
        raise LoopError(f"{label}: {attachment.sent.reason}")
    print_text(f"{label}: {attachment.sent.reason}")
    return int(run.verdict in ("failed_checks", "conflict"))


def _greeting(worker: Worker, label: str, *, no_sandbox: bool) -> str:
    agent, history = worker.settings.agent.use, worker.history
    conversations = AGENTS[agent].conversations
    assert conversations
    is_confined = is_wanted(worker.settings, worker.history_of_lane.local_options) and not no_sandbox
    where = "its workspace and sandbox" if is_confined else "its workspace, with no sandbox"
    lines = [
        "Ending the run in flight; its work is kept." if worker.is_supervised and history.open_runs else "",
        f"Opening {agent} for {label}, in {where}.",
        "It may ask you to trust the folder, which is a clone of your repository." if conversations.asks_trust else "",
        f"Nothing else runs on it until you leave, with {conversations.how_to_leave}.",
    ]
    return "\n".join(filter(None, lines))


def _print_step(text: str) -> None:
    print_text(f"  {text}")


def _ask_parting(label: str, run: Run) -> Parting:
    """Ask what is to become of the work. Ctrl+C and Ctrl+D leave it as it is."""
    if run.usd is None:
        cost = "The agent's files do not say what it cost, so nothing is charged."
    else:
        cost = f"Estimated cost: {format_usd(run.usd)}{' at API prices' if run.subscription else ''}."
    print_text(f"\nYou have left the conversation of {label}. {cost}\n{_MENU}")
    with suppress(KeyboardInterrupt, EOFError):
        while (key := input("What now? [h/c/l] ").strip().lower()[:1]) not in _CHOICES:
            pass
        return Parting(_CHOICES[key], ask_text("A note for the agent (Enter for none): ") if key == "h" else "")
    print_text()
    return Parting()
