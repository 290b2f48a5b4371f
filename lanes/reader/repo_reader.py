"""Reads a repository's settings, loop files, record and processes into RepoState and Worker values."""

import time
from collections.abc import Hashable
from contextlib import suppress
from copy import deepcopy
from functools import partial
from pathlib import Path

from msgspec import structs

from lanes.backlogs.sources import imports_from
from lanes.knowledge.read import read_lessons
from lanes.layouts import LAYOUTS, find_watched_lanes, read_watched_lanes
from lanes.layouts.base import Layout, LayoutContext
from lanes.model.types import Item, LaneFiles, LanePaths, LaneSpec, Lesson, RunCount, Task, WatchedLane
from lanes.model.worker_names import lane_of
from lanes.reader.budgets import shared_balance, with_budgets
from lanes.reader.discovery import discover_lanes
from lanes.reader.item_workers import with_item_run_count, with_items, with_task_at
from lanes.reader.landing_trace import LandingTracer, unrecorded_facts
from lanes.reader.repo_state import RepoState
from lanes.reader.run_count import count_left_by_base
from lanes.reader.secret_sources import learn_repository_secrets
from lanes.record.facts import Fact, Receipt, StoredFact
from lanes.record.histories.repo import RepoHistory
from lanes.record.histories.worker import HOLD_SIGNALS, SupervisorInfo, WorkerHistory
from lanes.record.landings import Removal
from lanes.record.remote_state import load_remote_state, task_copies_dir
from lanes.record.run import Run
from lanes.record.store import Record
from lanes.repo.git import GitError
from lanes.repo.paths import Repo
from lanes.settings import toolchain
from lanes.settings.load import load_settings, parse_settings
from lanes.settings.schema import SETTINGS_FILES, EffectiveSettings, RepoSettings
from lanes.settings.toolchain import Toolchain
from lanes.state.external_processes import ExternalProcess, find_external_processes
from lanes.state.worker import Worker, agent_account_key, claim_digest, current_run_count, implied_done_claim
from lanes.util.errors import FileError, LoopError
from lanes.util.files import FileCache, decode, file_signature, modified_time, read_text
from lanes.util.locks import Lock


