"""Starts a command in the sandbox. All that runs an agent's code starts here: agents, set-up, checks and metrics."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager

from msgspec import structs

from lanes.util.files import make_folder
from runners.process.kept_process import Command, KeptProcess
from runners.sandbox.environment import confined_environment, withheld_variables
from runners.sandbox.policy import Sandbox
from runners.sandbox.ports import reserve_ports
from runners.sandbox.substitutes import write_substitutes


@contextmanager
def launch(command: Command, sandbox: Sandbox, mark: str, grace: float) -> Iterator[KeptProcess]:
    """Start the command under a keeper, which stays outside the sandbox. On leaving, end its whole process tree.

    Raises SandboxError, and starts nothing, if the sandbox is wanted and cannot be set up.
    """
    env = confined_environment(command.env, sandbox, withheld_variables(command.env, sandbox))
    with ExitStack() as cleanup:
        if "PORT" not in env or "PORT" not in sandbox.pass_env:
            env["PORT"] = str(cleanup.enter_context(reserve_ports(command.folder)))
        ruleset = None
        if sandbox.is_enabled:
            env |= write_substitutes(env, sandbox)
            logs = [command.stdout, command.stderr or command.stdout]  # a write to /dev/stderr opens its file anew
            for log in logs:
                make_folder(log.parent)
                log.touch()
            ruleset = sandbox.allowing(*logs).ruleset()
        process = KeptProcess(structs.replace(command, env=env), mark, grace, ruleset)
        yield cleanup.enter_context(closing(process))
