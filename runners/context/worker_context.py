"""What a step may read about its worker: the repository, the record, the clock, and the settings in force."""

from msgspec import structs

from lanes.layouts import LAYOUTS
from lanes.layouts.base import AgentGuidance
from lanes.model.types import LaneSpec
from lanes.reader.repo_reader import RepoReader
from lanes.record.facts import StartOptions
from lanes.record.histories.lane import LaneHistory
from lanes.record.histories.worker import WorkerHistory
from lanes.settings.schema import SETTINGS_FILES
from lanes.state.worker import Worker
from lanes.util.errors import LoopError
from runners.admission.scheduler_deadline import fit_to_deadline
from runners.git.base_branch import BaseBranch, ForgeBase
from runners.process.clock import Clock
from runners.sandbox.policy import Sandbox, sandbox_of


class WorkerContext:
    """A read-only view of one worker.

    `repo_state`, `spec` and `worker` change only in `reload`, so a run keeps the settings that it began with.
    """

    def __init__(self, reader: RepoReader, spec: LaneSpec, options: StartOptions, clock: Clock) -> None:
        self.reader, self.record, self.repo = reader, reader.record, reader.repo
        self.spec, self.name, self.layout = spec, spec.name, LAYOUTS[spec.layout]
        self.options, self.clock = options, clock
        self.lost_settings_file: str | None = None  # a settings file that has vanished since it was read
        self._settings_file: str | None = None  # the first that existed when the settings were last read
        self._sandbox: Sandbox | None = None  # made when it is first needed after a reload
        self._first_branch = self.repo.current_branch()
        self.repo_state = reader.read_repo()
        self.reload()
        self.remote = self.repo_state.settings.remote  # a change takes a new start

    def reload(self) -> Worker:
        """Read the worker again, and return it.

        The old settings are kept if their file has vanished, or if the operator has checked out another branch, whose
        files say nothing about how this lane runs.
        """
        repo_state = self.reader.read_repo()
        present = [name for name in SETTINGS_FILES if (self.repo.root / name).exists()]
        is_away = not repo_state.on_base and self.repo.current_branch() != self._first_branch
        self.lost_settings_file = None if is_away or self._settings_file in present else self._settings_file
        if is_away or self.lost_settings_file:
            repo_state = structs.replace(
                self.repo_state,
                history=repo_state.history,
                histories=repo_state.histories,
                workers={name: self.repo_state.spec_of(name) or spec for name, spec in repo_state.workers.items()},
                on_base=repo_state.on_base,
                removals=repo_state.removals,
                unrecorded=repo_state.unrecorded,
            )
        else:
            self._settings_file = next(iter(present), None)
        self.repo_state, self._sandbox = repo_state, None
        self.spec = self.repo_state.spec_of(self.name) or self.spec
        worker = self.reader.read_worker(self.repo_state, self.spec)
        self.spec = worker.spec  # an item's depends on the plan
        self.worker = structs.replace(worker, settings=fit_to_deadline(worker.settings, self.options, self.clock.now()))
        return self.worker

    def require_settings(self) -> None:
        """Raise LoopError if the settings cannot be read.

        Running on the defaults instead could start another agent, or land work that should wait.
        """
        self.repo_state.raise_if_errors()
        name, base = SETTINGS_FILES[0], self.repo_state.base
        is_missing = self.repo_state.on_base and not (self.repo.root / name).exists()
        if is_missing and self.repo.git.read_file(f"refs/heads/{base}", name) is not None:
            raise LoopError(f"{name} is on {base} but not in your checkout; restore it, or commit its removal")

    @property
    def base(self) -> BaseBranch:
        """The branch on which the worker's work is built, and lands."""
        kind = ForgeBase if self.worker.settings.opens_pull_requests else BaseBranch
        return kind(self.repo, self.repo_state.base)

    @property
    def pushes(self) -> bool:
        """Whether the base is pushed after a landing."""
        settings = self.worker.settings
        is_wanted = self.repo_state.settings.push or bool(self.remote)
        return is_wanted and settings.may_push and not settings.opens_pull_requests

    @property
    def sandbox(self) -> Sandbox:
        """What the worker's commands may do, apart from writing in their workspace."""
        self._sandbox = self._sandbox or sandbox_of(self.repo, self.worker.settings, self.options)
        return self._sandbox

    def checkout_taken_by(self) -> str | None:
        """Return the other worker that has a run in the operator's checkout, if there is one."""
        for worker, history in self.record.histories().items():
            for run in history.open_runs.values() if worker != self.name else ():
                is_alive = self.reader.supervisor_lock(worker).is_held() or (run.process and run.process.is_alive())
                if run.workdir == str(self.repo.root) and is_alive:
                    return worker
        return None

    def guidance(self) -> AgentGuidance:
        """Return what the layout has to tell the agent."""
        layout_context = self.reader.guidance_context(self.repo_state, self.spec, self.history())
        return self.layout.build_guidance(layout_context, self.spec, self.worker.settings)

    def history(self) -> WorkerHistory:
        """Return the worker's current history. `worker.history` is from the last `reload`."""
        return self.record.history(self.name)

    def lane_history(self) -> LaneHistory:
        """Return the lane's current history. `worker.lane_history` is from the last `reload`."""
        return self.record.history(self.spec.lane).lane_history

    @property
    def is_displaced(self) -> bool:
        """Whether another machine has taken the worker."""
        return bool(self.remote and self.history().host)
