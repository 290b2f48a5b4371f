"""Discovers a repository's lanes across all layouts: their names, workers, settings and external runners."""

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from msgspec import Struct, convert, structs

from lanes.agent_settings import RUNNER_VARIABLE, agent_from_variables
from lanes.crew import lane_of, slot_of, worker_name
from lanes.errors import LoopError, UsageError
from lanes.facts import REPOSITORY
from lanes.files import FileCache
from lanes.history import History
from lanes.layouts import DEFAULT_LAYOUT, LAYOUTS
from lanes.layouts.base import SOLE, Layout, Place, Roster
from lanes.model import LaneSpec
from lanes.neighbours import Neighbour
from lanes.settings import Given, Policy, Settings

MAIN = "main"
MOST_WORKERS = 64


class Census(Struct):
    """The result of discovery. The fields mean the same as in RepoState."""

    specs: dict[str, LaneSpec] = {}
    on_demand: dict[str, LaneSpec] = {}
    workers: dict[str, LaneSpec] = {}
    policies: dict[str, Policy] = {}
    variables: dict[str, dict[str, str]] = {}
    harnesses: dict[str, Neighbour] = {}
    shared: tuple[str, ...] = ()
    errors: list[LoopError] = []


def tuning(layout: Layout, environment: Mapping[str, str]) -> dict[str, str]:
    """Return the environment variables that configure a lane of this layout."""
    return {name: environment[name] for name in (*layout.variables, RUNNER_VARIABLE) if environment.get(name)}


def take_census(
    root: Path, cache: FileCache, settings: Settings, histories: Mapping[str, History], neighbours: Sequence[Neighbour]
) -> Census:
    """Ask every layout for its lanes, then name them and work out their settings and workers.

    Problems are collected in the result's `errors`, and are not raised.
    """
    census = Census()
    layouts = {name: history.layout for name, history in histories.items() if name != REPOSITORY}
    retired = {name for name, history in histories.items() if history.is_retired}
    found: list[tuple[LaneSpec, Neighbour | None]] = []
    # The default layout comes last: it claims every lane in the settings that no other layout has.
    for layout in sorted(LAYOUTS.values(), key=lambda layout: layout is DEFAULT_LAYOUT):
        # A lane that was signalled but never started has no recorded layout. It is the default's if no other is here.
        owners = (layout.name, "") if layout is DEFAULT_LAYOUT and not found else (layout.name,)
        known = [name for name, owner in layouts.items() if not slot_of(name) and owner in owners]
        others = {spec.name or spec.layout for spec, _ in found}
        configured = [name for name in settings.lanes if name not in others | retired]
        place = Place(root, cache, _variables(layout, settings, [histories[name] for name in known]))
        roster = layout.roster(place, configured, known)
        harnesses = {spec.name: _harness(layout, place, spec, neighbours) for spec in roster.lanes}
        if theirs := next((each.variables(layout.variables) for each in harnesses.values() if each), None):
            # The external runner's variables say where it keeps its logs, and which file stops it.
            place = Place(root, cache, {**place.variables, **theirs})
            roster = layout.roster(place, configured, known)
        census.variables[layout.name] = dict(place.variables)
        its_lanes = [(spec, harnesses.get(spec.name)) for spec in roster.lanes]
        found = its_lanes + found if layout is DEFAULT_LAYOUT else found + its_lanes  # read last, but listed first
        _add_roster(census, roster)

    for spec, harness in found:
        name = spec.name or _name_of_sole(spec, [each for each, _ in found], layouts, settings)
        if name in census.specs:
            census.errors.append(UsageError(f"two lanes are named `{name}`; rename the {spec.layout} one"))
            continue
        owns = settings.lanes[name].owns if name in settings.lanes else None
        census.specs[name] = structs.replace(spec, name=name, owns=spec.owns if owns is None else owns)
        if harness:
            census.harnesses[name] = harness
    # A lane stays listed while it has a supervisor or is retired, even if its files are gone.
    for worker, history in histories.items():
        name, is_retired = lane_of(worker), worker in retired
        if (history.shift or is_retired) and name not in census.specs and (its := LAYOUTS.get(history.layout)):
            place = Place(root, cache, census.variables[its.name])
            census.specs[name] = LaneSpec(name, its.name, its.paths(place, SOLE if name in (MAIN, its.name) else name))
        if is_retired and name in census.specs:  # its paths are free for other lanes
            census.specs[name] = structs.replace(census.specs[name], owns=())
    for name, spec in (census.specs | census.on_demand).items():
        census.policies[name] = _policy(census, spec, settings, histories)
    _add_workers(census, histories)
    if settings.remote:
        census.errors += _unfit_for_remote(census.policies)
    return census


