"""Converts one LoopSpec into lane settings."""

from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from msgspec import Struct

from lanes import setting_values as read
from lanes.bridge import PRECONDITIONS, RESUME_EVENTS, TRIGGERS, Trigger
from lanes.budget import USD
from lanes.layouts.looper import funding
from lanes.layouts.looper.bridges import bridges_of, globs_of, surface_of
from lanes.layouts.looper.catalogue import Catalogue
from lanes.layouts.looper.records import (
    CHECKLIST_KEYS,
    SURFACE,
    Record,
    entries_of,
    fields_of,
    refusals_in,
    spelling,
)
from lanes.markdown import is_placeholder
from lanes.pattern import Pattern
from lanes.reward import USUAL_WORTH, Reward
from lanes.settings import Policy
from lanes.text import one_line
from lanes.yaml_tree import Node

# The share of the envelope's dollars that is the no-reward budget of a loop that pauses on one but gives no amount.
BARREN_SHARE = 0.25

_LEASES = ("lease", "resource_lease")
_THRESHOLDS = ("pause_threshold", "pause_thresholds", "no_reward")
_FIELDS = (
    *("loop_id", "id", "name", "description", "status", "state", "attach_to", "purpose", "trigger", "triggers"),
    *("preconditions", "resource_envelope_ref", "max_parallel_attempts", "owned_paths", "forbidden_paths"),
    *("validators", "reward_model", "pause_resume", "instrument_set", "privacy_class", "monitoring_evidence"),
    *(*CHECKLIST_KEYS, *_LEASES, *_THRESHOLDS),
)
_ATTACHMENTS = ("bridge_surface_ids", "bridge_metric_ids", "dag_node_ids", *CHECKLIST_KEYS)
_CLASSES: dict[str, Reward] = {f"{each}_rewards": each for each in ("primary", "secondary", "weak", "negative")}
_PAUSES = (
    *("no_reward_budget_exhausted", "no_reward_attempt_limit_reached", "validator_missing"),
    *("budget_exhausted", "resource_envelope_exhausted"),
)
_BLANK = Pattern(r"(?<![\w<])<[A-Za-z][\w -]*[A-Za-z]>(?![\w>]| +[\w/.])")  # not `sort <in >out`
_QUOTED = Pattern(r"""'[^']*'|"[^"]*"|\s#.*""")  # quoted strings and comments


class Loop(Struct):
    """A parsed LoopSpec."""

    record: Record
    purpose: str = ""
    checklist: str = ""
    nodes: tuple[str, ...] = ()
    owns: tuple[str, ...] = ()
    envelope: str = ""
    given: dict[str, Any] = {}  # fields of LaneSettings
    is_attached: bool = False  # it has an item, a bridge surface or a metric
    is_standing: bool = False  # it runs when a trigger fires, and so is never done
    halted: str = ""  # why its own record keeps it from running
    unfilled: str = ""  # which placeholder is still to be filled in
    told: list[str] = []  # what the engine cannot act on, and passes to the agent
    faults: list[str] = []


def read_loop(record: Record, catalogue: Catalogue, root: Path, now: float) -> Loop:
    """Parse a loop's record. Raises FileError for an invalid value, and collects lesser problems as warnings."""
    with refusals_in(record.file):
        return _Reader(record, catalogue, root).read(now)


