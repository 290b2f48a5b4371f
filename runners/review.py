"""Runs the reviewer: a fresh agent that sees the brief and the diff, changes nothing, and reports findings."""

import re
from itertools import pairwise

from msgspec import Struct, structs

from lanes.budget import METERED
from lanes.crew import review_worktree_of
from lanes.facts import Checked, Examined, RunStarted, Settled
from lanes.files import write_text
from lanes.layouts.base import Guidance
from lanes.pattern import Pattern
from lanes.run import REVIEW
from lanes.state import spent_text
from lanes.text import counted, one_line
from runners.agent_process import PROMPT, run_agent
from runners.agents.base import Report
from runners.briefing import brief_for
from runners.broker import free_slots, lease_for, reclaim
from runners.duty import Duty
from runners.failures import fingerprint, symptoms
from runners.leases import agent_name, charge, new_run_id
from runners.review_prompt import write_review_prompt
from runners.shell import Shell
from runners.worktree import Worktree

MOST_FINDINGS = 20

_FINDING = Pattern(
    r"[\s>#*_`\[(-]*(?:\d+[.)][\s*_`\[]*)?(BLOCKER|NOTE|(?i:blocker|note)(?=s?[*_`\])]*(?::|\s*$)))[Ss]?(?!\w)"
    r"[\s*_`\]):.\u2013\u2014-]*(.*)"
)
_DOUBT = Pattern(r"(?i:(?<!\bno )(?<!\bnot a )(?<!\bnon-)\bblockers?\b)|^\W*(?:FAIL|REJECT)")
_NOTHING = Pattern(r"(?:none|no|n/a|nothing)(?: found)?\W*", re.IGNORECASE)
_PASS = Pattern(r"\W*(?:PASS|no findings|no blockers(?: found)?)\W*", re.IGNORECASE)


class Review(Struct, frozen=True):
    """The blockers and notes that a reviewer reported."""

    blockers: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    trouble: str = ""  # why the review failed or was unclear; it then approves nothing, even with no blocker

    @property
    def fingerprint(self) -> str:
        """Return a digest that is the same for the same blockers."""
        return fingerprint(*(symptom for blocker in self.blockers for symptom in symptoms(blocker)))

    @property
    def findings(self) -> tuple[str, ...]:
        """Return the review as lines for the record: its error, its labelled findings, or PASS."""
        found = (*(f"BLOCKER: {text}" for text in self.blockers), *(f"NOTE: {text}" for text in self.notes))
        return (self.trouble,) if self.trouble else found or ("PASS",)


def was_sent_back(examined: Examined | None) -> bool:
    """Return whether the recorded review has a blocker."""
    return examined is not None and any(finding.startswith("BLOCKER") for finding in examined.review)


def read_review(report: Report) -> Review:
    """Parse the BLOCKER, NOTE and PASS lines in a reviewer's final message."""
    if report.outcome != "success":
        return Review(trouble=f"the review failed: {report.detail or report.outcome.replace('_', ' ')}")
    found: dict[str, list[str]] = {"BLOCKER": [], "NOTE": []}
    clear = stray = False
    lines = [line for line in report.words.split("\n") if line.strip()]
    for line, following in pairwise([*lines, ""]):
        if finding := _FINDING.match(line):
            text = finding[2] or following.lstrip("-* \t")  # the label may be a heading
            if _NOTHING.fullmatch(text):
                clear |= finding[1].upper() == "BLOCKER"
            else:
                clear |= finding[1] == "NOTE"  # a plain "Note:" may only explain why nothing was reviewed
                found[finding[1].upper()].append(one_line(text, 600) or "(no reason was given)")
        elif _PASS.fullmatch(line):
            clear = True
        else:
            stray |= bool(_DOUBT.search(line))
    blockers, notes = (tuple(found[kind][:MOST_FINDINGS]) for kind in ("BLOCKER", "NOTE"))
    if not blockers and (stray or not clear):
        return Review(trouble="the review was unclear: it gave no BLOCKER, NOTE or PASS line that settles it")
    return Review(blockers, notes)


