"""One run, from its workspace to its verdict."""

import secrets
import time
from collections.abc import Callable
from pathlib import Path

from msgspec import structs

from lanes.errors import LoopError
from lanes.facts import REPOSITORY, Limited, LimitLifted, Receipt, RunEnded, RunStarted, Settled
from lanes.files import read_tail, write_text
from lanes.history import MESSAGES, Ticket
from lanes.lane import account_of
from lanes.model import OUTAGE_OUTCOMES, UNCOUNTED_OUTCOMES
from lanes.settings import AgentSettings
from lanes.text import listed, money, thousands
from lanes.times import exact_span, span
from runners.activity import STDERR
from runners.agent_process import PROMPT, run_agent
from runners.agents.base import Report
from runners.bell import ring
from runners.blocks import clear_blocks, mirror_block
from runners.duty import Duty, Interrupted
from runners.prompt import write_prompt
from runners.settlement import Settlement
from runners.shell import Shell
from runners.signals import Moment

LIMIT_RETRY = 15 * 60  # when the agent names no reset that is still ahead
LONGEST_LIMIT = 35 * 86400


class Cycle:
    def __init__(self, duty: Duty, still_admitted: Callable[[], bool]) -> None:
        self.duty, self.still_admitted = duty, still_admitted
        self.settlement = Settlement(duty)
        self.workspace = self.settlement.workspace
        self.run = time.strftime("%Y%m%d-%H%M%S-", time.gmtime(duty.clock.now())) + secrets.token_hex(4)

    def perform(self) -> bool:
        """False when no run took place after all, because a signal, a stop file or another lane came first."""
        duty = self.duty
        history = duty.history()
        messages = history.pending(*MESSAGES)
        trouble = self._prepare(messages)
        before = self.workspace.snapshot()
        if not self._lease(messages, trouble):
            return False
        if history.phase and history.phase.state == "limited" and history.since:
            duty.note(self.run, "note", f"waited {span(duty.clock.now() - history.since)} for the usage limit")
        duty.announce("running", "starting the agent")
        report, seconds = run_agent(duty, self.workspace, self.run)

        self.workspace.gather(self.settlement.base.tip())
        asked = mirror_block(duty, self.workspace)
        changed = self.workspace.differs_from(before)
        if report.outcome == "success" and not (changed or asked) and seconds < duty.lane.policy.min_run:
            detail = f"it ended after {exact_span(seconds)} (min_run) and changed nothing"
            report = structs.replace(report, outcome="failed", detail=detail)
        self._charge(report, seconds, messages)
        try:
            settled = self._settle(report, changed)
        except Interrupted as interruption:
            self.workspace.gather(self.settlement.base.tip())
            settled = kept(self.settlement, self.run, str(interruption))
        if asked and settled.verdict == "unchanged":
            settled = structs.replace(settled, reason="asked a question")
        self.settlement.book(settled)
        self.settlement.sync()
        return True

    def _prepare(self, messages: list[Ticket]) -> str:
        """Returns what the agent must mend before all else."""
        duty, workspace, base = self.duty, self.workspace, self.settlement.base.name
        duty.announce("waiting", "preparing the workspace")
        conflicts = self.settlement.sync()
        clear_blocks(duty, workspace)
        task = workspace.path / duty.spec.paths.task
        if not task.is_file() and not duty.history().has_unlanded_work:
            raise LoopError(f"{duty.spec.paths.task} is not committed on {base}, so the agent would not see it")
        for ticket in messages:
            if ticket.signal.name == "answer" and task.is_file():
                signal = ticket.signal
                task.write_bytes(duty.layout.with_answer(task.read_bytes(), signal.question, signal.text, ticket.sent))
                workspace.commit_path(duty.spec.paths.task, "Record the operator's answer")

        trouble = [duty.history().failure]
        if conflicts:
            trouble.append(
                f"Your branch conflicts with {base} in {listed(conflicts, 20)}. Commit what you have, run "
                f"`git rebase {base}`, and resolve each conflict so that both sides keep their purpose."
            )
        if red := Shell(duty, workspace).set_up():
            if not (duty.history().has_unlanded_work or duty.orders.allow_red):
                raise LoopError(f"set-up {red.summary} (whole output: {red.log})")
            trouble.append(f"Setting up your workspace failed. {red.report}")
        return "\n\n".join(filter(None, trouble))

    def _lease(self, messages: list[Ticket], trouble: str) -> bool:
        duty, workspace = self.duty, self.workspace
        guidance = duty.layout.guidance(duty.repo.root, duty.spec)
        duty.go_on()
        with duty.record.transaction():
            duty.attend(Moment.BETWEEN_RUNS)
            duty.keep_count()
            # Set-up may have taken minutes, and only this transaction keeps another lane from the last slot.
            if not self.still_admitted():
                return False
            history, agent = duty.lane.history, duty.lane.policy.agent
            if history.pending(*MESSAGES) != messages or history.pending("accept", "reject"):
                return False
            number = history.counted.count.used + 1 if history.counted else 1
            prompt = write_prompt(
                duty.lane,
                duty.site,
                guidance,
                branch=workspace.branch,
                number=number,
                messages=messages,
                trouble=trouble,
            )
            write_text(duty.repo.run_dir(self.run) / PROMPT, prompt)
            duty.add(RunStarted(self.run, number, workspace.slot, str(workspace.path), agent_name(agent), agent.use))
        return True

    def _charge(self, report: Report, seconds: float, messages: list[Ticket]) -> None:
        duty = self.duty
        with duty.record.transaction():
            book_ending(duty, self.run, report)
            self._update_limit(report)
            if report.outcome not in (*UNCOUNTED_OUTCOMES, *OUTAGE_OUTCOMES):
                number = duty.history().open_runs[self.run].number
                for ticket in messages:
                    duty.add(Receipt(ticket.id, "in_effect", f"given to run {number}"))
        for lane in duty.site.specs:
            ring(duty.repo, lane)  # a slot is free, and the limit may have changed

        if report.outcome != "success" and (stderr := read_tail(duty.repo.run_dir(self.run) / STDERR, 1000).strip()):
            duty.note(self.run, "note", "stderr: " + "\n".join(stderr.split("\n")[-5:]))
        if report.denials:
            duty.note(self.run, "retry", f"denied: {listed(report.denials)}")
        cost = "cost unknown" if report.usd is None else money(report.usd) + " API-equivalent" * report.subscription
        tokens = f"{thousands(report.tokens.total)} tokens" if report.tokens else ""
        ending = f"agent ended: {report.outcome.replace('_', ' ')}"
        duty.note(self.run, "note", " · ".join(filter(None, (ending, exact_span(seconds), cost, tokens))))

    def _update_limit(self, report: Report) -> None:
        duty, now = self.duty, self.duty.clock.now()
        account = account_of(duty.lane.policy.agent)
        known = duty.record.history(REPOSITORY).limits.get(account)
        if report.outcome == "usage_limit":
            if report.resets_at and now < report.resets_at < now + LONGEST_LIMIT:
                duty.record.add(REPOSITORY, Limited(account, report.resets_at, report.detail))
            elif known is None or known.fact.until <= now:
                until = now + min(LIMIT_RETRY, duty.lane.policy.fail_wait)
                duty.record.add(REPOSITORY, Limited(account, until, report.detail, guessed=True))
        elif known and report.outcome == "success" and known.fact == duty.lane.limit:
            duty.record.add(REPOSITORY, LimitLifted(account))  # a run begun under the limit got through

    def _settle(self, report: Report, changed: bool) -> Settled:
        settlement, run = self.settlement, self.run
        self.duty.go_on()
        history = self.duty.history()
        ended_well = report.outcome == "success"
        held = [candidate.commit for candidate in history.candidates.values()]
        if not changed and (not ended_well or self.workspace.snapshot() in held):
            settled = Settled(run, "unchanged", "changed nothing")
        else:
            self.duty.announce("verifying", "rebasing")
            red = settlement.commit_leftovers(run) if ended_well else None
            settled = red or settlement.submit(run, self.workspace.head())
        if ended_well:
            return settled

        ending = f"{report.outcome.replace('_', ' ')}: {report.detail}".rstrip(": ")
        if settled.verdict != "unchanged":
            return structs.replace(settled, reason=f"{ending}; {settled.reason}")
        if report.outcome not in (*UNCOUNTED_OUTCOMES, *OUTAGE_OUTCOMES):
            earlier = history.failure.rpartition(_EARLIER)[2] if history.has_unlanded_work else ""
            failure = f"The last run did not end well ({ending})." + (_EARLIER + earlier if earlier else "")
            settled = structs.replace(settled, failure=failure)
        if changed:
            return structs.replace(kept(settlement, run, ending), failure=settled.failure)
        return structs.replace(settled, reason=ending)


_EARLIER = "\n\nBefore that: "


def agent_name(agent: AgentSettings) -> str:
    if agent.command:
        return " ".join(Path(word).name for word in agent.command[:2] if not word.startswith(("-", "{")))
    return " ".join(filter(None, (agent.use, agent.model)))


def book_ending(duty: Duty, run: str, report: Report) -> None:
    duty.add(
        RunEnded(
            run, report.outcome, report.detail, report.tokens, report.usd, report.usd_estimated, report.subscription
        )
    )


def kept(settlement: Settlement, run: str, reason: str) -> Settled:
    """The verdict on a run that was cut short: its work stays where it is, unjudged."""
    workspace, base = settlement.workspace, settlement.base.tip()
    snapshot = workspace.snapshot()
    if settlement.git.contains(base, snapshot):
        return Settled(run, "unchanged", reason)
    workspace.pin(snapshot)
    return Settled(
        run, None, f"{reason}; its work is kept on {workspace.branch}", settlement.commits(base, workspace.head())
    )
