"""One run, from its workspace to its verdict."""

from collections.abc import Callable

from msgspec import structs

from lanes.errors import LoopError
from lanes.facts import Examined, GateDecision, Receipt, RunStarted, Settled
from lanes.files import FileCache, write_text
from lanes.history import DECISIONS, MESSAGES, Ticket
from lanes.layouts.desk import Desk
from lanes.model import OUTAGE_OUTCOMES, UNCOUNTED_OUTCOMES
from lanes.text import first_line, listed
from lanes.times import exact_span, span
from lanes.triggers import Cue
from runners.agent_process import PROMPT, run_agent
from runners.agents.base import Report
from runners.blocks import clear_blocks, mirror_block, raise_block
from runners.briefing import HOOKS, brief_for
from runners.claims import confine_claim
from runners.duty import Duty, Interrupted
from runners.hooks.brief import Brief, Ledger
from runners.learning import book_fired, lessons_for_prompt
from runners.leases import agent_name, charge, new_run_id
from runners.prompt import Occasion, write_prompt
from runners.review import was_sent_back
from runners.settlement import Settlement
from runners.shell import Shell, environment
from runners.signals import Moment
from runners.trespass import trespass

_EARLIER = "\n\nBefore that: "


class Cycle:
    def __init__(self, duty: Duty, still_admitted: Callable[[], bool]) -> None:
        self.duty, self.still_admitted = duty, still_admitted
        self.settlement = Settlement(duty)
        self.workspace = self.settlement.workspace
        self.run = new_run_id(duty.clock.now())
        self.ledger = Ledger(duty.repo.run_dir(self.run) / HOOKS)

    def perform(self) -> bool:
        """False when no run took place after all, because a signal, a stop file or another lane came first."""
        duty, workspace = self.duty, self.workspace
        history = duty.history()
        messages = history.pending(*MESSAGES)
        trouble = self._prepare(messages)
        before = workspace.snapshot()
        inherited = duty.repo.git.commits(self.settlement.base.tip(), before)
        if not self._lease(messages):
            return False
        brief = self._brief(messages, trouble)
        if history.phase and history.phase.state == "limited" and history.since:
            duty.note(self.run, "note", f"waited {span(duty.clock.now() - history.since)} for the usage limit")
        duty.announce("running", "no output yet")
        report, seconds = run_agent(duty, workspace, self.run, duty.lane.policy.agent, brief)

        base = self.settlement.base.tip()
        workspace.gather(base)
        asked = mirror_block(duty, workspace)
        confine_claim(workspace, base)
        changed = workspace.differs_from(before)
        if report.outcome == "success" and not (changed or asked) and seconds < duty.lane.policy.min_run:
            detail = f"it ended after {exact_span(seconds)} (min_run) and changed nothing"
            report = structs.replace(report, outcome="failed", detail=detail)
        self._charge(report, seconds, messages, brief)
        intrusion = trespass(duty, self.run, base, inherited)
        worked = changed and (self.settlement.queue.is_progress(before, workspace.snapshot()) or self._ticked_an_item())
        try:
            settled = self._settle(report, changed)
        except Interrupted as interruption:
            workspace.gather(self.settlement.base.tip())
            settled = self.settlement.kept(self.run, str(interruption))
        if asked and settled.verdict == "unchanged":
            settled = structs.replace(settled, reason="asked a question")
        self.settlement.book(structs.replace(settled, progress=self._is_progress(settled, worked)))
        if (reviewer := duty.history().latest_run) != self.run:
            intrusion = intrusion or trespass(duty, reviewer, self.settlement.base.tip())
        self.settlement.sync()
        if intrusion:
            raise_block(duty, intrusion, even_if_blocked=True)
        return True

    def _ticked_an_item(self) -> bool:
        """An investigation may finish its steps in the task file alone."""
        duty = self.duty
        tasks = (duty.lane.files.task, duty.layout.read(self.workspace.path, duty.spec.paths, FileCache()).task)
        before, after = (sum(item.done for item in task.items) if task else 0 for task in tasks)
        return after > before

    def _is_progress(self, settled: Settled, worked: bool) -> bool:
        landing = self.duty.history().landing
        if settled.verdict == "accepted" and landing and (landing.progress or landing.checked.claim):
            return True
        return worked and settled.verdict in ("accepted", "candidate")

    def _prepare(self, messages: list[Ticket]) -> str:
        """Returns what the agent must mend before all else."""
        duty, workspace, base = self.duty, self.workspace, self.settlement.base.name
        duty.announce("waiting", "preparing the workspace")
        conflicts = self.settlement.sync()
        clear_blocks(duty, workspace)
        task = workspace.path / duty.spec.paths.task
        if not task.is_file() and not duty.history().has_unlanded_work:
            name = duty.spec.paths.task
            ignored = duty.repo.git.attempt("check-ignore", "--verbose", "--", name).text.partition("\t")[0]
            cause = f"; git ignores it ({ignored})" if ignored else ""
            raise LoopError(f"{name} is not committed on {base}, so the agent would not see it{cause}")
        for ticket in messages:
            if ticket.signal.name == "answer" and task.is_file():
                signal = ticket.signal
                duty.layout.note_answer(
                    Desk(workspace.path, duty.spec.paths), signal.question, signal.text, ticket.sent
                )
                workspace.commit_path(duty.spec.paths.task, "Record the operator's answer")

        trouble = [duty.history().failure]
        if conflicts:
            git, stood_on = duty.repo.git, duty.history().landed_commits
            # Left to itself, git would bring back commits that have landed, or that the operator has removed.
            forks = [each for each in stood_on if git.contains(workspace.head(), each) and not git.contains(base, each)]
            fork = forks and git("merge-base", "--independent", *forks).split()[0]
            rebase = f"git rebase --onto {base} {fork[:12]}" if fork else f"git rebase {base}"
            trouble.append(
                f"Your branch conflicts with {base} in {listed(conflicts, 20)}. Commit what you have, run "
                f"`{rebase}`, and resolve each conflict so that both sides keep their purpose."
            )
        if red := Shell(duty, workspace).set_up():
            if not (duty.history().has_unlanded_work or duty.orders.allow_red):
                raise LoopError(f"set-up {red.summary} (whole output: {red.log})")
            trouble.append(f"Setting up your workspace failed. {red.report}")
        return "\n\n".join(filter(None, trouble))

    def _lease(self, messages: list[Ticket]) -> bool:
        """From here on, the lane's settings, checks and ownership are pinned."""
        duty, workspace = self.duty, self.workspace
        self.guidance = duty.guidance()
        duty.go_on()
        with duty.record.transaction():
            duty.attend(Moment.BETWEEN_RUNS)
            duty.keep_count()
            # Set-up may have taken minutes, and only this transaction keeps another lane from the last slot.
            if not self.still_admitted():
                return False
            history, agent = duty.lane.history, duty.lane.policy.agent
            if history.pending(*MESSAGES) != messages or history.pending(*DECISIONS):
                return False
            self.number = history.counted.count.used + 1 if history.counted else 1
            duty.add(
                RunStarted(self.run, self.number, workspace.slot, str(workspace.path), agent_name(agent), agent.use)
            )
        return True

    def _brief(self, messages: list[Ticket], trouble: str) -> Brief:
        """Write the prompt, and return what the hooks need to know."""
        duty, workspace = self.duty, self.workspace
        path = environment(duty, workspace, self.run).get("PATH")
        brief = brief_for(duty.survey, duty.site, duty.lane, workspace.path, workspace.branch, path)
        task = duty.lane.files.task
        assert task
        steps = (item.text for item in task.items if not item.done)
        said = (ticket.signal.text for ticket in messages)
        work = "\n".join([task.title, task.goal, *task.done_when, *steps, task.next_step, task.handoff, *said])
        lessons: list[Cue] = [cue for cue in lessons_for_prompt(brief.cues, trouble, work) if self.ledger.fire(cue)]
        for cue in lessons:
            duty.note(self.run, "lesson", f"{cue.title}  {first_line(cue.text)} (in the prompt)")
        occasion = Occasion(workspace.branch, self.number, messages, trouble, lessons)
        write_text(duty.repo.run_dir(self.run) / PROMPT, write_prompt(duty.lane, duty.site, self.guidance, occasion))
        return brief

    def _charge(self, report: Report, seconds: float, messages: list[Ticket], brief: Brief) -> None:
        duty = self.duty
        charge(duty, self.run, duty.lane.policy.agent, report, seconds)
        if report.outcome in (*UNCOUNTED_OUTCOMES, *OUTAGE_OUTCOMES):
            return  # it has read nothing
        with duty.record.transaction():
            for ticket in messages:
                duty.add(Receipt(ticket.id, "in_effect", f"given to run {self.number}"))
            book_fired(duty, self.run, brief.cues, self.ledger)
            if denied := dict.fromkeys((row["gate"], row["reason"]) for row in self.ledger.all("denied")):
                duty.add(Examined(self.run, gates=tuple(GateDecision(gate, "denied", why) for gate, why in denied)))

    def _settle(self, report: Report, changed: bool) -> Settled:
        settlement, run = self.settlement, self.run
        self.duty.go_on()
        history = self.duty.history()
        ended_well = report.outcome == "success"
        held = [each.commit for each in history.candidates.values() if not each.unreviewed]
        if not changed and (not ended_well or self.workspace.snapshot() in held):
            settled = Settled(run, "unchanged", "changed nothing")
        elif not changed and history.attempts and history.has_unlanded_work and was_sent_back(history.examined):
            # Asking again and again would find a reviewer that misses the blocker.
            last = history.attempts[-1]
            settled = Settled(run, "failed_checks", last.reason, failure=history.failure, fingerprint=last.fingerprint)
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
            return structs.replace(settlement.kept(run, ending), failure=settled.failure)
        return structs.replace(settled, reason=ending)
