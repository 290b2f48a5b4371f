"""Maps each seed to a play, which is a fault in one lane or a night with several, and plays the first sort."""

import random
from contextlib import closing
from functools import cache
from typing import NamedTuple

from tests.faults import kinds
from tests.faults.checker import check_after_fault, check_recovery, read_status
from tests.faults.nights.seeds import FAULTS_A_NIGHT, NightPlay
from tests.faults.results import Strike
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
STEP_KILLS_PER_ROUND = 16  # the next seeds of a round kill the supervisor at steps of landing, each at another
NIGHTS_PER_ROUND = 19  # which take the rest
LANE_SEEDS = len(RANDOM_KINDS) + STEP_KILLS_PER_ROUND
ROUND = LANE_SEEDS + NIGHTS_PER_ROUND * FAULTS_A_NIGHT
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

    @property
    def seeds(self):
        return [self.seed]

    def play(self, watch, strikes):
        """Inject the fault, check the state, remove the fault's cause, and check the recovery."""
        with (
            Scenario(self.workspace, self.situation, self.lag) as scenario,
            watch(scenario),
            closing(self.kind(scenario, self.step, random.Random(self.seed))) as stages,
        ):
            next(stages)
            strikes.append(Strike(f"one lane, {self.workspace}", self.kind.__name__))
            check_after_fault(scenario)
            next(stages, None)
            if scenario.is_decision:
                _decide_again_if_refused(scenario)
            check_recovery(scenario)
            next(stages, None)


def parse_play(line):
    return Fault.parse(line) if line[0].isdigit() else NightPlay.parse(line)


def first_seed_of_play(seed):
    place = seed % ROUND - LANE_SEEDS
    return seed if place < 0 else seed - place % FAULTS_A_NIGHT


def play_of(seed):
    """Return the play that has the seed's fault."""
    rounds, place = divmod(seed, ROUND)
    if place >= LANE_SEEDS:
        number = rounds * NIGHTS_PER_ROUND + (place - LANE_SEEDS) // FAULTS_A_NIGHT
        return NightPlay.draw(number, first_seed_of_play(seed))
    if place >= len(RANDOM_KINDS):
        turn, steps = rounds * STEP_KILLS_PER_ROUND + place - len(RANDOM_KINDS), _shuffled_landing_steps()
        return Fault(seed, kinds.kill_supervisor, *steps[turn % len(steps)])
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


@cache
def _shuffled_landing_steps():
    steps = list(landing_steps())
    return random.Random(0).sample(steps, len(steps))


def _decide_again_if_refused(scenario):
    """Repeat a decision that the fault prevented, which is allowed if its receipt says that it was refused."""
    lane = read_status(scenario)
    if lane and [signal["state"] for signal in lane["signals"]] == ["refused"]:
        scenario.cli(*scenario.command, code=None)
        scenario.wait_unsupervised()