def _unfit_for_remote(policies: Mapping[str, Policy]) -> Iterator[UsageError]:
    """Yield an error for each lane setting that cannot be combined with `remote:`."""
    for name, policy in policies.items():
        if policy.in_place:
            yield UsageError(f"lane {name}: with `remote:` work is rebased before it lands; set `workspace: worktree`")
        if not policy.may_push:
            yield UsageError(f"lane {name}: with `remote:` a landing is a push, which takes `autonomy: L4`")


def _add_workers(census: Census, histories: Mapping[str, History]) -> None:
    """Add the workers that the settings ask for, and those that still have a supervisor or unlanded work."""
    busy = [name for name, each in histories.items() if slot_of(name) and (each.shift or each.has_unlanded_work)]
    wanted = []
    for name, policy in census.policies.items():
        if policy.workers and policy.in_place:
            census.errors.append(UsageError(f"lane {name}: `workers` each need a worktree; set `workspace: worktree`"))
        elif policy.workers and name in census.specs:
            census.specs[name] = structs.replace(census.specs[name], shares_checklist=True)
            wanted += [worker_name(name, slot) for slot in range(1, min(policy.workers, MOST_WORKERS))]
    for name in dict.fromkeys([*wanted, *busy]):
        if spec := census.specs.get(lane_of(name)):
            census.workers[name] = structs.replace(spec, name=name)


def _add_roster(census: Census, roster: Roster) -> None:
    census.shared += roster.shared
    census.on_demand |= {spec.name: spec for spec in roster.on_demand}
    if roster.problem:
        census.errors.append(UsageError(roster.problem))


def _variables(layout: Layout, settings: Settings, histories: Sequence[History]) -> dict[str, str]:
    """Return the layout's environment variables.

    A supervised lane keeps the values that it was started with, whichever shell reads it.
    """
    started_with = next((history.shift.orders.variables for history in histories if history.shift), {})
    return tuning(layout, {**tuning(layout, os.environ), **settings.policy.env, **started_with})


def _harness(layout: Layout, place: Place, spec: LaneSpec, neighbours: Sequence[Neighbour]) -> Neighbour | None:
    return next((each for each in neighbours if layout.is_harness(place, spec, each)), None)


def _name_of_sole(spec: LaneSpec, specs: Sequence[LaneSpec], layouts: Mapping[str, str], settings: Settings) -> str:
    """Choose between `main` and the layout's name for a layout's only, unnamed lane.

    A lane keeps the name under which it already has a history.
    """
    if spec.layout in layouts or any(other.name == MAIN for other in specs):
        return spec.layout
    if layouts.get(MAIN):
        return MAIN if layouts[MAIN] == spec.layout else spec.layout
    is_meant = spec is specs[0] and (MAIN in layouts or MAIN in settings.lanes)
    return MAIN if is_meant or (len(specs) == 1 and spec.layout not in settings.lanes) else spec.layout


def _policy(census: Census, spec: LaneSpec, settings: Settings, histories: Mapping[str, History]) -> Policy:
    """Return the lane's effective settings. A bad environment variable is added to `inventory.errors`."""
    layout, variables = LAYOUTS[spec.layout], census.variables[spec.layout]
    defaults: dict[str, object] = {**layout.defaults, **spec.defaults}
    if settings.remote:
        defaults["workspace"] = "worktree"
    overrides: Given = {}
    try:
        overrides = layout.overrides(variables)
        own = settings.lanes[spec.name].given if spec.name in settings.lanes else {}
        if "agent" not in {**settings.given, **own} and (agent := agent_from_variables(variables)):
            defaults["agent"] = agent
    except UsageError as error:
        if str(error) not in map(str, census.errors):
            census.errors.append(error)
    in_files = {**spec.given, **_inherited(spec.name, settings, histories)}
    return settings.policy_of(spec.name, defaults, in_files, overrides)


def _inherited(lane: str, settings: Settings, histories: Mapping[str, History]) -> Given:
    """Return the settings of the lanes that this one was split from, except the budget, which a split divides."""
    if lane not in histories or not (account := histories[lane].account).parent:
        return {}
    in_files = structs.asdict(convert(account.inherited, Policy))
    given = {key: value for key, value in in_files.items() if key in account.inherited}
    given |= _inherited(account.parent, settings, histories)
    given |= settings.lanes[account.parent].given if account.parent in settings.lanes else {}
    return {key: value for key, value in given.items() if key != "budget"}
