"""Converts one LoopSpec into lane settings."""

import re
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from msgspec import Struct

from lanes.formats.markdown import is_placeholder
from lanes.formats.yaml_tree import YamlNode
from lanes.layouts.looper import budgets
from lanes.layouts.looper.bridges import parse_surface, paths_to_globs, read_bridges
from lanes.layouts.looper.catalogue import LooperCatalogue
from lanes.layouts.looper.records import (
    CHECKLIST_KEYS,
    SURFACE,
    LooperRecord,
    as_file_errors,
    entries_of,
    fields_of,
    normalise_key,
)
from lanes.model.spending.budget import USD
from lanes.model.spending.metrics import PRECONDITIONS, RESUME_EVENTS, TRIGGERS, RunTrigger
from lanes.model.spending.reward import DEFAULT_REWARDS, Reward
from lanes.settings import values as read
from lanes.settings.schema import EffectiveSettings
from lanes.util.text import one_line

# The share of the envelope's dollars that is the no-reward budget of a loop that pauses on one but gives no amount.
NO_REWARD_SHARE = 0.25

_LEASES = ("lease", "resource_lease")
_THRESHOLDS = ("pause_threshold", "pause_thresholds", "no_reward")
_FIELDS = (
    *("loop_id", "id", "name", "description", "status", "state", "attach_to", "purpose", "trigger", "triggers"),
    *("preconditions", "resource_envelope_ref", "max_parallel_attempts", "owned_paths", "forbidden_paths"),
    *("validators", "reward_model", "pause_resume", "instrument_set", "privacy_class", "monitoring_evidence"),
    *(*CHECKLIST_KEYS, *_LEASES, *_THRESHOLDS),
)
_ATTACHMENTS = ("bridge_surface_ids", "bridge_metric_ids", "dag_node_ids", *CHECKLIST_KEYS)
_REWARD_CLASSES: dict[str, Reward] = {f"{each}_rewards": each for each in ("primary", "secondary", "weak", "negative")}
_PAUSE_RULES = (
    *("no_reward_budget_exhausted", "no_reward_attempt_limit_reached", "validator_missing"),
    *("budget_exhausted", "resource_envelope_exhausted"),
)
_PLACEHOLDER = re.compile(r"(?<![\w<])<[A-Za-z][\w -]*[A-Za-z]>(?![\w>]| +[\w/.])")  # not `sort <in >out`
_QUOTED = re.compile(r"""'[^']*'|"[^"]*"|\s#.*""")  # quoted strings and comments


class LoopSpec(Struct):
    """A parsed LoopSpec."""

    record: LooperRecord
    purpose: str = ""
    checklist: str = ""
    item_ids: tuple[str, ...] = ()
    owns: tuple[str, ...] = ()
    envelope_id: str = ""
    settings: dict[str, Any] = {}  # fields of EffectiveSettings
    is_attached: bool = False  # it has an item, a bridge surface or a metric
    is_triggered: bool = False  # it runs when a trigger fires, and so is never done
    halt_reason: str | None = None  # why its own record keeps it from running
    unfilled: str | None = None  # which placeholder is still to be filled in
    agent_notes: list[str] = []  # what the engine cannot act on, and passes to the agent
    warnings: list[str] = []


def read_loop(record: LooperRecord, catalogue: LooperCatalogue, root: Path, now: float) -> LoopSpec:
    """Parse a loop's record. Raises FileError for an invalid value, and collects lesser problems as warnings."""
    with as_file_errors(record.file):
        return _LoopSpecReader(record, catalogue, root).read(now)


