"""Draws the faults of a night from its first seed, and plays them."""

import random
from contextlib import ExitStack, closing
from typing import NamedTuple

from runners.sandbox import landlock
from tests.faults import kinds as lane_kinds
from tests.faults.nights import clumsy_agent, kinds, operator
from tests.faults.nights.checker import check_after_fault, check_morning
from tests.faults.nights.night import Night, NightOver
from tests.faults.nights.settings import SETTINGS
from tests.faults.results import Strike

FAULTS_A_NIGHT = 8
AGENT_STEPS = ("agent begun", "agent committed", "agent ending")
SCRIPT_STEPS = (*AGENT_STEPS, "check begun")
ANY_STEP = ()  # a number of steps after one of the setting's LANDMARKS
_LOCAL = ("agent ending", "check begun", "before fact runstarted", "before fact landing", "before git merge")
LANDMARKS = dict.fromkeys(SETTINGS, _LOCAL) | {
    "batch": ("before rename notice",) * 4 + _LOCAL[:2],
    "remote": (*_LOCAL, "before git push"),
    "pulls": ("agent ending", "check begun", "before git push", "before gh", "before gh"),
}
MAX_STEPS_AFTER_LANDMARK = 12

ALL, SHARED = {*SETTINGS}, {"remote", "pulls"}
# For each kind: its weight, the settings in which it can happen, and its steps.
KINDS = {
    lane_kinds.kill_supervisor: (10, ALL, ANY_STEP),
    lane_kinds.kill_keeper: (2, ALL, SCRIPT_STEPS),
    lane_kinds.kill_keeper_and_supervisor: (4, ALL, SCRIPT_STEPS),
    lane_kinds.kill_agent: (3, ALL, SCRIPT_STEPS),
    lane_kinds.fill_disk: (4, ALL - SHARED, ANY_STEP),  # the remote would be on the same disk
    lane_kinds.leave_index_lock: (3, ALL, ANY_STEP),
    lane_kinds.damage_record: (3, ALL, ANY_STEP),
    kinds.delete_clone: (3, ALL, AGENT_STEPS),
    kinds.damage_clone: (3, ALL, AGENT_STEPS),
    kinds.delete_queue_clone: (2, ALL, ("check begun",)),
    kinds.cut_off_remote: (12, {"remote"}, ANY_STEP),
    kinds.lose_machine: (8, {"remote"}, ANY_STEP),
    kinds.colleague_pushes: (8, SHARED, ANY_STEP),
    kinds.forge_outage: (12, {"pulls"}, ANY_STEP),
    operator.operator_edits: (4, ALL, ANY_STEP),
    operator.operator_commits: (4, ALL, ANY_STEP),
    operator.operator_writes_a_message: (4, ALL, ANY_STEP),
    operator.operator_rebases: (5, ALL - SHARED, ANY_STEP),  # nobody rewrites a shared base
    operator.operator_resets: (5, ALL - SHARED, ANY_STEP),
    operator.operator_moves_the_repository: (4, ALL, ANY_STEP),
} | dict.fromkeys(clumsy_agent.KINDS, (1.3, ALL, ("agent may err",)))
BY_NAME = {kind.__name__: kind for kind in KINDS}


class NightFault(NamedTuple):
    """A kind of fault, and the step at which it strikes. Its seed is for the random choices that its kind makes."""

    seed: int
    kind: object
    step: str

    def __str__(self):
        return f"{self.seed} {self.kind.__name__} at {self.step}"


class NightPlay(NamedTuple):
    """A setting, and the faults that strike one after another in it."""

    setting: str
    faults: tuple[NightFault, ...]

    def __str__(self):
        return f"{self.setting}: {', '.join(map(str, self.faults))}"

    @property
    def seeds(self):
        return [fault.seed for fault in self.faults]

    @classmethod
    def parse(cls, line):
        setting, _, rest = line.partition(": ")
        words = (each.split(" ", 3) for each in rest.split(", "))
        return cls(setting, tuple(NightFault(int(seed), BY_NAME[kind], step) for seed, kind, _, step in words))

    @classmethod
    def draw(cls, number, first_seed):
        """Return the night of this number. The settings take turns, and no kind comes twice in a night."""
        setting, rng = [*SETTINGS][number % len(SETTINGS)], random.Random(f"night {number}")
        weights = {kind: weight for kind, (weight, settings, _) in KINDS.items() if setting in settings}
        if not landlock.is_available():
            weights = {kind: weights[kind] for kind in weights if kind.__name__ not in clumsy_agent.NEED_THE_SANDBOX}
        faults = []
        for seed in range(first_seed, first_seed + FAULTS_A_NIGHT):
            (kind,) = rng.choices([*weights], [*weights.values()])
            del weights[kind]
            step = rng.choice(KINDS[kind][2] or LANDMARKS[setting])
            # A paused script does not hold the supervisor up, so such a landmark is not itself the step.
            later = 0 if KINDS[kind][2] else rng.randint(int(step in SCRIPT_STEPS), MAX_STEPS_AFTER_LANDMARK)
            faults.append(NightFault(seed, kind, f"{step} +{later}" if later else step))
        # Most agents work early in a night, so faults that need one tend to come first.
        faults.sort(key=lambda fault: rng.random() - fault.step.startswith("agent") * 0.8)
        return cls(setting, tuple(faults))

    def play(self, watch, strikes):
        """Play the faults, adding a Strike for each. Those that find the plan done strike in a new night.

        `watch(project)` is a context in which each night runs.
        """
        left = list(self.faults)
        while left:
            with Night(self.setting) as night, watch(night):
                count = len(left)
                _play_night(night, left, strikes, self.setting)
                night.close()  # here too, so that `watch` sees a failure of it
                if len(left) == count:  # not even a whole night had its step, as may be with a batch
                    assert left[0].step != "agent ending", "no agent has ended"
                    left[0] = left[0]._replace(step="agent ending")


def _play_night(night, faults, strikes, setting):
    """Strike with the faults in turn, taking each off the list, until the night is over. Then check it."""
    with ExitStack() as stack:
        begun = []
        while faults:
            fault = faults[0]
            rng = random.Random(fault.seed)
            night.steps_to_run_on, night.struck_at = rng.choice((5, 15, 30, 60)), ""
            stages = stack.enter_context(closing(fault.kind(night, fault.step, rng)))
            try:
                next(stages)
            except NightOver:
                break
            finally:
                if night.struck_at:
                    strikes.append(Strike(setting, fault.kind.__name__, night.struck_in_batch))
                    with (night.scratch / "faults").open("a") as log:
                        log.write(f"{fault.kind.__name__}\n  {night.struck_at}\n")
            del faults[0]
            check_after_fault(night)
            next(stages, None)
            begun.append((stages, night.root))
        check_morning(night)
        for stages, root in begun:
            if root == night.root:  # their checks know only the checkout in which they struck
                next(stages, None)
