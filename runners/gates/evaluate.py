"""Runs all gates over ranges of commits, and produces one decision per gate."""

from collections.abc import Iterator, Sequence
from itertools import chain

from lanes.backlogs.ticking import differs_only_in_marks
from lanes.model.side_effects import DIFF_GATES, GATE_BY_RULE
from lanes.reader.repo_state import RepoState
from lanes.record.facts import GateDecision
from lanes.repo.git import Git
from lanes.state.worker import Worker
from lanes.util.masking import mask
from lanes.util.secret_patterns import redact_secrets
from lanes.util.text import first_line, format_count, format_names, one_line
from runners.gates import blueprint, data_loss, diff_size, pinned_checks, protected_paths, secrets, side_effects
from runners.gates.commit_range import CommitDiff, CommitRange
from runners.gates.findings import GateContext, GateFinding, gate_finding

_GATE_FUNCTIONS = (
    protected_paths.check_protected_paths,
    protected_paths.check_identity_writes,
    protected_paths.check_ci_changes,
    secrets.check_files,
    diff_size.check_size,
    data_loss.check_data_loss,
    side_effects.check_side_effects,
    blueprint.check_blueprints,
    pinned_checks.check_pinned_checks,
)
_PASS_REASONS = {
    "protected_path": "it changes only paths that the lane may change",
    "dangerous_command": "no dangerous command is added",
    "large_diff": "the diff is within the limits",
    "secret_exposure": "no secret is added",
    "push_or_publish": "nothing added pushes or publishes",
    "delete_or_destructive_write": "no large amount of data is deleted",
    "network_or_spend": "nothing added changes infrastructure or spends money",
    "authoritative_blueprint_write": "the brief, the task, the checks and the lessons are intact",
    "identity_level_write": "the agents' instructions are unchanged",
}


def evaluate_gates(
    git: Git,
    repo_state: RepoState,
    worker: Worker,
    ranges: Sequence[tuple[str, str]],
    *,
    agent_tip: str | None = None,
    dropped_checks: Sequence[str] = (),
    dropped_steps: Sequence[str] = (),
    operator_commit: str = "",
) -> tuple[GateDecision, ...]:
    """Return one decision per gate for the `(old, new)` commit ranges, each of which must be linear.

    `agent_tip` is the branch as the agent left it. `dropped_checks` are the checks that would no longer be detected.
    `dropped_steps` are those without which the work claims to be done.
    `operator_commit` is a commit of the operator's uncommitted files.
    """
    findings: dict[GateFinding, str | None] = {}
    for old, new in ranges:
        context = GateContext(CommitRange(git, old, new, operator_commit), worker, repo_state.path_rules(worker.spec))
        for finding, commit in _collect_findings(context, agent_tip):
            findings.setdefault(finding, commit)
        for line in dropped_checks:
            findings[context.finding(blueprint.GATE, f"`{line}` would no longer be detected as a check")] = None
    if dropped_steps:
        names = format_names([first_line(step, 40) for step in dropped_steps])
        reason = f"claims to be done, with {format_count(len(dropped_steps), 'step')} dropped from the plan: {names}"
        findings = {gate_finding(worker, blueprint.GATE, reason): None} | findings
    return tuple(_decide(gate, findings, worker) for gate in DIFF_GATES)


def find_secret(git: Git, repo_state: RepoState, worker: Worker, old: str, new: str) -> str | None:
    """Run only the secret gate, and return the reason for its first finding that is not allowed, or None.

    This is for the operator's own commits on the base, which are pushed to a remote without a landing.
    """
    commit_range = CommitRange(git, old, new)
    context = GateContext(commit_range, worker, repo_state.path_rules(worker.spec))
    in_files = (secrets.check_files(context, diff) for diff in (commit_range.net_diff, *commit_range.commit_diffs))
    in_messages = (secrets.check_message(context, message) for message in commit_range.messages.values())
    findings = chain.from_iterable(chain(in_files, in_messages))
    return next((_safe_reason(finding) for finding in findings if not finding.allowed), None)


def _safe_reason(finding: GateFinding) -> str:
    """Return the finding's reason as one short line, without any secret that it quotes."""
    return one_line(redact_secrets(mask(finding.denial.reason)), 240)


def _collect_findings(context: GateContext, agent_tip: str | None) -> Iterator[tuple[GateFinding, str | None]]:
    """Yield each finding with the commit to name in its reason. The net diff's findings come first, with None."""
    commit_range = context.commit_range
    single_commits = [(diff, diff.commit) for diff in commit_range.commit_diffs if len(commit_range.commit_diffs) > 1]
    for diff, commit in [(commit_range.net_diff, None), *single_commits]:
        work = _without_backlog_ticks(context, diff)
        for inspect in _GATE_FUNCTIONS:
            ignores_misplaced = commit and inspect is protected_paths.check_protected_paths
            seen = _without_misplaced_files(context, work) if ignores_misplaced else work
            yield from ((finding, commit) for finding in inspect(context, seen))
    if agent_tip:
        yield from ((finding, None) for finding in blueprint.check_run_limit(context, agent_tip))
    for commit, message in commit_range.messages.items():
        yield from ((finding, commit) for finding in secrets.check_message(context, message))


def _without_misplaced_files(context: GateContext, diff: CommitDiff) -> CommitDiff:
    """Leave out a claim or a question that was committed in another lane's place. A later commit takes it away."""
    paths = context.worker.spec.paths
    misplaced = {(name,) for name in (*paths.misplaced_done, *paths.misplaced_blocked)}
    return diff._replace(changes=[each for each in diff.changes if each.paths not in misplaced]) if misplaced else diff


def _without_backlog_ticks(context: GateContext, diff: CommitDiff) -> CommitDiff:
    """Leave out the item's tick in its backlog. The engine writes that, wherever the file is."""
    in_backlog = [change for change in diff.changes if change.paths == (context.worker.spec.paths.source,)]
    ticks = [
        each.change
        for each in (context.commit_range.with_contents(in_backlog) if in_backlog else ())
        if differs_only_in_marks(each.before, each.after)
    ]
    return diff._replace(changes=[change for change in diff.changes if change not in ticks]) if ticks else diff


def _decide(gate: str, findings: dict[GateFinding, str | None], worker: Worker) -> GateDecision:
    """Combine one gate's findings into its decision: passed, held or allowed."""
    gate_findings = [finding for finding in findings if finding.denial.gate == gate]
    if not gate_findings:
        return GateDecision(gate, "passed", _PASS_REASONS[gate])
    held = [finding for finding in gate_findings if not finding.allowed]
    first, *others = held or gate_findings
    commit = findings[first]
    reason = _safe_reason(first)
    if commit:
        reason += f", in commit {commit[:8]}"
    # Count only the same diff's findings: those of single commits mostly repeat the net diff's.
    if more := sum(findings[other] == commit for other in others):
        reason += f" (and {more} more)"
    if held:
        advice = "if it is real, reject the work and revoke it; if not, " if gate == "secret_exposure" else ""
        return GateDecision(gate, "held", f"{reason}; {advice}allow it {first.denial.remedy_phrase}")
    names = [name for name in worker.settings.allow if GATE_BY_RULE.get(name, name) == gate]
    return GateDecision(gate, "allowed", f"{reason}; allowed by `allow: [{', '.join(names)}]`")
