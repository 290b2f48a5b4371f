"""Bundles the parts of a supervisor, for the steps that need most of them."""

from typing import NamedTuple

from runners.context.coordinator import Coordinator
from runners.context.process_runner import ProcessRunner
from runners.context.recorder import Recorder
from runners.context.signal_watcher import SignalWatcher
from runners.context.worker_context import WorkerContext


class WorkerServices(NamedTuple):
    """All that a worker's steps can use. A step that needs only one part takes that part."""

    context: WorkerContext
    recorder: Recorder
    signals: SignalWatcher
    processes: ProcessRunner
    coordinator: Coordinator
