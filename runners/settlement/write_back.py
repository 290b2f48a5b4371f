"""Calls the layout to write a run, or a stop, back into the lane's own files."""

from collections.abc import Callable, Sequence
from pathlib import Path

import msgspec
from msgspec import structs

from lanes.layouts.shared.file_editor import LaneFileEditor, RunInfo, StopInfo
from lanes.model.types import LanePaths, Persona, Task
from lanes.record.facts import EnginePaused, RunSettled
from lanes.record.run import IMPLEMENT, Run
from lanes.util.files import read_bytes, write_bytes
from runners.admission.checkpoints import commit_count_start, counted_commits
from runners.agents.base import AgentReport
from runners.context.worker_context import WorkerContext
from runners.git.commits import describe_commits
from runners.process.run_files import STDOUT
from runners.settlement.base import Settlement
from runners.settlement.bookkeeping import land_bookkeeping

_START_STATE_FILE, _START_FILES_DIR = "found.json", "earlier"  # in a run's folder


class _StartState(msgspec.Struct):
    """The task, persona and mail at the start of a run, saved to disk for crash recovery."""

    task: Task
    persona: Persona | None
    mail: str
    head: str = ""  # of the workspace


class LayoutWriter:
    """Reports the stages of one run to the layout, which writes them into the lane's files."""

    def __init__(self, settlement: Settlement, run_info: RunInfo) -> None:
        self.context, self.workspace, self.run_info = settlement.context, settlement.workspace, run_info
        self.settlement = settlement
        self.head_at_start = ""

    @classmethod
    def for_lost_run(cls, settlement: Settlement, run: Run) -> "LayoutWriter | None":
        """Rebuild the writer of a lost run from its saved start state, or return None if it has none."""
        context, folder = settlement.context, settlement.context.repo.run_dir(run.id)
        try:
            state = msgspec.json.decode((folder / _START_STATE_FILE).read_bytes(), type=_StartState)
        except (OSError, msgspec.DecodeError):
            return None
        run_info = RunInfo(
            run=run.id,
            lane=context.spec.lane,
            number=run.number,
            settings=context.worker.settings,
            task=state.task,
            started=run.started,
            now=context.clock.now(),
            log_path=folder / STDOUT,
            persona=state.persona,
            pending_messages=state.mail,
            files_before=files_at_start(context, run.id),
        )
        writer = cls(settlement, run_info)
        writer.head_at_start = state.head
        return writer

    def write_start(self) -> None:
        """Write the start of the run, and save the task and notes as they are now for a crash or a reject."""
        workspace, run_info, folder = self.workspace, self.run_info, self.context.repo.run_dir(self.run_info.run)
        self.head_at_start = workspace.head()
        with workspace.edit_files_before_run(f"Note the start of run {run_info.number}") as editor:
            self.context.layout.on_run_start(editor, structs.replace(run_info, now=self.context.clock.now()))
        self.remember_files()
        for name, data in self.run_info.files_before.items():
            write_bytes(folder / _START_FILES_DIR / name, data)
        state = _StartState(run_info.task, run_info.persona, run_info.pending_messages, self.head_at_start)
        write_bytes(folder / _START_STATE_FILE, msgspec.json.encode(state))

    def remember_files(self) -> None:
        """Remember the task and notes before an agent starts, so that the layout can later tell what it changed."""
        self.run_info = structs.replace(
            self.run_info, files_before=read_task_and_notes(self.workspace.path, self.context.spec.paths)
        )

    def write_end(self, report: AgentReport, files: Sequence[str], commits: Sequence[str]) -> None:
        """Write how the agent ended and what it changed."""
        described = describe_commits(self.context.repo.git, commits)
        self.run_info = structs.replace(
            self.run_info,
            outcome=report.outcome,
            final_message=report.final_message,
            changed_files=tuple(files),
            commits=described,
        )
        context, files_at_end = self.context, read_task_and_notes(self.workspace.path, self.context.spec.paths)
        self._write(context.layout.on_run_end, "Note the end of run")
        self.settlement.after_layout_wrote_end(self.run_info, files_at_end)

    def write_verify_end(self) -> None:
        """Write the end of the verify run."""
        self.run_info = structs.replace(self.run_info, is_verify_run=True)
        self._write(self.context.layout.on_run_end, "Note the verify run of run")
        self.run_info = structs.replace(self.run_info, is_verify_run=False)

    def write_verdict(self, settled: RunSettled) -> None:
        """Write the run's verdict and the results of its checks."""
        evidence = self.context.history().evidence
        checks = evidence.checks if evidence and evidence.run == settled.run else ()
        self.run_info = structs.replace(self.run_info, verdict=settled.verdict, reason=settled.reason, checks=checks)
        if settled.verdict == "accepted":  # use the ids that the commits have on the base
            self.run_info = structs.replace(
                self.run_info, commits=describe_commits(self.context.repo.git, settled.commits)
            )
        self._write(self.context.layout.on_verdict, "Note the verdict on run")
        self.settlement.after_layout_wrote_verdict(settled)

    def _write(self, write: Callable[[LaneFileEditor, RunInfo], None], message: str) -> None:
        with self.workspace.edit_files(f"{message} {self.run_info.number}") as editor:
            write(editor, structs.replace(self.run_info, now=self.context.clock.now()))


def files_at_start(context: WorkerContext, run: str) -> dict[str, bytes]:
    """Return the task and notes as they were at the start of a run, by path."""
    return read_task_and_notes(context.repo.run_dir(run) / _START_FILES_DIR, context.spec.paths) if run else {}


def clear_run_markers(settlement: Settlement) -> None:
    """Have the layout remove the markers that it keeps in the lane's files during a run."""
    with settlement.workspace.edit_files("Clear the marks of a run") as editor:
        settlement.context.layout.clear_run_markers(editor)


def write_stop_summary(settlement: Settlement, reason: str, pause: EnginePaused | None) -> None:
    """Have the layout write a handoff or checkpoint summary of the recent runs, and land it if possible."""
    context, now = settlement.context, settlement.context.clock.now()
    worker = context.reload()
    since = commit_count_start(worker.history, now)
    runs = {
        name: [run for run in context.record.runs_since(name, since) if run.role == IMPLEMENT]
        for name in worker.histories
    }
    stop_info = StopInfo(
        now=now,
        reason=reason,
        settings=worker.settings,
        task=worker.files.task,
        commits=describe_commits(
            context.repo.git, [commit for each in runs.values() for commit in counted_commits(each)]
        ),
        runs=sum(map(len, runs.values())),
        question=worker.block.question if worker.block else "",
    )
    if context.spec.shares_checklist and context.layout.writes_handoffs:  # only its items may have had workspaces
        settlement.sync()
    if not settlement.workspace.path.is_dir():
        return
    with settlement.workspace.edit_files("Hand off") as editor:
        (context.layout.on_checkpoint if pause and pause.cause == "checkpoint" else context.layout.on_handoff)(
            editor, stop_info
        )
    if editor.changed_paths or worker.history.has_unlanded_work:
        settlement.sync()
        land_bookkeeping(settlement)


def read_task_and_notes(root: Path, paths: LanePaths) -> dict[str, bytes]:
    """Return the contents of the task file and the files that a verify run may write, for those that exist."""
    contents = {name: read_bytes(root, name) for name in (paths.task, *paths.reviewer_writes)}
    return {name: data for name, data in contents.items() if data is not None}
