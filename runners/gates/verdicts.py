"""Runs all gates over ranges of commits, and produces one decision per gate."""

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
    """Return one decision per gate for the `(old, new)` commit ranges, each of which must be linear.

    `agent_tip` is the branch as the agent left it. `dropped_checks` are the checks that would no longer be detected.
    `operator_commit` is a commit of the operator's uncommitted files.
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
    """Run only the secret gate, and return the reason for its first finding that is not allowed, or "".

    This is for work that is pushed to a remote before it lands.
    """
    case = Case(Work(git, old, new), lane, site.territory(lane.spec))
    in_files = (each for diff in (case.work.net, *case.work.commits) for each in secrets.in_files(case, diff))
    in_messages = (each for message in case.work.messages.values() for each in secrets.in_message(case, message))
    found = (each.objection.reason for each in chain(in_files, in_messages) if not each.allowed)
    return one_line(secrets.redacted(next(found, "")), 240)


def _findings(case: Case, source: str | None) -> Iterator[tuple[Finding, str]]:
    """Yield each finding with the commit to name in its reason. The net diff's findings come first, with none."""
    work = case.work
    single_commits = [(diff, diff.commit) for diff in work.commits if len(work.commits) > 1]
    for diff, commit in [(work.net, ""), *single_commits]:
        yield from ((finding, commit) for inspect in _INSPECTIONS for finding in inspect(case, diff))
    if source:
        yield from ((finding, "") for finding in blueprint.limit_changes(case, source))
    for commit, message in work.messages.items():
        yield from ((finding, commit) for finding in secrets.in_message(case, message))


def _decision(gate: str, found: dict[Finding, str], lane: Lane) -> GateDecision:
    """Combine one gate's findings into its decision: passed, held or allowed."""
    own = [finding for finding in found if finding.objection.gate == gate]
    if not own:
        return GateDecision(gate, "passed", _PASSED[gate])
    held = [finding for finding in own if not finding.allowed]
    first, *others = held or own
    commit = found[first]
    reason = one_line(secrets.redacted(first.objection.reason), 240) + (f", in commit {commit[:8]}" if commit else "")
    # Count only the same diff's findings: those of single commits mostly repeat the net diff's.
    if more := sum(found[other] == commit for other in others):
        reason += f" (and {more} more)"
    if held:
        advice = "if it is real, reject the work and revoke it; if not, " if gate == "secret_exposure" else ""
        return GateDecision(gate, "held", f"{reason}; {advice}allow it {first.objection.way}")
    names = [name for name in lane.policy.allow if RULES.get(name, name) == gate]
    return GateDecision(gate, "allowed", f"{reason}; allowed by `allow: [{', '.join(names)}]`")
