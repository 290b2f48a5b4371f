"""Discovers a repository's lanes across all layouts: their names, workers, settings and external runners."""

import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path

from msgspec import Struct, convert, structs

from lanes.layouts import DEFAULT_LAYOUT, LAYOUTS, possible_layouts
from lanes.layouts.base import UNNAMED_LANE, DiscoveredLanes, Layout, LayoutContext
from lanes.layouts.shared import block_file
from lanes.model.types import LaneSpec
from lanes.model.worker_names import branch_of, is_item_worker, lane_of
from lanes.record.histories.worker import WorkerHistory
from lanes.settings.agent import RUNNER_VARIABLE, agent_from_variables
from lanes.settings.schema import EffectiveSettings, RepoSettings, SettingValues
from lanes.state.external_processes import ExternalProcess
from lanes.util.errors import LoopError, UsageError
from lanes.util.files import FileCache, list_names

MAIN_LANE = "main"


class LaneInventory(Struct):
    """The result of discovery. The fields mean the same as in RepoState."""

    specs: dict[str, LaneSpec] = {}
    on_demand: dict[str, LaneSpec] = {}
    workers: dict[str, LaneSpec] = {}
    lane_settings: dict[str, EffectiveSettings] = {}
    variables: dict[str, dict[str, str]] = {}
    external_runners: dict[str, ExternalProcess] = {}
    shared: tuple[str, ...] = ()
    errors: list[LoopError] = []


def layout_variables(layout: Layout, environment: Mapping[str, str]) -> dict[str, str]:
    """Return the environment variables that configure a lane of this layout."""
    return {name: environment[name] for name in (*layout.env_variable_names, RUNNER_VARIABLE) if environment.get(name)}


def discover_lanes(
    root: Path,
    cache: FileCache,
    settings: RepoSettings,
    histories: Mapping[str, WorkerHistory],
    processes: Sequence[ExternalProcess],
) -> LaneInventory:
    """Ask each possible layout for its lanes, then name them and work out their settings and workers.

    Problems are collected in the result's `errors`, and are not raised.
    """
    inventory = LaneInventory()
    layouts = {name: history.layout for name, history in histories.items()}
    retired = {name for name, history in histories.items() if history.is_retired}
    found: list[tuple[LaneSpec, ExternalProcess | None]] = []
    # The default layout comes last: it claims every lane in the settings that no other layout has.
    for layout in sorted(possible_layouts(root, layouts.values()), key=lambda layout: layout is DEFAULT_LAYOUT):
        # A lane that was signalled but never started has no recorded layout. It is the default's if no other is here.
        owners = (layout.name, "") if layout is DEFAULT_LAYOUT and not found else (layout.name,)
        known = [name for name, owner in layouts.items() if not is_item_worker(name) and owner in owners]
        others = {spec.name or spec.layout for spec, _ in found}
        others |= {MAIN_LANE for spec, _ in found if not spec.name and layouts.get(MAIN_LANE) == spec.layout}
        configured = [name for name in settings.lanes if name not in others | retired]
        layout_context = LayoutContext(
            root, cache, effective_variables(layout, settings, [histories[name] for name in known])
        )
        discovered = layout.find_lanes(layout_context, configured, known)
        runners = {
            spec.name: _find_external_runner(layout, layout_context, spec, processes) for spec in discovered.lanes
        }
        if runner_variables := next(
            (each.variables(layout.env_variable_names) for each in runners.values() if each), None
        ):
            # The external runner's variables say where it keeps its logs, and which file stops it.
            layout_context = LayoutContext(root, cache, {**layout_context.variables, **runner_variables})
            discovered = layout.find_lanes(layout_context, configured, known)
        inventory.variables[layout.name] = dict(layout_context.variables)
        layout_lanes = [(spec, runners.get(spec.name)) for spec in discovered.lanes]
        # The default layout is read last, but listed first.
        found = layout_lanes + found if layout is DEFAULT_LAYOUT else found + layout_lanes
        _add_discovered(inventory, discovered)
    # A signal to a lane that was never started must not turn it into one of the default layout.
    if not found or (_is_known_by_signals_alone(found, layouts) and not _has_default_lanes(root, cache, settings)):
        found = _find_by_weak_signs(root, cache, settings, inventory, processes) or found

    for spec, runner in found:
        name = spec.name or _name_for_unnamed_lane(spec, [each for each, _ in found], layouts, settings)
        if name in inventory.specs:
            inventory.errors.append(UsageError(f"two lanes are named `{name}`; rename the {spec.layout} one"))
            continue
        owns = settings.lanes[name].owns if name in settings.lanes else None
        inventory.specs[name] = structs.replace(spec, name=name, owns=spec.owns if owns is None else owns)
        if runner:
            inventory.external_runners[name] = runner
    # A lane stays listed while it has a supervisor or is retired, even if its files are gone.
    for worker, history in histories.items():
        name, is_retired = lane_of(worker), worker in retired and not is_item_worker(worker)
        if (
            (history.supervisor or is_retired)
            and name not in inventory.specs
            and (recorded_layout := LAYOUTS.get(history.layout))
        ):
            layout_context = LayoutContext(root, cache, inventory.variables[recorded_layout.name])
            inventory.specs[name] = LaneSpec(
                name,
                recorded_layout.name,
                recorded_layout.lane_paths(
                    layout_context, UNNAMED_LANE if name in (MAIN_LANE, recorded_layout.name) else name
                ),
            )
        if is_retired and name in inventory.specs:  # its paths are free for other lanes
            inventory.specs[name] = structs.replace(inventory.specs[name], owns=())
    for name, spec in (inventory.specs | inventory.on_demand).items():
        inventory.lane_settings[name] = _effective_settings(inventory, spec, settings, histories)
    if any(each.opens_pull_requests for each in inventory.lane_settings.values()) and (login := settings.forge_login):
        for name, each in inventory.lane_settings.items():  # it is for loop-tui, and for no lane's commands
            env = {variable: value for variable, value in each.env.items() if login.get(variable) != value}
            inventory.lane_settings[name] = structs.replace(each, env=env)
    _add_item_workers(inventory, histories, list_names(root / block_file.FOLDER))
    for name, each in inventory.lane_settings.items():
        if each.opens_pull_requests and each.workspace_kind.commits_to_base:
            remedy = "does not work with `workspace: in-place`; set `workspace: worktree`"
            inventory.errors.append(UsageError(f"lane {name}: `land: pr` {remedy}"))
        elif each.opens_pull_requests and not each.may_push:
            inventory.errors.append(UsageError(f"lane {name}: `land: pr` pushes branches, so it needs `autonomy: L4`"))
    if settings.remote:
        inventory.errors += _remote_errors(inventory.lane_settings)
    return inventory


