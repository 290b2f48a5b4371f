"""Converts the bridge surfaces, signals and metrics that a loop is attached to into the engine's own types."""

from msgspec import Struct

from lanes.formats.yaml_tree import YamlNode
from lanes.layouts.looper.catalogue import LooperCatalogue
from lanes.layouts.looper.records import METRIC, SIGNAL, SURFACE, LooperRecord, as_file_errors, normalise_key
from lanes.model.spending.metrics import SURFACE_LEVELS, Metric, Surface
from lanes.settings import values as read
from lanes.util.text import one_line

_LOWER = ("lower", "down", "decrease", "min", "minimize", "minimise", "lower_is_better")
_HIGHER = ("higher", "up", "increase", "max", "maximize", "maximise", "higher_is_better")


class LoopBridges(Struct):
    """The surfaces, signals and metrics that one loop is attached to."""

    metrics: dict[str, Metric] = {}
    surfaces: dict[str, Surface] = {}
    weights: list[float] = []
    agent_notes: list[str] = []  # what the engine cannot act on, and passes to the agent
    warnings: list[str] = []
    records: list[LooperRecord] = []


def _attached_records(
    loop: LooperRecord, kind: str, listed: list[YamlNode], catalogue: LooperCatalogue, warnings: list[str]
) -> list[LooperRecord]:
    """Return the records of this kind that the loop lists or that name it as their owner. Warn of unknown ids."""
    found = {}
    for node in listed:
        if record := catalogue.find(kind, read.text(node)):
            found[record.id] = record
        else:
            warnings.append(
                loop.located_message(node, f"no bridge {kind} `{one_line(read.text(node), 60)}` is defined")
            )
    owned = (
        each for each in catalogue.of_kind(kind) if str(each.get("owner_loop").value).casefold() == loop.id.casefold()
    )
    return list((found | {each.id: each for each in owned}).values())


def read_bridges(
    loop: LooperRecord, surfaces: list[YamlNode], metrics: list[YamlNode], catalogue: LooperCatalogue
) -> LoopBridges:
    """Collect the loop's surfaces, their signals and its metrics.

    `surfaces` and `metrics` are the ids that the loop lists.
    """
    bridges = LoopBridges()
    found = _attached_records(loop, SURFACE, surfaces, catalogue, bridges.warnings)
    ids = {each.id.casefold() for each in found}
    signals = [each for each in catalogue.of_kind(SIGNAL) if str(each.get("surface_id").value).casefold() in ids]
    bridges.records = [*found, *signals, *_attached_records(loop, METRIC, metrics, catalogue, bridges.warnings)]
    for record in bridges.records:
        with as_file_errors(record.file):
            {SURFACE: _add_surface, SIGNAL: _add_signal, METRIC: _add_metric}[record.kind](bridges, record)
            if record.get("reward_weight").value is not None:
                bridges.weights.append(read.number(record.get("reward_weight")))
    return bridges


def parse_surface(record: LooperRecord) -> Surface:
    with as_file_errors(record.file):
        node = record.get("bridge_level", "level")
        level = read.choice(*SURFACE_LEVELS)(YamlNode(node.line, normalise_key(read.optional_text(node) or "artifact")))
        refs = (ref.partition("#")[0].strip() for ref in read.texts(record.get("target_refs")))
        paths = paths_to_globs([ref for ref in refs if ref and "://" not in ref])
        return Surface(paths, level, read.optional_text(record.get("movement_goal")) or "")


def paths_to_globs(paths: list[str]) -> tuple[str, ...]:
    """Convert paths to globs.

    A name with no extension or wildcard may be a folder, so it also matches all below it.
    """
    globs = []
    for path in (each.strip().removeprefix("./") or "." for each in paths):
        if path == "." or path.endswith("/"):
            globs.append("**" if path == "." else f"{path}**")
        else:
            globs += [path] if "*" in path or "." in path.rpartition("/")[2][1:] else [path, f"{path}/**"]
    return tuple(dict.fromkeys(globs))


def _add_surface(bridges: LoopBridges, record: LooperRecord) -> None:
    surface = parse_surface(record)
    if surface.paths:
        bridges.surfaces[record.id] = surface
    else:
        bridges.warnings.append(f"{record.location}: {record.id} has no path in `target_refs`, so no delta is recorded")
        bridges.agent_notes.append(f"surface {record.id} ({surface.level}): {surface.goal}")


def _add_signal(bridges: LoopBridges, record: LooperRecord) -> None:
    evidence = ", ".join(read.texts(record.get("required_evidence"))) or "not said"
    failed = ", ".join(read.texts(record.get("failure_signal"))) or "not said"
    bridges.agent_notes.append(f"signal {record.id}: its evidence is {evidence}; its sign of failure is {failed}")


def _add_metric(bridges: LoopBridges, record: LooperRecord) -> None:
    command = (read.optional_text(record.get("command")) or "").strip()
    if not command:
        bridges.warnings.append(
            f"{record.location}: {record.id} has no `command` that prints it, so it is not measured"
        )
        bridges.agent_notes.append(f"metric {record.id}: its target is {', '.join(read.texts(record.get('target')))}")
        return
    if record.get("target").value is None:
        raise read.InvalidValue(record.get("target"), "a metric with a `command` needs a `target`")
    node = record.get("better", "direction")
    direction = read.choice(*_HIGHER, *_LOWER)(YamlNode(node.line, normalise_key(read.optional_text(node) or "higher")))
    bridges.metrics[record.id] = Metric(
        command, read.number(record.get("target")), "lower" if direction in _LOWER else "higher"
    )
