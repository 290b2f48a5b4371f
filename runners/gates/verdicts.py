"""Runs every gate over a range, and gives each one decision."""

from collections.abc import Iterator, Sequence
from itertools import chain

from lanes.facts import GateDecision
from lanes.git import Git
from lanes.lane import Lane
from lanes.side_effects import GATES, RULES
from lanes.site import Site
from lanes.text import one_line
from runners.gates import blueprint, commands, destruction, pinned_checks, places, secrets, size
from runners.gates.findings import Case, Finding
from runners.gates.work import Work

_INSPECTIONS = (
    places.trespasses,
    places.identity_writes,
    secrets.in_files,
    size.excesses,
    destruction.losses,
    commands.side_effects,
    blueprint.rewrites,
    pinned_checks.redefinitions,
)
_PASSED = {
    "protected_path": "every path is open to the lane",
    "dangerous_command": "no dangerous command is added",
    "large_diff": "the diff is within the limits",
    "secret_exposure": "no secret is added",
    "push_or_publish": "nothing added pushes or publishes",
    "delete_or_destructive_write": "nothing of size is destroyed",
    "network_or_spend": "nothing added provisions or spends",
    "authoritative_blueprint_write": "brief, contract, checks and lessons stand",
    "identity_level_write": "the agents' instructions are unchanged",
}


def judge_ranges(
    git: Git,
    site: Site,
    lane: Lane,
    ranges: Sequence[tuple[str, str]],
    *,
    source: str | None = None,
    dropped: Sequence[str] = (),
    found: str = "",
) -> tuple[GateDecision, ...]:
    """One decision for each gate on the ranges, each of which is linear.

    `source` is the branch as the agent left it, `dropped` the checks that would no longer be detected, and `found` a
    commit of the operator's uncommitted files.
    """
    findings: dict[Finding, str] = {}
    for old, new in ranges:
        case = Case(Work(git, old, new, found), lane, site.territory(lane.spec))
        for finding, commit in _findings(case, source):
            findings.setdefault(finding, commit)
        for line in dropped:
            findings[case.finding(blueprint.GATE, f"`{line}` would no longer be detected as a check")] = ""
    return tuple(_decision(gate, findings, lane) for gate in GATES)


def secret_in(git: Git, site: Site, lane: Lane, old: str, new: str) -> str:
    """The secret gate alone, for work that leaves the machine before it lands."""
    case = Case(Work(git, old, new), lane, site.territory(lane.spec))
    in_files = (each for diff in (case.work.net, *case.work.commits) for each in secrets.in_files(case, diff))
    in_messages = (each for message in case.work.messages.values() for each in secrets.in_message(case, message))
    found = (each.objection.reason for each in chain(in_files, in_messages) if not each.allowed)
    return one_line(secrets.redacted(next(found, "")), 240)


def _findings(case: Case, source: str | None) -> Iterator[tuple[Finding, str]]:
    """Each with the commit to name. Those of the net diff come first, and need none."""
    work = case.work
    single_commits = [(diff, diff.commit) for diff in work.commits if len(work.commits) > 1]
    for diff, commit in [(work.net, ""), *single_commits]:
        yield from ((finding, commit) for inspect in _INSPECTIONS for finding in inspect(case, diff))
    if source:
        yield from ((finding, "") for finding in blueprint.limit_changes(case, source))
    for commit, message in work.messages.items():
        yield from ((finding, commit) for finding in secrets.in_message(case, message))


def _decision(gate: str, found: dict[Finding, str], lane: Lane) -> GateDecision:
    own = [finding for finding in found if finding.objection.gate == gate]
    if not own:
        return GateDecision(gate, "passed", _PASSED[gate])
    held = [finding for finding in own if not finding.allowed]
    first, *others = held or own
    commit = found[first]
    reason = one_line(secrets.redacted(first.objection.reason), 240) + (f", in commit {commit[:8]}" if commit else "")
    # A single commit mostly repeats the net diff in other figures.
    if more := sum(found[other] == commit for other in others):
        reason += f" (and {more} more)"
    if held:
        advice = "if it is real, reject the work and revoke it; if not, " * (gate == "secret_exposure")
        return GateDecision(gate, "held", f"{reason}; {advice}allow it {first.objection.way}")
    names = [name for name in lane.policy.allow if RULES.get(name, name) == gate]
    return GateDecision(gate, "allowed", f"{reason}; allowed by `allow: [{', '.join(names)}]`")