def review(duty: Duty, parent: str, checked: Checked) -> Review:
    """Run the reviewer on the checked work of the run `parent`, and return its findings."""
    reviewing, guidance = ReviewRun(duty, parent, checked), duty.guidance()
    report = reviewing.perform(write_review_prompt(duty.lane, guidance, reviewing.diff(), checked), guidance)
    return reviewing.close(read_review(report))


class ReviewRun:
    """One run of a reviewer or a verify agent.

    It works in a throwaway worktree, so even an agent without hooks cannot change the work.
    """

    def __init__(self, duty: Duty, parent: str, work: Checked) -> None:
        self.duty, self.parent, self.work = duty, parent, work
        self.agent = duty.lane.policy.reviewer or duty.lane.policy.agent
        self.worktree = Worktree(duty.repo, review_worktree_of(duty.name))
        self.worktree.show_only(work.new, duty.site.toolchain.caches)
        Shell(duty, self.worktree, parent).set_up()  # if this fails, the reviewer can still read the code
        self.run = new_run_id(duty.clock.now())
        self._refusal = ""  # why the run was refused a lease

    def diff(self) -> str:
        return self.duty.repo.git(
            "diff", "--no-ext-diff", "--no-textconv", "--stat", "--patch", self.work.old, self.work.new
        )

    def perform(self, prompt: str, guidance: Guidance) -> Report:
        """Wait for a lease, run the agent with `prompt`, charge the run and return its report."""
        duty, worktree = self.duty, self.worktree
        write_text(duty.repo.run_dir(self.run) / PROMPT, prompt)
        duty.announce("verifying", "verify run" if duty.lane.policy.verify_run else "review")
        duty.wait_for(self._lease)
        if self._refusal:
            return Report("max_budget", self._refusal)
        writable = duty.spec.paths.reviewer_writes if duty.lane.policy.verify_run else ()
        brief = brief_for(duty.survey, duty.site, duty.lane, worktree.path, None, None)._replace(
            opening="", checks=(), task="", cues=(), after_edit={}, writable=writable
        )
        report, seconds = run_agent(
            duty, worktree, self.run, self.agent, brief, role=REVIEW, variables=guidance.review_variables
        )
        charge(duty, self.run, self.agent, report, seconds)
        return report

    def close(self, found: Review) -> Review:
        """Record the run as settled and return `result`. Raise Interrupted if the worker was cancelled."""
        summary = f"{counted(len(found.blockers), 'blocker')}, {counted(len(found.notes), 'note')}"
        if not self._refusal:
            self.duty.add(Settled(self.run, None, found.trouble or f"review: {summary}"))
        self.duty.go_on()
        return found

    def _lease(self) -> bool:
        """Try to take a lease. Return True once it is granted, or refused because a budget is spent.

        A review finishes work, so it skips the queue of workers that are waiting to begin a run.
        """
        reclaim(self.duty.survey, self.duty.clock.now(), sparing=self.duty.name)
        return self.duty.tenure.grant(self._admit) is not None or bool(self._refusal)

    def _admit(self) -> RunStarted | None:
        """Return the fact that starts the run, or None if no slot or budget is available."""
        duty, agent = self.duty, self.agent
        lane = structs.replace(duty.survey.lane(duty.survey.site(), duty.spec), policy=duty.lane.policy)
        if empty := next((each for each in lane.envelopes if each.used_up(METERED)), None):
            self._refusal = spent_text(empty, duty.clock.now())
            return None
        lease = lease_for(lane, is_attempt=False) if free_slots(duty) > 0 else None
        if lease is None:
            return None
        number, folder = duty.history().open_runs[self.parent].number, str(self.worktree.path)
        named = (agent_name(agent), agent.use, REVIEW, self.parent)
        return RunStarted(self.run, number, duty.spec.slot, folder, *named, lease=lease)
