"""Maps each seed to a fault, and runs a fault with the checks that follow it."""

import random
from contextlib import closing
from itertools import cycle, islice
from typing import NamedTuple

from tests.faults import kinds
from tests.faults.checker import check_after_fault, check_recovery, read_status
from tests.faults.scenario import SITUATIONS, WORKSPACES, Scenario, steps_of

RUN_SITUATIONS = ("green", "red", "first")
# For each kind: how many seeds of each round it gets, and the situations in which it can happen.
KINDS = {
    kinds.kill_supervisor: (4, SITUATIONS),
    kinds.kill_keeper: (1, RUN_SITUATIONS),
    kinds.kill_keeper_and_supervisor: (2, RUN_SITUATIONS),
    kinds.kill_agent: (2, RUN_SITUATIONS),
    kinds.kill_viewer: (1, RUN_SITUATIONS),
    kinds.stall_terminal: (1, RUN_SITUATIONS),
    kinds.reuse_pids: (2, SITUATIONS),
    kinds.fill_disk: (5, SITUATIONS),
    kinds.leave_index_lock: (3, SITUATIONS),
    kinds.delete_worktree: (3, SITUATIONS),
    kinds.delete_loop_folder: (2, SITUATIONS),
    kinds.clock_forward: (1, SITUATIONS),
    kinds.clock_back: (1, SITUATIONS),
    kinds.damage_record: (3, SITUATIONS),
    kinds.damage_record_and_copy: (1, RUN_SITUATIONS),
}
RANDOM_KINDS = [kind for kind, (share, _) in KINDS.items() for _ in range(share)]
STEP_KILLS_PER_ROUND = 18  # the remaining seeds of a round kill the supervisor at successive steps of landing
KILLS = (kinds.kill_keeper, kinds.kill_keeper_and_supervisor, kinds.kill_agent, kinds.kill_viewer)
SCRIPT_STEPS = ("agent begun", "agent committed", "agent ending", "check begun")


class Fault(NamedTuple):
    """A kind of fault, and the workspace, situation and step at which it happens."""

    seed: int  # for the random choices that its kind makes
    kind: object
    workspace: str
    situation: str
    step: str
    lag: float = 0  # seconds from the step to the kill

    def __str__(self):
        lag = f", {self.lag}" if self.lag else ""
        return f"{self.seed}: {self.kind.__name__}, {self.workspace}, {self.situation}, {self.step}{lag}"

    @classmethod
    def parse(cls, line):
        """Parse a fault as it is printed. Unlike a seed, that keeps its meaning when the program's steps change."""
        seed, _, rest = line.partition(": ")
        kind, workspace, situation, step, *lag = rest.split(", ")
        return cls(int(seed), getattr(kinds, kind), workspace, situation, step, *map(float, lag))

    def scenario(self):
        return Scenario(self.workspace, self.situation, self.lag)


def fault_of(seed):
    rounds, place = divmod(seed, len(RANDOM_KINDS) + STEP_KILLS_PER_ROUND)
    if place >= len(RANDOM_KINDS):
        turn = rounds * STEP_KILLS_PER_ROUND + place - len(RANDOM_KINDS)
        return Fault(seed, kinds.kill_supervisor, *next(islice(cycle(landing_steps()), turn, None)))
    kind, rng = RANDOM_KINDS[place], random.Random(f"where {seed}")
    workspace, situation = rng.choice(WORKSPACES), rng.choice(KINDS[kind][1])
    step = rng.choice(SCRIPT_STEPS if kind in (*KILLS, kinds.stall_terminal) else steps_of(workspace, situation))
    lags = kind is kinds.kill_supervisor or (kind in KILLS and rng.randrange(2))
    lag = rng.randint(1, rng.choice((20, 100, 500))) / 10_000 if lags else 0
    return Fault(seed, kind, workspace, situation, step, lag)


def landing_steps():
    """Yield each step from the agent's end onwards, and every step of a decision."""
    for situation in SITUATIONS[:-1]:
        for workspace in WORKSPACES:
            steps = steps_of(workspace, situation)
            for step in steps[steps.index("agent ending") if situation in RUN_SITUATIONS else 0 :]:
                yield workspace, situation, step


def _decide_again_if_refused(scenario):
    """Repeat a decision that the fault prevented, which is allowed if its receipt says that it was refused."""
    lane = read_status(scenario)
    if lane and [signal["state"] for signal in lane["signals"]] == ["refused"]:
        scenario.cli(*scenario.command, code=None)
        scenario.wait_unsupervised()


def run_fault(fault, scenario):
    """Inject the fault, check the state, remove the fault's cause, and check the recovery."""
    with closing(fault.kind(scenario, fault.step, random.Random(fault.seed))) as stages:
        next(stages)
        check_after_fault(scenario)
        next(stages, None)
        if scenario.is_decision:
            _decide_again_if_refused(scenario)
        check_recovery(scenario)
        next(stages, None)
