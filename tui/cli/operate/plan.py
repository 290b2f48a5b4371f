"""The `plan` command: has the planner propose items, and takes the operator's decision on each proposal."""

import sys
import time
from argparse import Namespace

from msgspec import structs, to_builtins

from lanes.reader.repo_reader import RepoReader
from lanes.record.facts import PlanProposed, Signal
from lanes.record.histories.worker import SentSignal
from lanes.state.planning import is_planner_at_work, is_planner_due, needs_first_plan, planner_requests
from lanes.state.status import status_of
from lanes.state.worker import Worker
from lanes.util.errors import LoopError, UsageError
from lanes.util.text import format_count
from lanes.views.proposals import ProposalView, overview_text, proposal_lines
from runners.api.proposals import EditProposal
from runners.budget.caps import set_cap
from runners.git.base_choice import follow_operator
from runners.logs.activity import ActivityReader
from runners.planning.proposals import proposal_views
from runners.remote.sync import fetch_remote, sync_before_start
from runners.signals.send import send_to_lane, send_to_lanes
from runners.signals.validate import why_not_plan
from tui.cli.common import open_repaired_reader, print_json, print_text
from tui.cli.deleted_base import ask_if_base_is_deleted
from tui.cli.operate.signal import select_one_lane
from tui.cli.questions import ask_text, confirm
from tui.cli.report.transcript import WorkerTranscript
from tui.cli.sending import FETCH_INTERVAL, await_receipt, require_operator
from tui.editor import EditedCopy

POLL_SECONDS = 0.1
_MARKS = {"add": "+", "change": "~", "remove": "-"}
_QUESTION = "y approve · e edit · c say what to change · d drop · Enter decide later: "


def plan(args: Namespace) -> int:
    """Get a proposal if none waits, show it, and decide as the options or the operator say."""
    if args.drop and (args.yes or args.cap):
        raise UsageError("--drop goes with neither --yes nor --cap")
    if args.change is not None and not args.change.strip():
        raise UsageError("--change needs a sentence that says what to change")
    reader = open_repaired_reader(args)
    require_operator(reader)
    sync_before_start(reader)
    ask_if_base_is_deleted(reader, may_ask=not args.json)
    reader.read_repo().raise_if_errors()
    command = _PlanCommand(reader, select_one_lane(reader, args), args)
    command.run()
    if args.json:
        print_json(lane=command.lane, proposals=list(command.reported.values()))
    return 0


