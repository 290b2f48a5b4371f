"""The query with which the screen prepares an `attach`, before it gives up the terminal."""

from msgspec import Struct

from lanes.model.worker_names import worker_label
from lanes.reader.repo_reader import RepoReader
from lanes.record.facts import Signal
from lanes.util.errors import LoopError
from runners.api.base import Query
from runners.api.no_sandbox import consent_needed
from runners.signals.validate import lacks_sandbox, why_refused


class AttachPlan(Struct, frozen=True):
    """What opening a conversation takes."""

    root: str  # of the repository, on its own machine
    ends_run: bool
    no_sandbox: bool


class GetAttachPlan(Query[AttachPlan], frozen=True):
    """Asks what opening the worker's conversation takes. It raises LoopError if that would be refused."""

    def answer(self, reader: RepoReader, now: float) -> AttachPlan:
        worker = reader.read_named_worker(self.lane)
        no_sandbox = lacks_sandbox(worker, Signal("attach")) and not consent_needed(reader.repo, self.lane)
        if reason := why_refused(reader, worker, Signal("attach", no_sandbox=no_sandbox), now):
            raise LoopError(f"{worker_label(self.lane, worker.item.id if worker.item else '')}: {reason}")
        return AttachPlan(str(reader.repo.root), worker.is_supervised and bool(worker.history.open_runs), no_sandbox)
