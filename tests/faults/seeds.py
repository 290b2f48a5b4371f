"""Which fault a seed stands for, and how it is played."""

import random
from contextlib import closing
from itertools import cycle, islice
from typing import NamedTuple

from tests.faults import kinds
from tests.faults.checker import check_aftermath, check_recovery, watch
from tests.faults.scenario import STORIES, WORKSPACES, Scene, steps_of

RUNS = ("green", "red", "first")
# So many of every round of seeds, and the stories that each kind needs.
KINDS = {
    kinds.kill_supervisor: (4, STORIES),
    kinds.kill_keeper: (1, RUNS),
    kinds.kill_keeper_and_supervisor: (2, RUNS),
    kinds.kill_agent: (2, RUNS),
    kinds.kill_viewer: (1, RUNS),
    kinds.stall_terminal: (1, RUNS),
    kinds.reuse_pids: (2, STORIES),
    kinds.fill_disk: (5, STORIES),
    kinds.leave_index_lock: (3, STORIES),
    kinds.delete_worktree: (3, STORIES),
    kinds.delete_loop_folder: (2, STORIES),
    kinds.clock_forward: (1, STORIES),
    kinds.clock_back: (1, STORIES),
    kinds.damage_record: (3, STORIES),
    kinds.damage_record_and_copy: (1, RUNS),
}
AT_RANDOM = [kind for kind, (share, _) in KINDS.items() for _ in range(share)]
IN_TURN = 18  # the rest of a round kills the supervisor at each step of landing and settling
KILLS = (kinds.kill_keeper, kinds.kill_keeper_and_supervisor, kinds.kill_agent, kinds.kill_viewer)
SCRIPT_STEPS = ("agent begun", "agent committed", "agent ending", "check begun")


class Fault(NamedTuple):
    seed: int  # of the choices that are left to its kind
    kind: object
    workspace: str
    story: str
    step: str
    lag: float = 0  # seconds from the step to the kill

    def __str__(self):
        lag = f", {self.lag}" if self.lag else ""
        return f"{self.seed}: {self.kind.__name__}, {self.workspace}, {self.story}, {self.step}{lag}"

    @classmethod
    def of(cls, line):
        """As it is printed. That keeps its meaning when the product's steps change, which a seed does not."""
        seed, _, rest = line.partition(": ")
        kind, workspace, story, step, *lag = rest.split(", ")
        return cls(int(seed), getattr(kinds, kind), workspace, story, step, *map(float, lag))

    def scene(self):
        return Scene(self.workspace, self.story, self.lag)


def fault_of(seed):
    rounds, place = divmod(seed, len(AT_RANDOM) + IN_TURN)
    if place >= len(AT_RANDOM):
        turn = rounds * IN_TURN + place - len(AT_RANDOM)
        return Fault(seed, kinds.kill_supervisor, *next(islice(cycle(landing_steps()), turn, None)))
    kind, chance = AT_RANDOM[place], random.Random(f"where {seed}")
    workspace, story = chance.choice(WORKSPACES), chance.choice(KINDS[kind][1])
    step = chance.choice(SCRIPT_STEPS if kind in (*KILLS, kinds.stall_terminal) else steps_of(workspace, story))
    lags = kind is kinds.kill_supervisor or (kind in KILLS and chance.randrange(2))
    lag = chance.randint(1, chance.choice((20, 100, 500))) / 10_000 if lags else 0
    return Fault(seed, kind, workspace, story, step, lag)


def landing_steps():
    """From the agent's end on, or all of a decision's."""
    for story in STORIES[:-1]:
        for workspace in WORKSPACES:
            steps = steps_of(workspace, story)
            for step in steps[steps.index("agent ending") if story in RUNS else 0 :]:
                yield workspace, story, step


def _decide_again_if_refused(scene):
    """A fault may keep a decision from being carried out, if its receipt says so."""
    lane = watch(scene)
    if lane and [signal["state"] for signal in lane["signals"]] == ["refused"]:
        scene.cli(*scene.command, code=None)
        scene.wait_unsupervised()


def play(fault, scene):
    with closing(fault.kind(scene, fault.step, random.Random(fault.seed))) as acts:
        next(acts)
        check_aftermath(scene)
        next(acts, None)
        if scene.is_decision:
            _decide_again_if_refused(scene)
        check_recovery(scene)
        next(acts, None)
