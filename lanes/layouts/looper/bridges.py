"""Converts the bridge surfaces, signals and metrics that a loop is attached to into the engine's own types."""

from msgspec import Struct

from lanes import setting_values as read
from lanes.bridge import LEVELS, Metric, Surface
from lanes.layouts.looper.catalogue import Catalogue
from lanes.layouts.looper.records import METRIC, SIGNAL, SURFACE, Record, refusals_in, spelling
from lanes.text import one_line
from lanes.yaml_tree import Node

_LOWER = ("lower", "down", "decrease", "min", "minimize", "minimise", "lower_is_better")
_HIGHER = ("higher", "up", "increase", "max", "maximize", "maximise", "higher_is_better")


class Bridges(Struct):
    """The surfaces, signals and metrics that one loop is attached to."""

    metrics: dict[str, Metric] = {}
    surfaces: dict[str, Surface] = {}
    weights: list[float] = []
    told: list[str] = []  # what the engine cannot act on, and passes to the agent
    faults: list[str] = []
    records: list[Record] = []


def _attached(loop: Record, kind: str, listed: list[Node], catalogue: Catalogue, faults: list[str]) -> list[Record]:
    """Return the records of this kind that the loop lists or that name it as their owner. Warn of unknown ids."""
    found = {}
    for node in listed:
        if record := catalogue.find(kind, read.text(node)):
            found[record.id] = record
        else:
            faults.append(loop.remark(node, f"no bridge {kind} `{one_line(read.text(node), 60)}` is defined"))
    owned = (each for each in catalogue.all(kind) if str(each.get("owner_loop").value).casefold() == loop.id.casefold())
    return list((found | {each.id: each for each in owned}).values())


def bridges_of(loop: Record, surfaces: list[Node], metrics: list[Node], catalogue: Catalogue) -> Bridges:
    """Collect the loop's surfaces, their signals and its metrics. `surfaces` and `metrics` are the ids that it
    lists.
    """
    bridges = Bridges()
    found = _attached(loop, SURFACE, surfaces, catalogue, bridges.faults)
    ids = {each.id.casefold() for each in found}
    signals = [each for each in catalogue.all(SIGNAL) if str(each.get("surface_id").value).casefold() in ids]
    bridges.records = [*found, *signals, *_attached(loop, METRIC, metrics, catalogue, bridges.faults)]
    for record in bridges.records:
        with refusals_in(record.file):
            {SURFACE: _add_surface, SIGNAL: _add_signal, METRIC: _add_metric}[record.kind](bridges, record)
            if record.get("reward_weight").value is not None:
                bridges.weights.append(read.number(record.get("reward_weight")))
    return bridges


def surface_of(record: Record) -> Surface:
    with refusals_in(record.file):
        node = record.get("bridge_level", "level")
        level = read.choice(*LEVELS)(Node(node.line, spelling(read.optional_text(node) or "artifact")))
        refs = (ref.partition("#")[0].strip() for ref in read.texts(record.get("target_refs")))
        paths = globs_of([ref for ref in refs if ref and "://" not in ref])
        return Surface(paths, level, read.optional_text(record.get("movement_goal")) or "")


def globs_of(paths: list[str]) -> tuple[str, ...]:
    """Convert paths to globs. A name with no extension or wildcard may be a folder, so it also matches all
    below it.
    """
    globs = []
    for path in (each.strip().removeprefix("./") or "." for each in paths):
        if path == "." or path.endswith("/"):
            globs.append("**" if path == "." else f"{path}**")
        else:
            globs += [path] if "*" in path or "." in path.rpartition("/")[2][1:] else [path, f"{path}/**"]
    return tuple(dict.fromkeys(globs))


def _add_surface(bridges: Bridges, record: Record) -> None:
    surface = surface_of(record)
    if surface.paths:
        bridges.surfaces[record.id] = surface
    else:
        bridges.faults.append(f"{record.place}: {record.id} has no path in `target_refs`, so no delta is recorded")
        bridges.told.append(f"surface {record.id} ({surface.level}): {surface.goal}")


def _add_signal(bridges: Bridges, record: Record) -> None:
    shown = ", ".join(read.texts(record.get("required_evidence"))) or "not said"
    failed = ", ".join(read.texts(record.get("failure_signal"))) or "not said"
    bridges.told.append(f"signal {record.id}: its evidence is {shown}; its sign of failure is {failed}")


def _add_metric(bridges: Bridges, record: Record) -> None:
    command = (read.optional_text(record.get("command")) or "").strip()
    if not command:
        bridges.faults.append(f"{record.place}: {record.id} has no `command` that prints it, so it is not measured")
        bridges.told.append(f"metric {record.id}: its target is {', '.join(read.texts(record.get('target')))}")
        return
    if record.get("target").value is None:
        raise read.Refusal(record.get("target"), "a metric with a `command` needs a `target`")
    node = record.get("better", "direction")
    way = read.choice(*_HIGHER, *_LOWER)(Node(node.line, spelling(read.optional_text(node) or "higher")))
    bridges.metrics[record.id] = Metric(
        command, read.number(record.get("target")), "lower" if way in _LOWER else "higher"
    )
