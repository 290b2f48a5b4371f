"""The requests that start and signal lanes, and the queries that the operator sees before sending them."""

from msgspec import structs

from lanes.model.worker_names import worker_label
from lanes.reader.repo_reader import RepoReader
from lanes.record.facts import AutonomyChosen, Signal, StartOptions
from lanes.record.histories.worker import DECISION_SIGNALS
from lanes.views.snapshot import Reply, StartPlan
from lanes.views.wording import receipt_text
from runners.admission.missing_sandbox import is_sandbox_missing
from runners.api.base import Query, Request
from runners.api.no_sandbox import consent_needed
from runners.git.base_choice import choose_base, follow_operator
from runners.git.loop_commits import LoopChange, files_committed_by
from runners.remote.sync import sync_before_start
from runners.snapshot.worker_views import signal_view


class GetStartPlan(Query[StartPlan], frozen=True):
    """Asks what starting the lane would do."""

    def answer(self, reader: RepoReader, now: float) -> StartPlan:
        from runners.doctor.start_plan import build_start_plan

        return build_start_plan(reader, self.lane, now)


class GetCommittedFiles(Query[tuple[str, ...]], frozen=True):
    """Asks which files this change to the lane would commit."""

    change: LoopChange

    def answer(self, reader: RepoReader, now: float) -> tuple[str, ...]:
        return files_committed_by(reader.repo.git, reader.read_named_worker(self.lane), self.change)


class SendSignal(Request, frozen=True):
    """Sends a signal to the lane, and replies with its receipt."""

    signal: Signal

    def execute(self, reader: RepoReader, now: float) -> list[Reply]:
        from runners.commands.worker_results import representative_signal
        from runners.signals.send import send_to_lanes
        from runners.signals.validate import lacks_sandbox

        signal = self.signal
        if signal.name in (*DECISION_SIGNALS, "replan") and lacks_sandbox(reader.read_named_worker(self.lane), signal):
            if question := consent_needed(reader.repo, self.lane):
                return [question]
            signal = structs.replace(signal, no_sandbox=True)
        sent_by_lane, push_error = send_to_lanes(reader, [self.lane], signal, now)
        sent = representative_signal(list(sent_by_lane[self.lane].values()))
        if push_error and sent.state != "refused":
            return [Reply(f"{worker_label(self.lane)}: the signal is stored, but {push_error}", ok=False)]
        return [Reply(receipt_text(self.lane, signal_view(sent)), sent.state != "refused", sent.id)]


class ChooseAutonomy(Request, frozen=True):
    """Records the level of autonomy that the operator chose for the lane."""

    level: int

    def execute(self, reader: RepoReader, now: float) -> list[Reply]:
        reader.record.add(self.lane, AutonomyChosen(self.level))
        return []


class ChooseBase(Request, frozen=True):
    """Makes the branch the base. `lane` only selects the repository."""

    branch: str

    def execute(self, reader: RepoReader, now: float) -> list[Reply]:
        return [Reply(choose_base(reader, self.branch))]


class StartLanes(Request, frozen=True):
    """Starts `lanes`, resuming them. `lane` only selects the repository."""

    lanes: tuple[str, ...]
    options: StartOptions = StartOptions()

    def execute(self, reader: RepoReader, now: float) -> list[Reply]:
        from runners.commands.launch import launch
        from runners.maintenance.repair_record import repair_record

        options, repo_state = self.options, reader.read_repo()
        if any(is_sandbox_missing(repo_state.settings_of(lane), options) for lane in self.lanes):
            if question := consent_needed(reader.repo, self.lane):
                return [question]
            options = structs.replace(options, no_sandbox=True)
        repair_note = repair_record(reader)
        sync_before_start(reader)
        base_note = follow_operator(reader)
        is_empty = not reader.repo.git.resolve("HEAD")  # a workspace needs a commit to clone
        launches = launch(reader, self.lanes, options, resume=True, commit_task=is_empty)
        replies = [
            Reply(f"{each.lane}: {each.reason or 'started'}", ok=each.supervisor_id is not None) for each in launches
        ]
        replies += [Reply(base_note)] if base_note else []
        return [Reply(repair_note, ok=False), *replies] if repair_note else replies
