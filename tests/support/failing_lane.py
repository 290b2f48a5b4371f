"""Makes the lane `a` meet an error in loop-tui itself. A supervisor imports this through LOOP_TUI_TEST_IMPORTS."""

import os

from runners.supervisor.cycle import Cycle
from runners.supervisor.loop import Supervisor

WHERE = {"run": (Cycle, "_run_and_settle"), "loop": (Supervisor, "_ensure_notifier")}
owner, name = WHERE[os.environ["FAILS_IN"]]
original = getattr(owner, name)


def fail(self, *args):
    if self.context.name == "a" and self.context.history().runs:
        raise ZeroDivisionError
    return original(self, *args)


setattr(owner, name, fail)
