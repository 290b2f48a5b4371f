"""Carries out what `note` and `nested` ask of the supervisor while an agent runs."""

import msgspec
from msgspec import structs

from lanes.record.facts import NoteLogged
from lanes.util.errors import LoopError
from runners.budget.nested_lease import EndNested, NestedGrant, StartNested, end_nested, start_nested
from runners.context.worker_context import WorkerContext
from runners.logs.notes import log_note, note_row
from runners.process.channel import Channel
from runners.process.log_masker import LogMasker
from runners.process.run_files import STDERR, STDOUT

_decode_request = msgspec.json.Decoder(NoteLogged | StartNested | EndNested).decode


class AgentRequests:
    """The supervisor's end of one run's channel, as a context manager. A request can only concern that run."""

    def __init__(self, context: WorkerContext, run: str) -> None:
        self._context, self._run = context, run
        self._channel = Channel(context.repo, context.name, run)
        self._has_agent_ended = False
        self._nested_runs: list[str] = []

    def __enter__(self) -> "AgentRequests":
        self._channel.open()
        return self

    def __exit__(self, *_: object) -> None:
        """Record what the run's processes sent as they ended, close the channel, and mask the nested runs' logs."""
        self._has_agent_ended = True
        try:
            self.answer()
        finally:
            self._channel.close()
            folders = map(self._context.repo.run_dir, self._nested_runs)
            LogMasker(folder / log for folder in folders for log in (STDOUT, STDERR)).finish()

    def answer(self) -> None:
        """Answer the requests that are waiting."""
        self._channel.answer_requests(self._carry_out)

    def _carry_out(self, data: bytes) -> object:
        record, worker = self._context.record, self._context.name
        match request := _decode_request(data):
            case NoteLogged():
                stored = log_note(record, worker, structs.replace(request, run=self._run))
                return note_row(stored, record.run(self._run))
            case StartNested() if not self._has_agent_ended:
                if pause := self._context.reader.read_worker(self._context.repo_state, self._context.spec).files.pause:
                    raise LoopError(f"no nested run starts while the lane is paused by {pause.path}")
                started = start_nested(record, worker, self._run, request)
                self._nested_runs.append(started.run)
                return NestedGrant(started, self._context.worker.settings.kill_grace)
            case EndNested():
                end_nested(record, worker, self._run, request)
                return None
        raise LoopError("the run's agent has ended")