def _is_known_by_signals_alone(
    found: Sequence[tuple[LaneSpec, ExternalProcess | None]], layouts: Mapping[str, str]
) -> bool:
    return [spec.layout for spec, _ in found] == [DEFAULT_LAYOUT.name] and DEFAULT_LAYOUT.name not in layouts.values()


def _has_default_lanes(root: Path, cache: FileCache, settings: RepoSettings) -> bool:
    return bool(DEFAULT_LAYOUT.find_lanes(LayoutContext(root, cache, {}), settings.lanes, ()).lanes)


def _find_by_weak_signs(
    root: Path, cache: FileCache, settings: RepoSettings, inventory: LaneInventory, processes: Sequence[ExternalProcess]
) -> list[tuple[LaneSpec, ExternalProcess | None]]:
    """Return the lanes, each with its external runner, that count only in a repository with no other."""
    found = []
    for layout in LAYOUTS.values():
        variables = inventory.variables.setdefault(layout.name, effective_variables(layout, settings))
        layout_context = LayoutContext(root, cache, variables)
        if layout.has_weak_signs(layout_context):
            specs = layout.find_lanes(layout_context, (), [layout.name]).lanes
            found += [(spec, _find_external_runner(layout, layout_context, spec, processes)) for spec in specs]
    return found


def _remote_errors(lane_settings: Mapping[str, EffectiveSettings]) -> Iterator[UsageError]:
    """Yield an error for each lane setting that cannot be combined with `remote:`."""
    for name, settings in lane_settings.items():
        if not settings.workspace_kind.allows_remote:
            yield UsageError(f"lane {name}: with `remote:` work is rebased before it lands; set `workspace: worktree`")
        if not settings.may_push:
            yield UsageError(f"lane {name}: with `remote:` a landing is a push, which takes `autonomy: L4`")


def item_spec(lane: LaneSpec, worker: str) -> LaneSpec:
    """Return the spec of an item's worker. It has a block file of its own, so that its question stops no other."""
    paths = structs.replace(
        lane.paths,
        blocked=(block_file.path_for(worker), *lane.paths.blocked),
        journals=tuple(each for each in lane.paths.journals if each != lane.paths.task),  # only the tick lands there
        item_key=branch_of(worker).rpartition("/")[2],
    )
    return structs.replace(lane, name=worker, paths=paths, shares_checklist=True)