class _PlanCommand:
    """One use of the command. A step that fails raises LoopError, and leaves the proposal waiting."""

    def __init__(self, reader: RepoReader, lane: str, args: Namespace) -> None:
        self.reader, self.lane, self.args = reader, lane, args
        self.is_interactive = sys.stdin.isatty() and sys.stdout.isatty() and not (args.json or args.yes)
        self.reported: dict[str, dict[str, object]] = {}  # the JSON of each proposal, by id

    def run(self) -> None:
        args, worker = self.args, self._worker()
        if args.drop:
            self._drop(worker)
            return
        subject = self._chosen()[0].id if args.proposal else ""
        if args.cap is not None:
            set_cap(self.reader.record, [self.lane], args.cap)
        if args.change:
            self._ask_planner(args.change, subject)
        elif not (subject or args.edit):
            self._get_proposal(worker)
        if args.edit:
            self._edit(view := self._chosen()[0])
            subject = view.id
        self._decide_each(subject)

    def _get_proposal(self, worker: Worker) -> None:
        """Wait for the planner if it is at work, and ask it if the lane has neither a proposal nor a plan."""
        task = None if worker.files.problem else worker.files.task
        if worker.is_supervised and (is_planner_at_work(worker) or is_planner_due(worker)):
            self._follow_planner(next(reversed(planner_requests(worker)), None))
        elif self._views():
            return
        elif task and task.items and not planner_requests(worker):
            count = format_count(len(task.items), "item")
            self._say(f"{self.lane} has a plan of {count}, so it needs no planner; `--change TEXT` asks for changes.")
        else:
            self._ask_planner("", "")

    def _decide_each(self, subject: str) -> None:
        """Show each proposal once. After `--change`, `--edit` or `--proposal`, that is only the one in question."""
        args, seen = self.args, set[str]()
        only = self._current_version(subject) if subject else None
        while view := next((each for each in self._views() if each.id not in seen and only in (None, each.id)), None):
            if args.change and not subject and view.origin not in ("first_plan", "replan"):
                return
            seen.add(view.id)
            self._show(view)
            if args.yes:
                self._approve(view)
            elif self.is_interactive:
                self._ask_operator(view)
            else:
                name = f"loop-tui plan --lane {self.lane} --proposal {view.id}"
                self._say(f"Nothing starts until you approve it: `{name} --yes`.")
                self._say("Or else give --edit, --change TEXT or --drop.")
            only = only and self._current_version(only)

    def _current_version(self, proposal: str) -> str:
        """Return the id of the proposal's latest version."""
        for stored in self.reader.record.facts_of_kind(PlanProposed):
            if isinstance(stored.fact, PlanProposed) and stored.fact.replaces == proposal:
                proposal = stored.fact.proposal
        return proposal

    def _ask_operator(self, view: ProposalView) -> None:
        """Ask until the proposal is decided, replaced or left for later."""
        while answer := ask_text(_QUESTION).lower()[:1]:
            try:
                if answer == "y":
                    self._approve(view)
                elif answer == "e":
                    self._edit(view)
                elif answer == "c" and (text := ask_text("What should change? ")):
                    self._ask_planner(text, view.id)
                elif answer == "d" and confirm("Drop it? [y/N] "):
                    self._send_drop(view)
            except LoopError as error:
                print_text(str(error))
            if not (current := [each for each in self._views() if each.id == view.id]):
                return
            view = current[0]  # it has the text of an edit that was refused
        print_text("It waits; `loop-tui plan` shows it again.")

    def _ask_planner(self, text: str, proposal: str) -> None:
        worker = self._worker()
        if reason := why_not_plan(worker):
            raise LoopError(f"{self.lane}: {reason}")
        is_cancelled = worker.history.hold and worker.history.hold.state == "cancelled"
        if needs_first_plan(worker) and (is_cancelled or worker.block_is_ours):  # nothing but the planner can run
            send_to_lane(self.reader, self.lane, Signal("resume"), time.time(), restart=False)
        elif is_cancelled:
            raise LoopError(f"{self.lane} is cancelled; go on with `loop-tui run --lane {self.lane} --resume`")
        if base_note := follow_operator(self.reader):
            self._say(f"base: {base_note}")
        cursor = ActivityReader(self.reader.record, self.lane).page_before(None, 1).end
        sent = self._send(Signal("replan", text=text, for_planner=True, proposal=proposal))
        self._follow_planner(sent, WorkerTranscript(self.reader.record, self.lane, cursor))

    def _follow_planner(self, request: SentSignal | None, transcript: WorkerTranscript | None = None) -> None:
        """Print what the planner does until it has ended. Raise LoopError if it made no proposal."""
        record = self.reader.record
        transcript = transcript or WorkerTranscript(
            record, self.lane, ActivityReader(record, self.lane).page_before(None, 1).end
        )
        self._say(f"{self.lane}: the planner reads the repository, and goes on if you leave.")
        try:
            while self._is_planning(worker := self._worker(), request):
                self._print_activity(transcript)
                time.sleep(POLL_SECONDS)
                if worker.history.host:
                    fetch_remote(self.reader, skip_if_newer_than=FETCH_INTERVAL)
        except KeyboardInterrupt:
            self._say("\nIt goes on. `loop-tui plan` shows the result, and `loop-tui plan --drop` stops it.")
            raise
        self._print_activity(transcript)
        sent = request and worker.history.find_signal(request.id)
        if sent and sent.state == "refused":
            raise LoopError(f"{self.lane}: {sent.reason}")
        if (sent and sent.is_pending) or not (sent or self._views()):
            stop = None if worker.history.supervisor else worker.history.last_stop
            reason = stop.reason if stop else status_of(worker, time.time()).reason
            waits = "; the request waits for the next start, unless you give `plan --drop`" if sent else ""
            raise LoopError(f"{self.lane}: {reason}{waits}")

    @staticmethod
    def _is_planning(worker: Worker, request: SentSignal | None) -> bool:
        """Return whether the planner has yet to answer, or a supervisor that was started for it has yet to stop."""
        if not worker.is_working:
            return worker.is_supervised
        if request:
            return any(sent.id == request.id for sent in planner_requests(worker))
        return is_planner_at_work(worker) or is_planner_due(worker)

    def _print_activity(self, transcript: WorkerTranscript) -> None:
        while not self.args.json:
            for event in transcript.read():
                if event.kind in ("tool", "note", "retry", "bad"):
                    print_text("\n".join(transcript.format_event(event)))
            if not transcript.has_more:
                return

    def _edit(self, view: ProposalView) -> None:
        copy = EditedCopy("plan.md", view.draft or view.text)
        text = copy.edit()
        try:
            if text == view.text:
                self._say("The proposal is unchanged.")
            else:
                EditProposal(self.lane, view.id, text).execute(self.reader, time.time())
        except LoopError as error:
            if not any(each.id == view.id and each.draft is not None for each in self._views()):
                raise LoopError(f"{error}; your text is kept in {copy.path}") from error
            copy.remove()  # the proposal has the refused text as its draft
            raise
        copy.remove()

    def _approve(self, view: ProposalView) -> None:
        if view.problem:
            raise LoopError(f"it cannot be approved: {view.problem}")
        sent = await_receipt(self.reader, self.lane, self._send(Signal("approve_plan", proposal=view.id)))
        if sent.state != "in_effect":
            raise LoopError(f"{self.lane}: it is not approved: {sent.reason}")
        self._report(view, "approved")
        self._say(f"{self.lane}: approved: {sent.reason}")
        if not view.starts_lane:
            self._say(f"Start it with `loop-tui run --lane {self.lane}`.")

    def _drop(self, worker: Worker) -> None:
        if (planner_requests(worker) or is_planner_at_work(worker)) and not self.args.proposal:
            self._send(Signal("drop_plan"))
            while (worker := self._worker()).is_supervised and is_planner_at_work(worker):
                time.sleep(POLL_SECONDS)
            self._say(f"{self.lane}: the planner is stopped.")
            return
        view, *others = self._chosen()
        if others:
            raise UsageError(f"say which with --proposal: {', '.join(each.id for each in (view, *others))}")
        self._send_drop(view)

    def _send_drop(self, view: ProposalView) -> None:
        self._send(Signal("drop_plan", proposal=view.id))
        self._report(view, "dropped")
        self._say(f"{self.lane}: dropped {view.summary}.")

    def _send(self, signal: Signal) -> SentSignal:
        signal = structs.replace(signal, no_sandbox=self.args.no_sandbox and signal.name != "drop_plan")
        sent_by_lane, push_error = send_to_lanes(self.reader, [self.lane], signal, time.time())
        sent = sent_by_lane[self.lane][self.lane]
        if sent.state == "refused":
            raise LoopError(f"{self.lane}: {sent.reason}")
        if push_error:
            raise LoopError(f"the signal is stored, but {push_error}")
        return sent

    def _show(self, view: ProposalView) -> None:
        self._report(view, "waiting")
        self._say(f"\n{self.lane}: {view.summary}. {overview_text(view)}".rstrip())
        width = max(len(each.item.id) for each in view.items) if view.items else 0
        width = min(max(width, 5), 24)
        for line in proposal_lines(view, with_details=True):
            if line.kind == "step":
                self._say(f"\n{line.text}")
            elif line.kind in _MARKS:
                self._say(
                    f"{' ' if view.origin == 'first_plan' else _MARKS[line.kind]} {line.label:{width}}  {line.text}"
                )
            else:
                label = f"{line.label}: " if line.label else "| "
                self._say("\n".join(f"{'':{width + 4}}{label}{each}".rstrip() for each in line.text.split("\n")))
        self._say(f"\nIt cannot be approved as it is: {view.problem}" if view.problem else "")

    def _report(self, view: ProposalView, state: str) -> None:
        self.reported[view.id] = {
            "id": view.id,
            "state": state,
            "origin": view.origin,
            "suggested_by": view.suggested_by or None,
            "problem": view.problem,
            "items": [{"change": each.change, "step": each.step, **to_builtins(each.item)} for each in view.items],
        }

    def _chosen(self) -> list[ProposalView]:
        """Return the proposal that `--proposal` names, or else all. Raise LoopError if there is none."""
        name = self.args.proposal
        if not (views := [each for each in self._views() if name in ("", each.id)]):
            raise LoopError(f"{self.lane}: {f'proposal {name} does not wait' if name else 'no proposal waits'}")
        return views

    def _views(self) -> tuple[ProposalView, ...]:
        return proposal_views(self.reader, self.lane, time.time())

    def _worker(self) -> Worker:
        return self.reader.read_named_worker(self.lane)

    def _say(self, text: str) -> None:
        if not self.args.json:
            print_text(text)
