"""Runs the reviewer: a fresh agent that sees the brief and the diff, changes nothing, and reports findings."""

import re
from itertools import pairwise

from msgspec import Struct, structs

from lanes.layouts.base import AgentGuidance
from lanes.model.spending.budget import METERED_DIMENSIONS
from lanes.model.worker_names import review_clone_name_of
from lanes.record.facts import CheckedCommit, EvidenceRecorded, RunSettled, RunStarted
from lanes.record.review_lines import finding_kind, finding_texts, format_findings
from lanes.record.run import REVIEW
from lanes.settings.agent import agent_name
from lanes.state.status import spent_text
from lanes.util.files import write_text
from lanes.util.masking import mask
from lanes.util.text import format_count, one_line
from runners.agents.base import AgentReport
from runners.budget.charge import charge_run, new_run_id
from runners.budget.grant import count_free_slots, lease_for
from runners.context.failure_fingerprint import failure_lines, fingerprint
from runners.context.services import WorkerServices
from runners.context.shell import CloneShell
from runners.execution.assignment import wait_for_lease
from runners.execution.hook_config import build_hook_config
from runners.execution.prompts.review import build_review_prompt
from runners.execution.run_agent import run_agent
from runners.process.run_files import PROMPT
from runners.workspace.clones.clone import Clone
from runners.workspace.factory import workspace_class

MAX_FINDINGS = 20

_FINDING = re.compile(
    r"[\s>#*_`\[(-]*(?:\d+[.)][\s*_`\[]*)?(BLOCKER|NOTE|(?i:blocker|note)(?=s?[*_`\])]*(?::|\s*$)))[Ss]?(?!\w)"
    r"[\s*_`\]):.\u2013\u2014-]*(.*)"
)
_POSSIBLE_BLOCKER = re.compile(r"(?i:(?<!\bno )(?<!\bnot a )(?<!\bnon-)\bblockers?\b)|^\W*(?:FAIL|REJECT)")
_EMPTY_FINDING = re.compile(r"(?:none|no|n/a|nothing)(?: found)?\W*", re.IGNORECASE)
_PASS = re.compile(r"\W*(?:PASS|no findings|no blockers(?: found)?)\W*", re.IGNORECASE)


class _BudgetSpent(Exception):
    """A budget is spent, so the review gets no lease."""


class ReviewResult(Struct, frozen=True):
    """The blockers and notes that a reviewer reported."""

    blockers: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    error: str = ""  # why the review failed or was unclear; it then approves nothing, even with no blocker

    @classmethod
    def from_findings(cls, lines: tuple[str, ...]) -> "ReviewResult":
        """Return the review whose `findings` are these lines."""
        return cls(
            finding_texts(lines, "blocker"), finding_texts(lines, "note"), "".join(finding_texts(lines, "error"))
        )

    @property
    def fingerprint(self) -> str:
        """Return a digest that is the same for the same blockers."""
        return fingerprint(*(line for blocker in self.blockers for line in failure_lines(blocker)))

    @property
    def findings(self) -> tuple[str, ...]:
        """Return the review as lines for the record: its error, its labelled findings, or PASS."""
        return (self.error,) if self.error else format_findings(self.blockers, self.notes)


def has_review_blocker(evidence: EvidenceRecorded | None) -> bool:
    """Return whether the recorded review has a blocker."""
    return evidence is not None and any(finding_kind(line) == "blocker" for line in evidence.review)


def parse_review(report: AgentReport) -> ReviewResult:
    """Parse the BLOCKER, NOTE and PASS lines in a reviewer's final message."""
    if report.outcome != "success":
        return ReviewResult(error=f"the review failed: {report.detail or report.outcome.replace('_', ' ')}")
    by_label: dict[str, list[str]] = {"BLOCKER": [], "NOTE": []}
    is_conclusive = has_unlabelled_blocker = False
    lines = [line for line in report.final_message.split("\n") if line.strip()]
    for line, following in pairwise([*lines, ""]):
        if finding := _FINDING.match(line):
            text = finding[2] or following.lstrip("-* \t")  # the label may be a heading
            if _EMPTY_FINDING.fullmatch(text):
                is_conclusive |= finding[1].upper() == "BLOCKER"
            else:
                is_conclusive |= finding[1] == "NOTE"  # a plain "Note:" may only explain why nothing was reviewed
                by_label[finding[1].upper()].append(one_line(text, 600) or "(no reason was given)")
        elif _PASS.fullmatch(line):
            is_conclusive = True
        else:
            has_unlabelled_blocker |= bool(_POSSIBLE_BLOCKER.search(line))
    blockers, notes = (tuple(by_label[kind][:MAX_FINDINGS]) for kind in ("BLOCKER", "NOTE"))
    if not blockers and (has_unlabelled_blocker or not is_conclusive):
        return ReviewResult(error="the review was unclear: it gave no BLOCKER, NOTE or PASS line that settles it")
    return ReviewResult(blockers, notes)


