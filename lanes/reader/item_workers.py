"""Completes a worker of a lane that has `workers`: with its own item, or with how the lane's items stand."""

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec import structs

from lanes.backlogs.sources import source_of, tool_of_list
from lanes.layouts import LAYOUTS
from lanes.layouts.shared import block_file
from lanes.layouts.shared.file_reader import LaneFileReader
from lanes.model.types import Block, LaneFiles, LaneSpec, RunCount, Task
from lanes.model.worker_names import is_named_after_item, item_worker, lane_of
from lanes.reader.repo_state import RepoState
from lanes.record.histories.worker import WorkerHistory
from lanes.repo.git import Git
from lanes.state.worker import Worker, current_run_count
from lanes.util.files import FileCache, write_bytes


def with_items(
    worker: Worker, repo_state: RepoState, root: Path, cache: FileCache, is_supervised: Callable[[RepoState, str], bool]
) -> Worker:
    """Return the worker with the fields that concern items."""
    spec, lane, begun = worker.spec, worker.spec.lane, worker.history.current_item
    has_item_name = is_named_after_item(spec.name)
    own = (
        item
        for item in (worker.checklist if has_item_name or begun else ())
        if (item_worker(lane, item.id) == spec.name if has_item_name else item.id == begun)
    )
    worker = structs.replace(worker, item=next(own, None), items_taken=_taken_by_other_lanes(worker, repo_state))
    if spec.is_item:
        return _with_source(_with_own_block_and_model(worker))
    names = repo_state.worker_names(spec.lane)[1:]
    blocks = {name: block for name in names if (block := _block_of(name, repo_state, root, cache))}
    return structs.replace(
        worker,
        item_blocks={
            name: block for name, block in blocks.items() if not _has_lapsed(block, repo_state.histories[name], worker)
        },
        supervised_items=frozenset(name for name in names if is_supervised(repo_state, name)),
    )


def with_task_at(files: LaneFiles, git: Git, commit: str, spec: LaneSpec, cache: FileCache) -> LaneFiles:
    """Take the task and the done claim from a commit of the base, for when another branch is checked out.

    A task that is not committed is the same on every branch, and stays as it is.
    """

    def read() -> LaneFiles:
        with TemporaryDirectory() as folder:
            for name in {spec.paths.task, *spec.paths.done, *spec.paths.inputs}:
                if (data := git.read_file(commit, name)) is not None:
                    write_bytes(Path(folder, name), data)
            return LAYOUTS[spec.layout].read_lane_files(Path(folder), spec.paths, FileCache())

    committed = cache.get_or_compute(("task on base", spec.lane), commit, read)
    return structs.replace(files, task=committed.task, claim=committed.claim) if committed.task else files


def _with_own_block_and_model(worker: Worker) -> Worker:
    if (block := worker.files.block) and block.path != worker.spec.paths.blocked[0]:
        worker = structs.replace(worker, lane_block=block, files=structs.replace(worker.files, block=None))
    if model := worker.history.item_history.model:
        agent = structs.replace(worker.settings.agent, model=model)
        worker = structs.replace(worker, settings=structs.replace(worker.settings, agent=agent))
    return worker


def _with_source(worker: Worker) -> Worker:
    """Name the file in which the item is ticked too, and bring the rest of its specification into the workspace."""
    source, paths = worker.item and source_of(worker.item), worker.spec.paths
    if not (source and source.can_be_ticked) or source.path == paths.task:
        return worker
    folder = () if tool_of_list(source.path) == "Markdown" else (f"{source.path.rpartition('/')[0]}/**",)
    paths = structs.replace(
        paths,
        source=source.path,
        also_carried=(*paths.also_carried, *folder),
        not_carried=(*paths.not_carried, source.path),
    )
    return structs.replace(worker, spec=structs.replace(worker.spec, paths=paths))


def _block_of(worker: str, repo_state: RepoState, root: Path, cache: FileCache) -> Block | None:
    """Return an item's block: the one in this checkout unless another machine has answered it, or else theirs."""
    history = repo_state.histories[worker].lane_history
    block = LaneFileReader(root, cache).first_block(block_file.path_for(worker))
    if block and block.text != history.answered_block_text:
        return block
    return history.shared_block.block if history.shared_block and history.shared_block.elsewhere else None


def _has_lapsed(block: Block, history: WorkerHistory, lane: Worker) -> bool:
    """Return whether we blocked the item for a spent run budget, which has been raised since."""
    written = history.written_block
    if not (written and written.for_budget and written.text == block.text):
        return False
    counted = current_run_count(history, with_item_run_count(lane.files.task), lane.settings, claimed=False)
    return counted is None or counted.count.used < counted.count.limit


def with_item_run_count(task: Task | None) -> Task | None:
    """Return the task with the run count that an item starts from: each item has the whole run budget."""
    return structs.replace(task, count=RunCount(0, task.count.limit)) if task and task.count else task


def _taken_by_other_lanes(worker: Worker, repo_state: RepoState) -> frozenset[str]:
    spec = worker.spec
    sharing = (
        name
        for name, other in (repo_state.specs | repo_state.workers).items()
        if lane_of(name) != spec.lane and other.paths.task == spec.paths.task and name in repo_state.histories
    )
    return frozenset(repo_state.histories[name].current_item for name in sharing)