class _LoopSpecReader:
    def __init__(self, record: LooperRecord, catalogue: LooperCatalogue, root: Path) -> None:
        self.record, self.catalogue, self.root = record, catalogue, root
        self.loop = LoopSpec(record)
        self.settings = self.loop.settings

    def read(self, now: float) -> LoopSpec:
        record, loop = self.record, self.loop
        self._section(YamlNode(record.line, record.fields), _FIELDS)
        loop.purpose = "\n".join(self._read_texts(record.get("purpose", "description"))).strip()
        loop.owns = paths_to_globs(self._read_texts(record.get("owned_paths")))
        if forbidden := self._read_texts(record.get("forbidden_paths")):
            self.settings["forbidden"] = paths_to_globs(forbidden)
        if checks := tuple(dict.fromkeys(self._validator_commands())):
            self.settings["checks"] = checks
        self.settings["workers"] = read.optional(read.positive_int)(record.get("max_parallel_attempts")) or 1
        state = normalise_key(read.optional_text(record.get("status", "state")) or "")
        if state.startswith(("draft", "paused", "retired", "disabled")):
            loop.halt_reason = f"{record.location} says that the loop is {one_line(state, 60)}"
        declared = list(self._declared_triggers(record.get("trigger", "triggers")))
        self._read_attachments(declared)
        self._read_preconditions()
        self._read_envelope(now)
        self._read_pause_rules()
        self._read_rewards()
        self._read_instruments()
        return loop

    def _warn(self, node: YamlNode, text: str) -> None:
        self.loop.warnings.append(self.record.located_message(node, text))

    def _leave_to_agent(self, node: YamlNode, what: str, name: str) -> None:
        """Warn that the engine cannot act on this part of the spec, and pass it to the agent instead."""
        self._warn(node, f"no program can act on the {what} `{one_line(name, 80)}`; the agent is told of it")
        self.loop.agent_notes.append(f"{what}: {name}")

    def _section(self, node: YamlNode, known: Collection[str]) -> LooperRecord:
        """Wrap a mapping as a record, and warn of each key that is not in `known`."""
        fields = fields_of(node)
        for key, child in fields.items():
            if key not in known:
                suffix = f"; did you mean `{closest}`?" if (closest := read.closest_word(key, known)) else ""
                self._warn(child, f"`{one_line(key, 60)}` is not read{suffix}")
        return LooperRecord("", "", self.record.file, node.line, fields)

    def _read_texts(self, node: YamlNode) -> list[str]:
        """Return the node's non-blank strings, and mark the loop as unfilled if one is a placeholder."""
        for entry in entries_of(node):
            if read.text(entry).strip() and is_placeholder(read.text(entry)):
                self._mark_unfilled(self.record, entry)
        return [text for text in read.texts(node) if text.strip()]

    def _mark_unfilled(self, record: LooperRecord, node: YamlNode) -> None:
        self.loop.unfilled = self.loop.unfilled or record.located_message(
            node, f"fill in `{one_line(read.text(node), 60)}`"
        )

    def _read_command(self, record: LooperRecord, node: YamlNode) -> str:
        """Return the node's shell command, and mark the loop as unfilled if it contains a placeholder."""
        command = read.shell_lines(YamlNode(node.line, read.text(node)))[0].strip()
        if is_placeholder(command) or _PLACEHOLDER.search(_QUOTED.sub("", command)):
            self._mark_unfilled(record, node)
        return command

    def _enabled_names(self, node: YamlNode, known: Collection[str], what: str) -> Iterator[str]:
        """Yield the known names that a list has, or that a map sets to true. Unknown names are passed to the agent."""
        for name, value in _named_values(node):
            if normalise_key(name) not in known:
                self._leave_to_agent(value, what, name)
            elif value.value is None or read.boolean(value):
                yield normalise_key(name)

    def _validator_commands(self) -> Iterator[str]:
        """Yield the validators' commands, the cheap ones first and the expensive ones last."""
        node = self.record.get("validators")
        tiers = fields_of(node) if isinstance(node.value, dict) else {"cheap": node}
        for tier in sorted(tiers, key=lambda tier: (tier != "cheap", tier == "expensive")):
            for entry in entries_of(tiers[tier]):
                command = fields_of(entry).get("command") if isinstance(entry.value, dict) else entry
                if command is None:
                    raise read.InvalidValue(entry, "a validator needs a `command`")
                yield self._read_command(self.record, command)

    def _declared_triggers(self, node: YamlNode) -> Iterator[tuple[str, YamlNode]]:
        """Yield the kind and the value of each trigger that the engine knows.

        Any trigger, known or not, marks the loop as triggered.
        """
        for name, value in _named_values(node):
            is_group = normalise_key(name) == "any" or (
                normalise_key(name) == "all" and len(list(_named_values(value))) == 1
            )
            for kind, given in _named_values(value) if is_group else [(name, value)]:
                self.loop.is_triggered = True
                if normalise_key(kind) in TRIGGERS:
                    yield from ((normalise_key(kind), each) for each in entries_of(given) or [given])
                else:
                    self._leave_to_agent(given, "trigger", kind)

    def _read_attachments(self, declared: list[tuple[str, YamlNode]]) -> None:
        """Read the loop's items, checklist, surfaces and metrics, and resolve its triggers against those metrics."""
        loop, attach = self.loop, self._section(self.record.get("attach_to"), _ATTACHMENTS)
        loop.item_ids = tuple(each.strip() for each in self._read_texts(attach.get("dag_node_ids")))
        for holder in (self.record, attach):
            for path in read.repo_paths(holder.get(*CHECKLIST_KEYS))[:1]:
                loop.checklist = Path(path).as_posix()
        watched = [node for kind, node in declared if kind == "metric_below_target" and node.value]
        listed = {read.text(each): each for each in (*watched, *entries_of(attach.get("bridge_metric_ids")))}
        surfaces = entries_of(attach.get("bridge_surface_ids"))
        bridges = read_bridges(self.record, surfaces, list(listed.values()), self.catalogue)
        loop.is_attached = bool(loop.item_ids or bridges.records)
        loop.warnings += bridges.warnings
        loop.agent_notes += bridges.agent_notes
        for record in bridges.records:
            if record.id in bridges.metrics:
                with as_file_errors(record.file):
                    self._read_command(record, record.get("command"))
        # The operator must approve a change to an identity-level surface, whichever loop makes it.
        all_surfaces = {each.id: parse_surface(each) for each in self.catalogue.of_kind(SURFACE)}
        guarded = {name: each for name, each in all_surfaces.items() if each.level == "identity" and each.paths}
        triggers = list(self._usable_triggers(declared, bridges.metrics))
        if not loop.is_triggered:
            triggers = [RunTrigger("metric_below_target", name) for name in bridges.metrics]
            loop.is_triggered = bool(triggers)
        found = {
            "metrics": bridges.metrics,
            "surfaces": bridges.surfaces | guarded,
            "triggers": tuple(triggers),
            "priority": max(bridges.weights, default=0),
        }
        self.settings |= {key: value for key, value in found.items() if value}

    def _usable_triggers(self, declared: list[tuple[str, YamlNode]], metrics: Collection[str]) -> Iterator[RunTrigger]:
        """Yield the declared triggers that the engine can evaluate, and pass the others to the agent."""
        measured = {name.casefold(): name for name in metrics}
        for kind, node in declared:
            value = read.optional_text(node) or ""
            if kind == "evidence_stale_days":
                yield RunTrigger(kind, str(read.above_zero(node)))
            elif kind == "gate_failed" or (metrics and not value):
                yield RunTrigger(kind, value)
            elif value.casefold() in measured:
                yield RunTrigger(kind, measured[value.casefold()])
            else:
                self._leave_to_agent(node, "trigger", f"{kind} {value}".strip())

    def _read_preconditions(self) -> None:
        for name in self._enabled_names(self.record.get("preconditions"), PRECONDITIONS, "precondition"):
            self._require(name)

    def _require(self, name: str) -> None:
        self.settings["requires"] = tuple(dict.fromkeys([*self.settings.get("requires", ()), name]))

    def _read_envelope(self, now: float) -> None:
        named = self.record.get("resource_envelope_ref")
        if envelope := budgets.find_envelope(self.record, self.catalogue):
            self.loop.envelope_id = envelope.id
            self.settings["budget"] = budgets.remaining_budget(envelope, self.root, now)
            if not budgets.is_active(envelope):
                self.loop.warnings.append(f"{envelope.location}: {envelope.id} is not active, so it pays for no run")
        elif named.value:
            self._warn(named, f"no envelope `{one_line(read.text(named), 60)}` is defined; the loop needs a budget")
            self._require("resource_envelope_available")
        if lease := budgets.parse_lease(self.record.get(*_LEASES), self._warn):
            self.settings["lease"] = lease

    def _read_pause_rules(self) -> None:
        rules = self._section(self.record.get("pause_resume"), ("pause_when", "resume_when", *_THRESHOLDS))
        thresholds = budgets.parse_thresholds(self.record.get(*_THRESHOLDS), self._warn)
        thresholds |= budgets.parse_thresholds(rules.get(*_THRESHOLDS), self._warn)
        pauses = list(self._enabled_names(rules.get("pause_when"), _PAUSE_RULES, "pause rule"))
        if "validator_missing" in pauses:
            self._require("validator_exists")
        if "no_reward_budget_exhausted" in pauses and not thresholds.keys() - EffectiveSettings().no_reward.keys():
            envelope = budgets.find_envelope(self.record, self.catalogue)
            if envelope and (dollars := budgets.parse_limits(envelope).get(USD)):
                thresholds[USD] = dollars * NO_REWARD_SHARE
            else:
                self._warn(rules.get("pause_when"), "there is no no-reward budget; set `pause_threshold: {usd: 8}`")
        if thresholds:
            self.settings["no_reward"] = EffectiveSettings().no_reward | thresholds
        if events := tuple(self._enabled_names(rules.get("resume_when"), RESUME_EVENTS, "resume event")):
            self.settings["resume_when"] = events

    def _read_rewards(self) -> None:
        """Read the reward model.

        If it names a primary or secondary event, that class's other default events become weak.
        """
        model = self._section(self.record.get("reward_model"), _REWARD_CLASSES)
        worth = {
            event: reward
            for key, reward in _REWARD_CLASSES.items()
            for event in self._enabled_names(model.get(key), DEFAULT_REWARDS, f"{reward} reward")
        }
        narrowed = {"primary", "secondary"} & set(worth.values())
        if worth:
            self.settings["rewards"] = {
                event: "weak" for event, usual in DEFAULT_REWARDS.items() if usual in narrowed
            } | worth

    def _read_instruments(self) -> None:
        kinds = fields_of(self.record.get("instrument_set")).values()
        self.settings["instruments"] = paths_to_globs([path for node in kinds for path in read.texts(node)])


def _named_values(node: YamlNode) -> Iterator[tuple[str, YamlNode]]:
    """Yield each name in a list or a map with its value, which is an empty node for a plain list entry."""
    for entry in entries_of(node):
        if isinstance(entry.value, dict):
            yield from entry.value.items()
        else:
            yield read.text(entry), YamlNode(entry.line, None)