class RepoReader:
    """Reads a repository's lanes. It never writes, and parses a file again only when it has changed."""

    def __init__(self, repo: Repo, record: Record, *, assumed_base: str | None = None) -> None:
        """With `assumed_base`, read the repository as it will be once that branch is recorded as the base."""
        self.repo, self.record, self._assumed_base = repo, record, assumed_base
        self.cache = FileCache()
        self.tracer = LandingTracer(repo, record)
        # Running lanes keep using these while the operator fixes a broken file.
        self._settings = RepoSettings()

    def settings(self) -> RepoSettings:
        """Return the current settings, or the last valid ones while a settings file is broken."""
        with suppress(FileError):
            self._read_settings()
        return self._settings

    def _read_settings(self) -> None:
        """Read the settings of the base branch, whatever is checked out. On the base, uncommitted edits count."""
        root = self.repo.root
        version = tuple(file_signature(root / name) for name in SETTINGS_FILES)
        recorded = None
        with suppress(FileError):  # `read_repo` reports it
            recorded = self._assumed_base or self.record.repo_history().base
        try:
            in_checkout = self.cache.get_or_compute("settings", version, lambda: load_settings(root))
        except FileError:
            if recorded is None or recorded == self.repo.current_branch():
                raise
            base, is_pinned = recorded, False  # the broken file may be only the other branch's
        else:
            named = in_checkout.base or recorded
            if named is None or named == self.repo.current_branch():
                self._settings = in_checkout
                return
            base, is_pinned = named, in_checkout.base is not None
        version += (self.repo.branch_signature(base), self.repo.current_branch())
        self._settings = self.cache.get_or_compute("base settings", version, lambda: self._settings_on(base, is_pinned))

    def _settings_on(self, base: str, is_pinned: bool) -> RepoSettings:
        git, shared_file = self.repo.git, SETTINGS_FILES[0]
        committed = git.read_file(f"refs/heads/{base}", shared_file)
        is_in_git = committed is not None or git.read_file("HEAD", shared_file) is not None
        is_from_base = is_in_git and git.resolve(f"refs/heads/{base}") is not None

        def text_of(name: str) -> str | None:
            return decode(committed or b"") if name == shared_file and is_from_base else read_text(self.repo.root, name)

        settings = parse_settings(text_of)
        return structs.replace(settings, base=base if is_pinned or settings.base else None)

    def read_repo(self) -> RepoState:
        """Read the state that all lanes share. Unreadable settings or an unreadable record end up in its `errors`.

        From here on, this process masks the repository's secrets.
        """
        root = self.repo.root
        errors: list[LoopError] = []
        try:
            self._read_settings()
        except FileError as error:
            errors.append(error)
        try:
            history, histories = self.record.repo_history(), self.record.histories()
        except FileError as error:
            history, histories = RepoHistory(), {}
            errors.append(error)

        settings = self._settings
        inventory = discover_lanes(root, self.cache, settings, histories, self._external_processes())
        errors += inventory.errors
        branch = self.repo.current_branch()
        base = settings.base or self._assumed_base or history.base or branch
        try:
            detected, toolchain_problem = self._toolchain(None if base == branch else base), None
        except FileError as error:
            detected, toolchain_problem = Toolchain(), str(error)
        repo_state = RepoState(
            workers=inventory.workers,
            watched=find_watched_lanes(root, inventory.specs),
            balance=None,
            settings=settings,
            specs=inventory.specs,
            on_demand=inventory.on_demand,
            lane_settings=inventory.lane_settings,
            variables=inventory.variables,
            external_runners=inventory.external_runners,
            shared=settings.shared + inventory.shared,
            base=base,
            on_base=branch == base,
            toolchain=detected,
            history=history,
            histories=histories,
            errors=tuple(errors),
            toolchain_problem=toolchain_problem,
            remote_state=load_remote_state(self.repo, self.cache) if settings.remote else None,
        )
        learn_repository_secrets(self.repo, repo_state, self.cache)
        repo_state = self._with_removals(repo_state)
        return structs.replace(repo_state, balance=shared_balance(repo_state, self.record.now()))

    def _with_removals(self, repo_state: RepoState) -> RepoState:
        """Add the landed work that has left the base, and apply what follows from it to the histories in memory."""
        histories = repo_state.histories
        try:
            if (removals := self._removals(repo_state, histories)) is None:
                return repo_state
            unrecorded = tuple(unrecorded_facts(self.record, histories, removals, partial(self._has_claim, repo_state)))
        except FileError as error:
            return structs.replace(repo_state, errors=(*repo_state.errors, error))
        histories |= {worker: deepcopy(histories[worker]) for worker in dict(unrecorded)}
        for worker, fact in unrecorded:
            histories[worker].apply(StoredFact("", "", 0, worker, fact))
        return structs.replace(repo_state, removals=removals, unrecorded=unrecorded)

    def unrecorded_facts(self, repo_state: RepoState) -> list[tuple[str, Fact]]:
        """Return the facts about removed and restored work that the record lacks now, each with its worker."""
        histories = self.record.histories()
        removals = self._removals(repo_state, histories)
        return (
            []
            if removals is None
            else list(unrecorded_facts(self.record, histories, removals, partial(self._has_claim, repo_state)))
        )

    def _removals(self, repo_state: RepoState, histories: dict[str, WorkerHistory]) -> dict[str, Removal] | None:
        """Return the landed work that has left the base, by run. None if nothing has landed, or git cannot tell.

        Work that stayed on an earlier base has not left this one.
        """
        if (absent := self.absent_landings(repo_state, histories)) is None:
            return None
        history = self.record.repo_history()
        if history.base not in (None, repo_state.base):  # the change of base is not recorded yet
            recorded = {run for each in histories.values() for run in each.removed_runs}
            return {run: each for run, each in absent.items() if run in recorded}
        left_behind = set(history.left_behind)
        return {run: each for run, each in absent.items() if run not in left_behind}

    def absent_landings(self, repo_state: RepoState, histories: dict[str, WorkerHistory]) -> dict[str, Removal] | None:
        """Return the landed work that the base lacks, by run. None if nothing has landed, or git cannot tell."""
        if not any(each.landings or each.removed_runs for each in histories.values()):
            return None
        verdicts = self.tracer.new_verdicts()
        notes = tuple({glob: None for spec in repo_state.specs.values() for glob in spec.paths.notes})
        with suppress(GitError):
            if tip := self._tip_of_landings(repo_state):
                return self.tracer.removals(tip, verdicts, histories, notes)
        return None

    def _tip_of_landings(self, repo_state: RepoState) -> str | None:
        """Return the base's tip as it is now, or the remote's if ours lacks that: other machines' work lands there."""
        ref = f"refs/heads/{repo_state.base or ''}"
        tip = self._tip_at(ref, self.repo.ref_signature(ref))
        remote = load_remote_state(self.repo, self.cache).base if repo_state.remote_state else ""
        if not (tip and remote):
            return tip
        return self.cache.get_or_compute(
            "newer tip", (tip, remote), lambda: tip if self.repo.git.contains(tip, remote) else remote
        )

    def _has_claim(self, repo_state: RepoState, lane: str) -> bool:
        """Return whether the lane's files say that it is done, also by lacking a task."""
        spec = repo_state.spec_of(lane)
        files = spec and LAYOUTS[spec.layout].read_lane_files(self.repo.root, spec.paths, self.cache)
        return not (files and files.task and not files.claim)

    def _fresh_history(self, repo_state: RepoState, worker: str) -> WorkerHistory:
        """Read a worker's history again, with the facts that are not recorded yet."""
        history = self.record.history(worker)
        for name, fact in repo_state.unrecorded:
            if name == worker:
                history.apply(StoredFact("", "", 0, worker, fact))
        return history

    def read_worker(self, repo_state: RepoState, spec: LaneSpec) -> Worker:
        """Read one worker's files, history and processes."""
        in_checkout = LAYOUTS[spec.layout].read_lane_files(self.repo.root, spec.paths, self.cache)
        history, is_supervised = self._history_and_liveness(repo_state, spec.name, in_checkout)
        if repo_state.remote_state:
            in_checkout = self._with_remote(repo_state, spec, history, in_checkout)
        settings = _with_workspace_mode_in_force(repo_state.settings_of(spec.name), history)
        files = in_checkout if spec.is_item else self._with_workspace(repo_state, spec, history, in_checkout)
        is_in_checkout = repo_state.on_base or settings.opens_pull_requests  # whose ticks are in no commit
        if spec.shares_checklist and not is_in_checkout and (tip := self.base_tip(repo_state)):
            files = with_task_at(files, self.repo.git, tip, spec, self.cache)
        files = self._with_implied_claim(spec, history, files)
        if repo_state.toolchain_problem and settings.checks is None and not files.problem:
            files = structs.replace(files, problem=repo_state.toolchain_problem)
        of_lane = self.cache.once_per_pass(("histories", spec.lane), lambda: repo_state.histories_of(spec.lane))
        histories = of_lane | {spec.name: history}
        if spec.is_item and not repo_state.errors:  # the lane's supervisor may have stamped the lock meanwhile
            histories[spec.lane] = self._fresh_history(repo_state, spec.lane)
        # A snapshot reads many items of one lane, and each of these steps takes as long as the plan is.
        kind = spec.lane, spec.is_item
        shared, checklist = self.cache.once_per_pass(
            ("checklist", kind), lambda: self._with_checklist(repo_state, spec, files)
        )
        files = structs.replace(files, task=shared.task, problem=files.problem or shared.problem)
        # The task file on another branch must not be taken for an edit to the run count.
        task = in_checkout.task if repo_state.on_base or history.runs_counted is None else None
        task = with_item_run_count(task) if spec.is_item else task
        spawned = history.supervisor.last_spawned if history.supervisor and not is_supervised else None
        if spawned and history.supervisor and history.supervisor.is_of_another_copy(self.repo.identity):
            spawned = None
        limit = repo_state.history.usage_limits.get(agent_account_key(settings.agent))
        others = (
            each for name, each in repo_state.external_runners.items() if repo_state.specs[name].layout != spec.layout
        )
        pause = files.pause
        written = repo_state.history.stop_files.get(pause.path) if pause else None
        worker = Worker(
            spec=spec,
            settings=settings,
            checks=repo_state.toolchain.checks if settings.checks is None else settings.checks,
            setup=repo_state.toolchain.setup_for(settings.checks or ()) if settings.setup is None else settings.setup,
            files=files,
            history=history,
            runs_counted=current_run_count(
                history,
                task,
                settings,
                claimed=files.claim is not None,
                put_back=None if spec.is_item else self._count_put_back(repo_state, spec, history, task),
            ),
            is_supervised=is_supervised,
            orphan_pid=spawned.child.pid if spawned and spawned.child.is_alive() else None,
            output_at=self.last_output_time(history),
            usage_limit=limit.fact if limit else None,
            runner_process=repo_state.external_runners.get(spec.lane),
            lane_history=histories[spec.lane].lane_history,
            histories=histories,
            checklist=checklist,
            other_runner_process=next(others, None),
            pause_is_ours=pause is not None and written is not None and written.text == pause.text,
        )
        if spec.shares_checklist:
            worker = with_items(worker, repo_state, self.repo.root, self.cache, self.is_supervised)
        bounded = self.cache.once_per_pass(
            ("budgets", kind), lambda: with_budgets(repo_state, worker, self.record.now())
        )
        settings = structs.replace(worker.settings, budget=bounded.settings.budget)
        worker = structs.replace(worker, settings=settings, balances=bounded.balances)
        self._apply_pending_holds(worker)
        return worker

    def read_named_worker(self, name: str) -> Worker:
        """Read the repository, then the worker with this name. Raises LoopError if there is none."""
        repo_state = self.read_repo()
        spec = repo_state.spec_of(repo_state.select_lanes([name])[0])
        assert spec
        return self.read_worker(repo_state, spec)

    def read_watched_lanes(self, repo_state: RepoState) -> dict[str, WatchedLane]:
        """Read the lanes that are only watched, by name. A backlog may be large, so `read_repo` does not parse them.

        A backlog that a lane's plan has imported is shown there, and not a second time.
        """
        paths = {
            name: path for name, path in repo_state.watched.items() if not self.lane_that_imports(repo_state, path)
        }
        return read_watched_lanes(self.repo.root, self.cache, self._external_processes(), paths)

    def lane_that_imports(self, repo_state: RepoState, backlog: str) -> str | None:
        """Return the lane whose plan has an item from the backlog at this path, if there is one."""

        def imports(task: str) -> bool:
            return imports_from(read_text(self.repo.root, task) or "", backlog)

        for name, spec in repo_state.specs.items():
            version = file_signature(self.repo.root / spec.paths.task)
            with suppress(FileError):
                if self.cache.get_or_compute(("imports", name, backlog), version, partial(imports, spec.paths.task)):
                    return name
        return None

    def layout_context(self, repo_state: RepoState, layout: str) -> LayoutContext:
        return LayoutContext(self.repo.root, self.cache, repo_state.variables_of(layout))

    def guidance_context(self, repo_state: RepoState, spec: LaneSpec, history: WorkerHistory) -> LayoutContext:
        """Return the context for a worker's prompt, which takes the task and the notes from where they are newest."""
        workspace = (
            None
            if history.workspace and history.workspace.is_on_other_host
            else self._newer_workspace(repo_state, history)
        )
        return structs.replace(self.layout_context(repo_state, spec.layout), workspace=workspace)

    def lane_paths(self, repo_state: RepoState, layout: Layout, lane: str) -> LanePaths:
        """Return where the layout keeps a lane's files, or would keep them if the lane does not exist yet."""
        return layout.lane_paths(self.layout_context(repo_state, layout.name), lane)

    def read_lessons(self, *, quick: bool = False) -> tuple[list[Lesson], list[str]]:
        """Return the lessons and the problems found. Their counts include those not yet written into their files."""
        lessons, problems = read_lessons(self.repo.root, self.cache, quick=quick)
        try:
            unwritten_counts = self.record.repo_history().unwritten_lesson_counts
        except FileError:
            unwritten_counts = {}  # `read_repo` reports the error
        for index, lesson in enumerate(lessons):
            if lesson.id in unwritten_counts:
                fired, helped = unwritten_counts[lesson.id]
                lessons[index] = structs.replace(lesson, fired=lesson.fired + fired, helped=lesson.helped + helped)
        return lessons, problems

    def last_output_time(self, history: WorkerHistory) -> float | None:
        """Return when the worker's agent last wrote output, or None if none is running."""

        def output_time(run: Run) -> float:
            folder = self.repo.run_dir(run.id)
            return max(modified_time(folder / name) or 0 for name in ("stdout", "stderr")) or run.started

        return max(
            (output_time(run) for run in history.open_runs.values() if run.ended is None and run.workdir), default=None
        )

    def supervisor_lock(self, worker: str) -> Lock:
        """Return the lock that the worker's supervisor holds while it is alive."""
        return Lock(self.repo.worker_file(worker, "supervisor.lock"))

    def has_died(self, worker: str, supervisor: SupervisorInfo) -> bool:
        """Return whether a supervisor of this machine has ended without recording its stop.

        Its process may live on, since that serves other workers too.
        """
        if supervisor.process.is_alive() and self.supervisor_lock(worker).is_held():
            return False
        latest = self.record.history(worker).supervisor  # it may have stopped properly since the caller looked
        return latest is not None and latest.id == supervisor.id

    def is_supervised(self, repo_state: RepoState, worker: str) -> bool:
        """Return whether the supervisor that the worker's history names is alive, here or on another machine."""
        history = repo_state.histories[worker]
        if history.supervisor and history.supervisor.host:
            return repo_state.is_supervised_remotely(worker, history)
        return history.supervisor is not None and self.supervisor_lock(worker).is_held()

    def _with_checklist(
        self, repo_state: RepoState, spec: LaneSpec, files: LaneFiles
    ) -> tuple[LaneFiles, tuple[Item, ...]]:
        """Return the files with the lane's goal and items filled in, and the whole shared checklist if there is one.

        A shared checklist is read from the base, and only the record says which items the workers have offered.
        """
        if files.task and spec.goal:
            files = structs.replace(files, task=structs.replace(files.task, goal=spec.goal))
        if not (spec.shares_checklist and files.task):
            return files, ()
        copies = self._remote_task_copies(repo_state, spec.lane)
        path, parse = spec.paths.task, LAYOUTS[spec.layout].parse_items
        is_in_checkout = copies or repo_state.on_base or repo_state.settings_of(spec.lane).opens_pull_requests
        on_base = None if is_in_checkout else self.repo.git.read_file(f"refs/heads/{repo_state.base}", path)
        try:
            if on_base is None:
                checklist = self.cache.read(copies or self.repo.root, path, parse) or ()
            else:
                checklist = parse(decode(on_base), path)
        except FileError as error:
            return structs.replace(files, problem=files.problem or str(error)), ()
        sharing = {name for name, each in repo_state.specs.items() if each.paths.task == path}
        histories = (
            each for name, each in repo_state.histories.items() if each.item_offered and lane_of(name) in sharing
        )
        offered = {each.current_item for each in histories}
        scope = spec.paths.scope
        items = tuple(
            structs.replace(item, candidate=True) if item.id in offered and not item.done else item
            for item in checklist
            if scope is None or item.id in scope
        )
        return structs.replace(files, task=structs.replace(files.task, items=items)), checklist

    def _apply_pending_holds(self, worker: Worker) -> None:
        """Treat pending holds as in effect once no supervisor or external runner is left.

        This changes only the history in memory. Whoever next acts on the lane records the receipts.
        """
        history, now = worker.history, self.record.now()
        if (
            history.supervisor is None
            and (holds := history.pending_signals(*HOLD_SIGNALS))
            and not worker.external_runner(now)
        ):
            for sent in holds:
                receipt = Receipt(sent.id, "in_effect", "the other runner has stopped")
                history.apply(StoredFact("", "", sent.sent_at, worker.name, receipt))

    def _external_processes(self) -> list[ExternalProcess]:
        """Return the external processes, listing them at most once a second."""
        return self.cache.get_or_compute(
            "external processes", int(time.monotonic()), lambda: find_external_processes(self.repo.root)
        )

    def _toolchain(self, other_branch: str | None) -> Toolchain:
        """Detect the toolchain of the checkout, or that of another branch."""
        root, git = self.repo.root, self.repo.git
        if other_branch and (tip := git.resolve(f"refs/heads/{other_branch}")):
            return self.cache.get_or_compute("toolchain", tip, lambda: toolchain.detect_toolchain_at(git, tip))
        version = tuple(map(file_signature, toolchain.watched_paths(root)))
        return self.cache.get_or_compute("toolchain", version, lambda: toolchain.detect_toolchain(root))

    def _history_and_liveness(self, repo_state: RepoState, worker: str, files: LaneFiles) -> tuple[WorkerHistory, bool]:
        """Return the worker's history, and whether its supervisor is alive."""
        history = repo_state.histories.get(worker) or WorkerHistory()
        is_marked = files.taken_marker or (files.lock and files.lock.stamp not in history.lock_stamps)
        if is_marked and not repo_state.errors:  # our own supervisor may have marked it since the histories were read
            history = self._fresh_history(repo_state, worker)
        while history.supervisor and (history.supervisor.host or not self.supervisor_lock(worker).is_held()):
            if history.supervisor.host:
                return history, repo_state.is_supervised_remotely(worker, history)
            # The supervisor may have stopped properly since the history was read.
            supervisor, history = history.supervisor, self._fresh_history(repo_state, worker)
            if history.supervisor and history.supervisor.id == supervisor.id:
                return history, False
        return history, history.supervisor is not None

    def _with_remote(
        self, repo_state: RepoState, spec: LaneSpec, history: WorkerHistory, files: LaneFiles
    ) -> LaneFiles:
        """Add the task changes and blocks from other machines that this checkout does not show yet."""
        if folder := self._remote_task_copies(repo_state, spec.lane):
            remote_files = LAYOUTS[spec.layout].read_lane_files(folder, spec.paths, self.cache)
            files = (
                files
                if remote_files.problem
                else structs.replace(files, task=remote_files.task, claim=remote_files.claim)
            )
        shared, answered = history.lane_history.shared_block, history.lane_history.answered_block_text
        block = files.block if files.block and files.block.text != answered else None
        if block is None and shared and shared.elsewhere and shared.block:
            block = structs.replace(shared.block, path=spec.paths.blocked[0])
        return structs.replace(files, block=block)

    def _remote_task_copies(self, repo_state: RepoState, lane: str) -> Path | None:
        """Return the folder of copies of the remote's task files, if they are newer than the checkout's."""
        if (remote := repo_state.remote_state) is None:
            return None
        if repo_state.settings_of(lane).opens_pull_requests:  # the base has none of its progress
            history = repo_state.histories.get(lane)
            commit = remote.files if history and history.host else ""
        else:
            commit = remote.base if remote.behind and remote.behind == self.base_tip(repo_state) else ""
        folder = task_copies_dir(self.repo, commit)
        return folder if commit and folder.is_dir() else None

    def base_signature(self, repo_state: RepoState) -> Hashable:
        """Return a value that changes when the base moves."""
        return self.ref_signature(f"refs/heads/{repo_state.base or ''}")

    def ref_signature(self, ref: str) -> Hashable:
        return self.cache.once_per_pass(("ref", ref), lambda: self.repo.ref_signature(ref))

    def base_tip(self, repo_state: RepoState) -> str | None:
        return self.tip_of(f"refs/heads/{repo_state.base or ''}")

    def tip_of(self, ref: str) -> str | None:
        """Return the ref's commit. git is asked only if the ref may have moved."""
        return self._tip_at(ref, self.ref_signature(ref))

    def _tip_at(self, ref: str, signature: Hashable) -> str | None:
        return self.cache.get_or_compute(("tip", ref), signature, lambda: self.repo.git.resolve(ref))

    def _count_put_back(
        self, repo_state: RepoState, spec: LaneSpec, history: WorkerHistory, task: Task | None
    ) -> RunCount | None:
        """Return the task file's earlier run count, if it has that again only because the base went back."""
        count, counted, landing = task and task.count, history.runs_counted, history.last_landing
        if not (
            count and counted and landing and count.used < counted.seen.used and (tip := self.base_tip(repo_state))
        ):
            return None
        reverts = tuple(each.reverted_by for each in repo_state.removals.values())
        arguments = tip, count.used, spec.paths.task, LAYOUTS[spec.layout].parse_run_count, landing.new, reverts
        with suppress(GitError):
            return self.cache.get_or_compute(
                ("put back", spec.name), arguments, lambda: count_left_by_base(self.repo.git, *arguments)
            )
        return count

    def _with_workspace(
        self, repo_state: RepoState, spec: LaneSpec, history: WorkerHistory, files: LaneFiles
    ) -> LaneFiles:
        """Take the task from the workspace if it is newer there.

        Stop files and the lock always come from the checkout.
        """
        if (folder := self._newer_workspace(repo_state, history)) is None:
            return files
        in_workspace = LAYOUTS[spec.layout].read_lane_files(folder, spec.paths, self.cache)
        task = in_workspace.task
        if task and files.task and files.task.exhausted and repo_state.on_base:  # the operator has disarmed the loop
            task = structs.replace(task, exhausted=files.task.exhausted)
        if history.candidates or not (history.open_runs or history.has_unlanded_work):
            return structs.replace(files, task=task, claim=in_workspace.claim or files.claim)
        return structs.replace(files, task=task or files.task)

    def _newer_workspace(self, repo_state: RepoState, history: WorkerHistory) -> Path | None:
        """Return the worker's clone, or our copy of its files, if the loop's files may be newer there."""
        work = history.workspace
        if work is None or not work.kind.copies_loop_files:
            return None
        if repo_state.on_base and not (history.open_runs or history.has_unlanded_work):
            return None
        folder = task_copies_dir(self.repo, work.shared or "none") if work.is_on_other_host else Path(work.workdir)
        return folder if folder.is_dir() else None

    def _with_implied_claim(self, spec: LaneSpec, history: WorkerHistory, files: LaneFiles) -> LaneFiles:
        """Add the implied done claim if the worker finished its task by removing the task file."""
        implied_claim = implied_done_claim(spec.paths)
        finished = history.candidates or history.verified_claim == claim_digest(implied_claim)
        if spec.paths.done and finished and not (files.task or files.claim or files.problem):
            return structs.replace(files, claim=implied_claim)
        return files


def _with_workspace_mode_in_force(settings: EffectiveSettings, history: WorkerHistory) -> EffectiveSettings:
    """Return the settings with the old `workspace` mode kept for as long as the worker has work there."""
    work = history.workspace
    has_work = history.has_unlanded_work or history.open_runs or history.candidates
    if work and work.kind != settings.workspace_kind and has_work:
        return structs.replace(settings, workspace=work.kind.name)
    return settings
