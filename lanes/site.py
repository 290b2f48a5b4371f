"""The state that all of a repository's lanes share, at one moment."""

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
    """A repository at one moment: its settings, lanes, workers and histories, as RepoReader read them."""

    settings: Settings
    specs: dict[str, LaneSpec]
    on_demand: dict[str, LaneSpec]  # these start only by name
    workers: dict[str, LaneSpec]  # beyond each lane's first
    envelope: Envelope | None
    policies: dict[str, Policy]
    variables: dict[str, dict[str, str]]  # by layout
    harnesses: dict[str, Neighbour]  # external runners' processes, by lane
    shared: tuple[str, ...]
    base: str | None
    on_base: bool  # the operator has the base branch checked out
    toolchain: Toolchain
    histories: dict[str, History]
    errors: tuple[LoopError, ...]  # these keep every lane from starting
    toolchain_problem: str = ""
    heard: Heard | None = None  # with a remote

    @property
    def history(self) -> History:
        """The history of the facts that concern all lanes."""
        return self.histories.get(REPOSITORY) or History()

    def lives_elsewhere(self, worker: str, history: History) -> bool:
        """Return whether another machine was supervising the worker at the latest fetch."""
        shift = history.shift
        return bool(
            shift and shift.host and self.heard and self.heard.is_alive(worker, shift, self.settings.lock_expiry)
        )

    def policy_of(self, lane: str) -> Policy:
        """Return the effective settings of a lane, given its name or that of one of its workers."""
        return self.policies.get(lane_of(lane)) or self.settings.policy_of(lane)

    def spec_of(self, worker: str) -> LaneSpec | None:
        return self.specs.get(worker) or self.workers.get(worker) or self.on_demand.get(worker)

    def crew(self, lane: str) -> list[str]:
        """Return the names of the lane's workers. The first is the lane's own name."""
        return [lane_of(lane), *(name for name in self.workers if lane_of(name) == lane_of(lane))]

    def territory(self, spec: LaneSpec) -> Territory:
        """Return the rules for which paths this lane may change."""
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
        """Raise the first of the errors that keep every lane from starting, if there is any."""
        if self.errors:
            raise self.errors[0]

    def select(self, names: list[str] | None) -> list[str]:
        """Return the named lanes, or all lanes if none is named. Raises LoopError if one is unknown or there
        are none.
        """
        if not self.specs:
            raise LoopError("there is no loop in this repository yet; begin one with `loop-tui init --goal TEXT`")
        if MAIN not in self.specs and DEFAULT_LAYOUT.name in self.specs:  # it was `main` until another layout was added
            names = [DEFAULT_LAYOUT.name if name == MAIN else name for name in names or ()]
        for name in names or ():
            if self.spec_of(name) is None:
                raise UsageError(f"there is no lane `{name}`; {suggestion(name, self.specs)}")
        return list(dict.fromkeys(names or self.specs))
