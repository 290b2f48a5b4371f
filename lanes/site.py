"""What the lanes of a repository have in common, at one moment."""

from msgspec import Struct

from lanes.budget import Envelope
from lanes.census import MAIN
from lanes.crew import lane_of
from lanes.errors import LoopError, UsageError
from lanes.facts import REPOSITORY
from lanes.heard import Heard
from lanes.history import History
from lanes.layouts import DEFAULT_LAYOUT, LAYOUTS
from lanes.model import LaneSpec
from lanes.neighbours import Neighbour
from lanes.ownership import Territory
from lanes.setting_values import suggestion
from lanes.settings import Policy, Settings
from lanes.toolchain import Toolchain


class Site(Struct, frozen=True, kw_only=True):
    settings: Settings
    specs: dict[str, LaneSpec]
    on_demand: dict[str, LaneSpec]  # these start only by name
    workers: dict[str, LaneSpec]  # beyond each lane's first
    envelope: Envelope | None
    policies: dict[str, Policy]
    variables: dict[str, dict[str, str]]  # by layout
    harnesses: dict[str, Neighbour]  # the processes of other harnesses, by lane
    shared: tuple[str, ...]
    base: str | None
    on_base: bool  # the operator's checkout shows the base branch
    toolchain: Toolchain
    histories: dict[str, History]
    errors: tuple[LoopError, ...]  # these keep every lane from starting
    toolchain_problem: str = ""
    heard: Heard | None = None  # with a remote

    @property
    def history(self) -> History:
        return self.histories.get(REPOSITORY) or History()

    def lives_elsewhere(self, worker: str, history: History) -> bool:
        """Another machine supervises it, as far as we have heard."""
        shift = history.shift
        return bool(
            shift and shift.host and self.heard and self.heard.is_alive(worker, shift, self.settings.lock_expiry)
        )

    def policy_of(self, lane: str) -> Policy:
        return self.policies.get(lane_of(lane)) or self.settings.policy_of(lane)

    def spec_of(self, worker: str) -> LaneSpec | None:
        return self.specs.get(worker) or self.workers.get(worker) or self.on_demand.get(worker)

    def crew(self, lane: str) -> list[str]:
        """The names of the lane's workers. The first is its own."""
        return [lane_of(lane), *(name for name in self.workers if lane_of(name) == lane_of(lane))]

    def territory(self, spec: LaneSpec) -> Territory:
        policy = self.policy_of(spec.name)

        def barred(other: LaneSpec) -> tuple[str, ...]:
            is_peer = other.name != spec.lane and other.layout == spec.layout and LAYOUTS[spec.layout].may_overlap
            return other.paths.own if is_peer else (*other.owns, *other.paths.own)

        return Territory(
            lane=spec.lane,
            owns={each.name: barred(each) for each in self.specs.values() if not spec.oversees},
            confined=bool(spec.owns),
            shared=self.shared,
            common=LAYOUTS[spec.layout].common,
            forbidden=policy.forbidden,
            never=policy.never,
            migrations=policy.migrations,
            allow=policy.allow,
        )

    def require_sound(self) -> None:
        if self.errors:
            raise self.errors[0]

    def select(self, names: list[str] | None) -> list[str]:
        """The named lanes, or all of them."""
        if not self.specs:
            raise LoopError("there is no loop in this repository yet; begin one with `loop-tui init --goal TEXT`")
        if MAIN not in self.specs and DEFAULT_LAYOUT.name in self.specs:  # as it was named before another layout came
            names = [DEFAULT_LAYOUT.name if name == MAIN else name for name in names or ()]
        for name in names or ():
            if self.spec_of(name) is None:
                raise UsageError(f"there is no lane `{name}`; {suggestion(name, self.specs)}")
        return list(dict.fromkeys(names or self.specs))