def _add_item_workers(
    inventory: LaneInventory, histories: Mapping[str, WorkerHistory], block_files: Collection[str]
) -> None:
    """Mark the lanes whose items have workers, and add those of the workers that are at work or wait for something."""
    for name, settings in inventory.lane_settings.items():
        if settings.workers and not settings.workspace_kind.allows_workers:
            inventory.errors.append(
                UsageError(
                    f"lane {name}: with `workers`, each agent needs a workspace of its own; set `workspace: worktree`"
                )
            )
        elif settings.workers and name in inventory.specs:
            spec = inventory.specs[name]
            is_planned = LAYOUTS[spec.layout].has_plain_tasks
            is_finished = any(each.verified_claim for worker, each in histories.items() if lane_of(worker) == name)
            paths = LAYOUTS[spec.layout].paths_with_workers(spec.paths, is_finished=is_finished)
            inventory.specs[name] = structs.replace(
                spec, paths=paths, shares_checklist=True, is_planned_first=is_planned
            )
    for name, history in histories.items():
        lane = inventory.specs.get(lane_of(name)) if is_item_worker(name) else None
        if lane and (f"{name}.md" in block_files or _is_active_or_stopped(history)):
            inventory.workers[name] = item_spec(lane, name)


def _is_active_or_stopped(history: WorkerHistory) -> bool:
    has_work = history.supervisor or history.has_unlanded_work or history.candidates or history.pending_signals()
    is_stopped = history.hold or history.lane_history.shared_block or (history.last_stop and history.last_stop.refused)
    return bool(has_work or is_stopped or history.forge.pull_request)


def _add_discovered(inventory: LaneInventory, discovered: DiscoveredLanes) -> None:
    inventory.shared += discovered.shared_globs
    inventory.on_demand |= {spec.name: spec for spec in discovered.on_demand}
    if discovered.problem:
        inventory.errors.append(UsageError(discovered.problem))


def effective_variables(
    layout: Layout, settings: RepoSettings, histories: Sequence[WorkerHistory] = ()
) -> dict[str, str]:
    """Return the layout's environment variables.

    A supervised lane keeps the values that it was started with, whichever shell reads it.
    """
    started_with = next((history.supervisor.options.variables for history in histories if history.supervisor), {})
    return layout_variables(
        layout, {**layout_variables(layout, os.environ), **settings.lane_defaults.env, **started_with}
    )


def _find_external_runner(
    layout: Layout, layout_context: LayoutContext, spec: LaneSpec, processes: Sequence[ExternalProcess]
) -> ExternalProcess | None:
    return next((each for each in processes if layout.is_external_runner(layout_context, spec, each)), None)


def _name_for_unnamed_lane(
    spec: LaneSpec, specs: Sequence[LaneSpec], layouts: Mapping[str, str], settings: RepoSettings
) -> str:
    """Choose between `main` and the layout's name for a layout's only, unnamed lane.

    A lane keeps the name under which it already has a history.
    """
    if spec.layout in layouts or any(other.name == MAIN_LANE for other in specs):
        return spec.layout
    if layouts.get(MAIN_LANE):
        return MAIN_LANE if layouts[MAIN_LANE] == spec.layout else spec.layout
    is_named_main = spec is specs[0] and (MAIN_LANE in layouts or MAIN_LANE in settings.lanes)
    return MAIN_LANE if is_named_main or (len(specs) == 1 and spec.layout not in settings.lanes) else spec.layout


def _effective_settings(
    inventory: LaneInventory, spec: LaneSpec, settings: RepoSettings, histories: Mapping[str, WorkerHistory]
) -> EffectiveSettings:
    """Return the lane's effective settings. A bad environment variable is added to `inventory.errors`."""
    layout, variables = LAYOUTS[spec.layout], inventory.variables[spec.layout]
    defaults: dict[str, object] = {**layout.default_settings, **spec.defaults}
    if spec.name in histories and histories[spec.name].chosen_autonomy is not None:
        defaults["autonomy"] = histories[spec.name].chosen_autonomy
    if settings.remote:
        defaults["workspace"] = "worktree"
    overrides: SettingValues = {}
    try:
        overrides = layout.settings_from_env(variables)
        own = settings.lanes[spec.name].values if spec.name in settings.lanes else {}
        if "agent" not in {**settings.lane_values, **own} and (agent := agent_from_variables(variables)):
            defaults["agent"] = agent
    except UsageError as error:
        if str(error) not in map(str, inventory.errors):
            inventory.errors.append(error)
    in_files = {**spec.file_settings, **_inherited_settings(spec.name, settings, histories)}
    return settings.settings_of(spec.name, defaults, in_files, overrides)


def _inherited_settings(lane: str, settings: RepoSettings, histories: Mapping[str, WorkerHistory]) -> SettingValues:
    """Return the settings of the lanes that this one was split from, except the budget, which a split divides."""
    if lane not in histories or not (lane_history := histories[lane].lane_history).parent:
        return {}
    in_files = structs.asdict(convert(lane_history.inherited_settings, EffectiveSettings))
    values = {key: value for key, value in in_files.items() if key in lane_history.inherited_settings}
    values |= _inherited_settings(lane_history.parent, settings, histories)
    values |= settings.lanes[lane_history.parent].values if lane_history.parent in settings.lanes else {}
    return {key: value for key, value in values.items() if key != "budget"}
