"""Stops an external runner by writing its own stop file, the only means that loop-tui uses."""

from contextlib import suppress

from lanes.reader.repo_reader import RepoReader
from lanes.record.facts import REPOSITORY, StopFileWritten
from lanes.record.histories.worker import HOLD_SIGNALS
from lanes.state.worker import Worker
from lanes.util.errors import FileError
from lanes.util.files import read_text, write_text
from lanes.util.text import format_names
from lanes.util.times import format_iso
from runners.signals.external_schedules import external_schedule_warnings


def why_unstoppable(worker: Worker, now: float) -> str | None:
    """Return why the lane's external runner cannot be stopped, or None if there is none or it can be."""
    external_runner = worker.external_runner(now)
    if external_runner is None or worker.spec.paths.stop or worker.history.supervisor:
        return None
    return f"{external_runner.reason}, and has no stop file; stop it where it was started"


def write_stop_file(reader: RepoReader, worker: Worker, now: float) -> str | None:
    """Write the stop file if an external runner has the lane, now or by a schedule.

    Return a note for the operator, or None if no stop file is needed.
    """
    repo_state, name = reader.read_repo(), worker.spec.paths.stop
    if not name or (worker.history.supervisor and not worker.runner_process):
        return None
    sharing = [reader.read_worker(repo_state, spec) for spec in repo_state.specs.values() if spec.paths.stop == name]
    if not any(
        each.external_runner(now) or external_schedule_warnings(reader, repo_state, each.name) for each in sharing
    ):
        return None
    if (reader.repo.root / name).exists():
        return f"{name} is there already"
    if not_held := [
        each.name for each in sharing if not (each.history.hold or each.history.pending_signals(*HOLD_SIGNALS))
    ]:
        others = format_names(not_held)
        return (
            f"its script reads only {name}, which would stop {others} too; pause those as well, and loop-tui writes it"
        )
    text = f"loop-tui · paused {format_iso(now)}\n"
    reader.record.add(REPOSITORY, StopFileWritten(name, text, worker.spec.layout))
    write_text(reader.repo.root / name, text)
    is_here = any(each.runner_process for each in sharing)
    return f"wrote {name}" + ("" if is_here else ", which a script on another machine sees only once you push it")


def remove_stop_file(reader: RepoReader, worker: Worker) -> None:
    """Remove the stop files that we wrote for the lane's layout, unless they have been changed.

    Their paths come from the record, because the external runner that defined them may be gone.
    """
    root = reader.repo.root
    for written in reader.record.repo_history().stop_files.values():
        with suppress(FileError):
            if written.layout == worker.spec.layout and read_text(root, written.path) == written.text:
                (root / written.path).unlink(missing_ok=True)