class _Reader:
    def __init__(self, record: Record, catalogue: Catalogue, root: Path) -> None:
        self.record, self.catalogue, self.root = record, catalogue, root
        self.loop = Loop(record)
        self.given = self.loop.given

    def read(self, now: float) -> Loop:
        record, loop = self.record, self.loop
        self._section(Node(record.line, record.fields), _FIELDS)
        loop.purpose = "\n".join(self._filled(record.get("purpose", "description"))).strip()
        loop.owns = globs_of(self._filled(record.get("owned_paths")))
        if forbidden := self._filled(record.get("forbidden_paths")):
            self.given["forbidden"] = globs_of(forbidden)
        if checks := tuple(dict.fromkeys(self._validators())):
            self.given["checks"] = checks
        self.given["workers"] = read.optional(read.positive)(record.get("max_parallel_attempts")) or 1
        state = spelling(read.optional_text(record.get("status", "state")) or "")
        if state.startswith(("draft", "paused", "retired", "disabled")):
            loop.halted = f"{record.place} says that the loop is {one_line(state, 60)}"
        declared = list(self._triggers(record.get("trigger", "triggers")))
        self._attachments(declared)
        self._preconditions()
        self._envelope(now)
        self._pause_rules()
        self._rewards()
        self._instruments()
        return loop

    def _warn(self, node: Node, text: str) -> None:
        self.loop.faults.append(self.record.remark(node, text))

    def _leave_to_agent(self, node: Node, what: str, name: str) -> None:
        """Warn that the engine cannot act on this part of the spec, and pass it to the agent instead."""
        self._warn(node, f"no program can act on the {what} `{one_line(name, 80)}`; the agent is told of it")
        self.loop.told.append(f"{what}: {name}")

    def _section(self, node: Node, known: Collection[str]) -> Record:
        """Wrap a mapping as a record, and warn of each key that is not in `known`."""
        fields = fields_of(node)
        for key, child in fields.items():
            if key not in known:
                hint = read.suggestion(key, known)
                suffix = f"; {hint}" if hint.endswith("?") else ""
                self._warn(child, f"`{one_line(key, 60)}` is not read{suffix}")
        return Record("", "", self.record.file, node.line, fields)

    def _filled(self, node: Node) -> list[str]:
        """Return the node's non-blank strings, and mark the loop as unfilled if one is a placeholder."""
        for entry in entries_of(node):
            if read.text(entry).strip() and is_placeholder(read.text(entry)):
                self._note_blank(self.record, entry)
        return [text for text in read.texts(node) if text.strip()]

    def _note_blank(self, record: Record, node: Node) -> None:
        self.loop.unfilled = self.loop.unfilled or record.remark(node, f"fill in `{one_line(read.text(node), 60)}`")

    def _command(self, record: Record, node: Node) -> str:
        """Return the node's shell command, and mark the loop as unfilled if it contains a placeholder."""
        command = read.shell_lines(Node(node.line, read.text(node)))[0].strip()
        if is_placeholder(command) or _BLANK.search(_QUOTED.sub("", command)):
            self._note_blank(record, node)
        return command

    def _names(self, node: Node, known: Collection[str], what: str) -> Iterator[str]:
        """Yield the known names that a list has, or that a map sets to true. Unknown names are passed to the agent."""
        for name, value in _pairs(node):
            if spelling(name) not in known:
                self._leave_to_agent(value, what, name)
            elif value.value is None or read.switch(value):
                yield spelling(name)

    def _validators(self) -> Iterator[str]:
        """Yield the validators' commands, the cheap ones first and the expensive ones last."""
        node = self.record.get("validators")
        tiers = fields_of(node) if isinstance(node.value, dict) else {"cheap": node}
        for tier in sorted(tiers, key=lambda tier: (tier != "cheap", tier == "expensive")):
            for entry in entries_of(tiers[tier]):
                command = fields_of(entry).get("command") if isinstance(entry.value, dict) else entry
                if command is None:
                    raise read.Refusal(entry, "a validator needs a `command`")
                yield self._command(self.record, command)

    def _triggers(self, node: Node) -> Iterator[tuple[str, Node]]:
        """Yield the kind and the value of each trigger that the engine knows. Any trigger marks the loop as
        triggered.
        """
        for name, value in _pairs(node):
            is_group = spelling(name) == "any" or (spelling(name) == "all" and len(list(_pairs(value))) == 1)
            for kind, given in _pairs(value) if is_group else [(name, value)]:
                self.loop.is_standing = True
                if spelling(kind) in TRIGGERS:
                    yield from ((spelling(kind), each) for each in entries_of(given) or [given])
                else:
                    self._leave_to_agent(given, "trigger", kind)

    def _attachments(self, declared: list[tuple[str, Node]]) -> None:
        """Read the loop's items, checklist, surfaces and metrics, and resolve its triggers against those metrics."""
        loop, attach = self.loop, self._section(self.record.get("attach_to"), _ATTACHMENTS)
        loop.nodes = tuple(each.strip() for each in self._filled(attach.get("dag_node_ids")))
        for holder in (self.record, attach):
            for path in read.inner_paths(holder.get(*CHECKLIST_KEYS))[:1]:
                loop.checklist = Path(path).as_posix()
        watched = [node for kind, node in declared if kind == "metric_below_target" and node.value]
        listed = {read.text(each): each for each in (*watched, *entries_of(attach.get("bridge_metric_ids")))}
        surfaces = entries_of(attach.get("bridge_surface_ids"))
        bridges = bridges_of(self.record, surfaces, list(listed.values()), self.catalogue)
        loop.is_attached = bool(loop.nodes or bridges.records)
        loop.faults += bridges.faults
        loop.told += bridges.told
        for record in bridges.records:
            if record.id in bridges.metrics:
                with refusals_in(record.file):
                    self._command(record, record.get("command"))
        # The operator must approve a change to an identity-level surface, whichever loop makes it.
        every = {each.id: surface_of(each) for each in self.catalogue.all(SURFACE)}
        guarded = {name: each for name, each in every.items() if each.level == "identity" and each.paths}
        triggers = list(self._sensed(declared, bridges.metrics))
        if not loop.is_standing:
            triggers = [Trigger("metric_below_target", name) for name in bridges.metrics]
            loop.is_standing = bool(triggers)
        found = {
            "metrics": bridges.metrics,
            "surfaces": bridges.surfaces | guarded,
            "triggers": tuple(triggers),
            "priority": max(bridges.weights, default=0),
        }
        self.given |= {key: value for key, value in found.items() if value}

    def _sensed(self, declared: list[tuple[str, Node]], metrics: Collection[str]) -> Iterator[Trigger]:
        """Yield the declared triggers that the engine can evaluate, and pass the others to the agent."""
        measured = {name.casefold(): name for name in metrics}
        for kind, node in declared:
            value = read.optional_text(node) or ""
            if kind == "evidence_stale_days":
                yield Trigger(kind, str(read.above_zero(node)))
            elif kind == "gate_failed" or (metrics and not value):
                yield Trigger(kind, value)
            elif value.casefold() in measured:
                yield Trigger(kind, measured[value.casefold()])
            else:
                self._leave_to_agent(node, "trigger", f"{kind} {value}".strip())

    def _preconditions(self) -> None:
        for name in self._names(self.record.get("preconditions"), PRECONDITIONS, "precondition"):
            self._require(name)

    def _require(self, name: str) -> None:
        self.given["requires"] = tuple(dict.fromkeys([*self.given.get("requires", ()), name]))

    def _envelope(self, now: float) -> None:
        named = self.record.get("resource_envelope_ref")
        if envelope := funding.envelope_of(self.record, self.catalogue):
            self.loop.envelope = envelope.id
            self.given["budget"] = funding.budget_of(envelope, self.root, now)
            if not funding.is_active(envelope):
                self.loop.faults.append(f"{envelope.place}: {envelope.id} is not active, so it pays for no run")
        elif named.value:
            self._warn(named, f"no envelope `{one_line(read.text(named), 60)}` is defined; the loop needs a budget")
            self._require("resource_envelope_available")
        if lease := funding.lease_of(self.record.get(*_LEASES), self._warn):
            self.given["lease"] = lease

    def _pause_rules(self) -> None:
        rules = self._section(self.record.get("pause_resume"), ("pause_when", "resume_when", *_THRESHOLDS))
        thresholds = funding.thresholds_of(self.record.get(*_THRESHOLDS), self._warn)
        thresholds |= funding.thresholds_of(rules.get(*_THRESHOLDS), self._warn)
        pauses = list(self._names(rules.get("pause_when"), _PAUSES, "pause rule"))
        if "validator_missing" in pauses:
            self._require("validator_exists")
        if "no_reward_budget_exhausted" in pauses and not thresholds.keys() - Policy().no_reward.keys():
            envelope = funding.envelope_of(self.record, self.catalogue)
            if envelope and (dollars := funding.limits_of(envelope).get(USD)):
                thresholds[USD] = dollars * BARREN_SHARE
            else:
                self._warn(rules.get("pause_when"), "there is no no-reward budget; set `pause_threshold: {usd: 8}`")
        if thresholds:
            self.given["no_reward"] = Policy().no_reward | thresholds
        if events := tuple(self._names(rules.get("resume_when"), RESUME_EVENTS, "resume event")):
            self.given["resume_when"] = events

    def _rewards(self) -> None:
        """Read the reward model. If it names a primary or secondary event, that class's other default events become
        weak.
        """
        model = self._section(self.record.get("reward_model"), _CLASSES)
        worth = {
            event: reward
            for key, reward in _CLASSES.items()
            for event in self._names(model.get(key), USUAL_WORTH, f"{reward} reward")
        }
        narrowed = {"primary", "secondary"} & set(worth.values())
        if worth:
            self.given["rewards"] = {event: "weak" for event, usual in USUAL_WORTH.items() if usual in narrowed} | worth

    def _instruments(self) -> None:
        kinds = fields_of(self.record.get("instrument_set")).values()
        self.given["instruments"] = globs_of([path for node in kinds for path in read.texts(node)])


def _pairs(node: Node) -> Iterator[tuple[str, Node]]:
    """Yield each name in a list or a map with its value, which is an empty node for a plain list entry."""
    for entry in entries_of(node):
        if isinstance(entry.value, dict):
            yield from entry.value.items()
        else:
            yield read.text(entry), Node(entry.line, None)