def run_review(services: WorkerServices, parent: str, checked: CheckedCommit) -> ReviewResult:
    """Run the reviewer on the checked work of the run `parent`, and return its findings."""
    review_run, guidance = ReviewRun(services, parent, checked), services.context.guidance()
    context = services.context
    report = review_run.perform(build_review_prompt(context.worker, guidance, review_run.diff(), checked), guidance)
    return review_run.close(parse_review(report))


class ReviewRun:
    """One run of a reviewer or a verify agent.

    It works in a throwaway clone, so even an agent without hooks cannot change the work.
    """

    def __init__(self, services: WorkerServices, parent: str, work: CheckedCommit) -> None:
        context = services.context
        self.services, self.context, self.parent, self.work = services, context, parent, work
        self.agent = context.worker.settings.reviewer or context.worker.settings.agent
        self.clone = Clone(context.repo, review_clone_name_of(context.name), context.sandbox)
        self.clone.check_out_clean(work.new, context.repo_state.toolchain.caches)
        workspace_class(context.worker.settings).copy_files_for_review(context.repo, context.name, self.clone.path)
        # If the set-up fails, the reviewer can still read the code.
        CloneShell(services.processes, self.clone, parent).set_up()
        self.run = new_run_id(context.clock.now())
        self._has_lease = False

    def diff(self) -> str:
        return self.context.repo.git(
            "diff", "--no-ext-diff", "--no-textconv", "--stat", "--patch", self.work.old, self.work.new
        )

    def perform(self, prompt: str, guidance: AgentGuidance) -> AgentReport:
        """Wait for a lease, run the agent with `prompt`, charge the run and return its report."""
        context, clone = self.context, self.clone
        write_text(context.repo.run_dir(self.run) / PROMPT, mask(prompt))
        self.services.recorder.set_phase("verifying", "verify run" if context.worker.settings.verify_run else "review")
        try:
            wait_for_lease(self.services, self._admit)
        except _BudgetSpent as refusal:
            return AgentReport("max_budget", str(refusal))
        self._has_lease = True
        writable = context.spec.paths.reviewer_writes if context.worker.settings.verify_run else ()
        hook_config = build_hook_config(
            context.reader, context.repo_state, context.worker, clone.path, None, None
        ).for_reviewer(writable)
        report, seconds = run_agent(
            self.services.processes,
            clone,
            self.run,
            self.agent,
            hook_config,
            role=REVIEW,
            variables=guidance.review_variables,
        )
        charge_run(self.services.recorder, self.run, self.agent, report, seconds)
        return report

    def close(self, result: ReviewResult) -> ReviewResult:
        """Record the run as settled and return `result`. Raise Interrupted if the worker was cancelled."""
        summary = f"{format_count(len(result.blockers), 'blocker')}, {format_count(len(result.notes), 'note')}"
        if self._has_lease:
            self.services.recorder.add(RunSettled(self.run, None, result.error or f"review: {summary}"))
        self.services.signals.raise_if_cancelled()
        return result

    def _admit(self) -> RunStarted | None:
        """Return the fact that starts the run, or None while no slot or budget is free. May raise _BudgetSpent."""
        context, agent = self.context, self.agent
        worker = structs.replace(
            context.reader.read_worker(context.reader.read_repo(), context.spec), settings=context.worker.settings
        )
        if spent_budget := next(
            (each for each in worker.balances if each.exhausted_dimension(METERED_DIMENSIONS)), None
        ):
            raise _BudgetSpent(spent_text(spent_budget, context.clock.now()))
        lease = lease_for(worker, is_attempt=False) if count_free_slots(context) > 0 else None
        if lease is None:
            return None
        # After a clash, the run is no longer open.
        parent = context.history().open_runs.get(self.parent) or context.record.run(self.parent)
        assert parent
        number, folder = parent.number, str(self.clone.path)
        fields = (agent_name(agent), agent.use, REVIEW, self.parent)
        return RunStarted(self.run, number, context.options.slot, folder, *fields, lease=lease)
