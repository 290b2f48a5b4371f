"""The state that all of a repository's lanes share, at one moment."""

from msgspec import Struct, structs

from lanes.layouts import DEFAULT_LAYOUT, LAYOUTS
from lanes.model.ownership import PathRules
from lanes.model.pull_request import FORGE_BRANCHES
from lanes.model.spending.budget import BudgetBalance
from lanes.model.types import LaneSpec
from lanes.model.worker_names import is_named_after_item, lane_of
from lanes.reader.discovery import MAIN_LANE, effective_variables, item_spec
from lanes.record.facts import Fact
from lanes.record.histories.repo import RepoHistory
from lanes.record.histories.worker import WorkerHistory
from lanes.record.landings import Removal
from lanes.record.remote_state import RemoteState
from lanes.record.run import Run
from lanes.settings.schema import EffectiveSettings, RepoSettings
from lanes.settings.toolchain import Toolchain
from lanes.settings.values import suggestion
from lanes.state.external_processes import ExternalProcess
from lanes.util.errors import LoopError, UsageError


class RepoState(Struct, frozen=True, kw_only=True):
    """A repository at one moment: its settings, lanes, workers and histories, as RepoReader read them."""

    settings: RepoSettings
    specs: dict[str, LaneSpec]
    on_demand: dict[str, LaneSpec]  # these start only by name
    workers: dict[str, LaneSpec]  # those of the items that are at work, or wait for the operator
    balance: BudgetBalance | None
    lane_settings: dict[str, EffectiveSettings]
    variables: dict[str, dict[str, str]]  # of each layout that discovery asked; `variables_of` has any
    external_runners: dict[str, ExternalProcess]  # external runners' processes, by lane
    shared: tuple[str, ...]
    base: str | None
    on_base: bool  # the operator has the base branch checked out
    toolchain: Toolchain
    history: RepoHistory
    histories: dict[str, WorkerHistory]  # by worker
    errors: tuple[LoopError, ...]  # these keep every lane from starting
    watched: dict[str, str] = {}  # the file of each lane that is only watched; these are not among `specs`
    toolchain_problem: str | None = None
    remote_state: RemoteState | None = None  # with a remote
    removals: dict[str, Removal] = {}  # by run, the landed work that is no longer on the base
    unrecorded: tuple[tuple[str, Fact], ...] = ()  # what follows from those and is only in `histories`, by worker

    def variables_of(self, layout: str) -> dict[str, str]:
        """Return the environment variables that configure a layout, whether or not it has a lane here."""
        if layout in self.variables:
            return self.variables[layout]
        return effective_variables(LAYOUTS[layout], self.settings)

    def as_it_stands(self, run: Run) -> Run:
        """Return the run as every view shows it: as undone if its work has left the base."""
        removal = self.removals.get(run.id)
        return structs.replace(run, verdict="undone", reason=removal.reason(self.base)) if removal else run

    def is_supervised_remotely(self, worker: str, history: WorkerHistory) -> bool:
        """Return whether another machine was supervising the worker at the latest fetch."""
        supervisor = history.supervisor
        return bool(
            supervisor
            and supervisor.host
            and self.remote_state
            and self.remote_state.is_alive(worker, supervisor, self.settings.lock_expiry)
        )

    def settings_of(self, lane: str) -> EffectiveSettings:
        """Return the effective settings of a lane, given its name or that of one of its workers."""
        return self.lane_settings.get(lane_of(lane)) or self.settings.settings_of(lane)

    def base_ref_of(self, worker: str) -> str:
        """Return the ref of the branch on which the worker's work is built: the base, or our copy of the forge's."""
        return f"{FORGE_BRANCHES if self.settings_of(worker).opens_pull_requests else 'refs/heads'}/{self.base}"

    @property
    def base_refs(self) -> list[str]:
        """Each ref on which some lane's work is built."""
        return list(dict.fromkeys(map(self.base_ref_of, self.specs))) or [f"refs/heads/{self.base}"]

    def spec_of(self, worker: str) -> LaneSpec | None:
        """Return the spec of a lane's own worker or of an item's, also of one that is not among `workers`."""
        if known := self.specs.get(worker) or self.workers.get(worker) or self.on_demand.get(worker):
            return known
        lane = self.specs.get(lane_of(worker))
        return item_spec(lane, worker) if lane and (worker in self.histories or is_named_after_item(worker)) else None

    def worker_names(self, lane: str) -> list[str]:
        """Return the name of the lane's own worker, and then those of its items that are among `workers`."""
        return [lane_of(lane), *(name for name in self.workers if lane_of(name) == lane_of(lane))]

    def histories_of(self, lane: str) -> dict[str, WorkerHistory]:
        """Return the histories of all the lane's workers by name, those of finished items too. Its own comes first."""
        lane = lane_of(lane)
        others = {name: each for name, each in self.histories.items() if lane_of(name) == lane}
        return {lane: WorkerHistory()} | others

    def path_rules(self, spec: LaneSpec) -> PathRules:
        """Return the rules for which paths this lane may change."""
        settings = self.settings_of(spec.name)

        def exclusive_globs(other: LaneSpec) -> tuple[str, ...]:
            is_peer = other.name != spec.lane and other.layout == spec.layout and LAYOUTS[spec.layout].lanes_may_overlap
            return other.paths.own_files if is_peer else (*other.owns, *other.paths.own_files)

        return PathRules(
            lane=spec.lane,
            owns={each.name: exclusive_globs(each) for each in self.specs.values() if not spec.is_control_lane},
            is_confined=bool(spec.owns),
            shared=self.shared,
            common=LAYOUTS[spec.layout].common_globs,
            forbidden=settings.forbidden,
            never=settings.never,
            migrations=settings.migrations,
            allow=settings.allow,
        )

    def raise_if_errors(self) -> None:
        """Raise the first of the errors that keep every lane from starting, if there is any."""
        if self.errors:
            raise self.errors[0]

    def select_lanes(self, names: list[str] | None) -> list[str]:
        """Return the named lanes, or all lanes if none is named.

        Raises LoopError if one is unknown, or if there are none.
        """
        if watched := next(
            (name for name in names or (() if self.specs else self.watched) if name in self.watched), None
        ):
            raise LoopError(
                f"lane {watched} is only watched: {self.watched[watched]} is another tool's; "
                "begin a loop of your own with `loop-tui init --goal TEXT`"
            )
        if not self.specs:
            self.raise_if_errors()
            raise LoopError("there is no loop in this repository yet; begin one with `loop-tui init --goal TEXT`")
        # The lane was `main` until another layout was added.
        if MAIN_LANE not in self.specs and DEFAULT_LAYOUT.name in self.specs:
            names = [DEFAULT_LAYOUT.name if name == MAIN_LANE else name for name in names or ()]
        for name in names or ():
            if self.spec_of(name) is None:
                raise UsageError(f"there is no lane `{name}`; {suggestion(name, self.specs)}")
        return list(dict.fromkeys(names or self.specs))
