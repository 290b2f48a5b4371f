"""Reads a repository's settings, loop files, record and processes into RepoState and Worker values."""

import time
from collections.abc import Hashable
from contextlib import suppress
from pathlib import Path

from msgspec import structs

from lanes import toolchain
from lanes.account import Account
from lanes.budget import Envelope
from lanes.census import take_census
from lanes.checklist import parse_checklist
from lanes.envelopes import crew_of, lane_envelopes, repository_envelope
from lanes.errors import FileError, LoopError
from lanes.facts import REPOSITORY, Entry, Receipt
from lanes.files import FileCache, decode, modified, signature
from lanes.heard import copies_of, last_heard
from lanes.history import HOLDS, History
from lanes.knowledge import read_lessons
from lanes.lane import Lane, account_of, claim_digest, counted_runs, retro_claim
from lanes.layouts import LAYOUTS
from lanes.layouts.base import Place
from lanes.locks import Lock
from lanes.model import Item, LaneFiles, LaneSpec, Lesson
from lanes.neighbours import Neighbour, neighbours_of
from lanes.record import Record
from lanes.repo import Repo
from lanes.run import Run
from lanes.settings import SETTINGS_FILES, Policy, Settings
from lanes.settings_file import load_settings
from lanes.site import Site
from lanes.toolchain import Toolchain


class Survey:
    """Reads a repository's lanes. It never writes, and parses a file again only when it has changed."""

    def __init__(self, repo: Repo, record: Record) -> None:
        self.repo, self.record = repo, record
        self.cache = FileCache()
        # Running lanes keep using these while the operator fixes a broken file.
        self._settings = Settings()

    def settings(self) -> Settings:
        """Return the current settings, or the last valid ones while a settings file is broken."""
        with suppress(FileError):
            self._read_settings()
        return self._settings

    def _read_settings(self) -> None:
        root = self.repo.root
        version = tuple(signature(root / name) for name in SETTINGS_FILES)
        self._settings = self.cache.derive("settings", version, lambda: load_settings(root))

    def site(self) -> Site:
        """Read the state that all lanes share. Unreadable settings or an unreadable record end up in its `errors`."""
        root = self.repo.root
        errors: list[LoopError] = []
        try:
            self._read_settings()
        except FileError as error:
            errors.append(error)
        try:
            histories = self.record.histories()
        except FileError as error:
            histories = {}
            errors.append(error)

        settings = self._settings
        census = take_census(root, self.cache, settings, histories, self._neighbours())
        errors += census.errors
        try:
            detected, toolchain_problem = self._toolchain(), ""
        except FileError as error:
            detected, toolchain_problem = Toolchain(), str(error)
        branch = self.repo.current_branch()
        base = settings.base or histories.get(REPOSITORY, History()).base or branch
        budget, everyone = settings.budget, [*census.specs, *census.workers]
        return Site(
            workers=census.workers,
            envelope=repository_envelope(budget, histories, everyone, settings.max_parallel, self.record.now())
            if budget
            else None,
            settings=settings,
            specs=census.specs,
            on_demand=census.on_demand,
            policies=census.policies,
            variables=census.variables,
            harnesses=census.harnesses,
            shared=settings.shared + census.shared,
            base=base,
            on_base=branch == base,
            toolchain=detected,
            histories=histories,
            errors=tuple(errors),
            toolchain_problem=toolchain_problem,
            heard=last_heard(self.repo, self.cache) if settings.remote else None,
        )

    def lane(self, site: Site, spec: LaneSpec) -> Lane:
        """Read one worker's files, history and processes."""
        in_checkout = LAYOUTS[spec.layout].read(self.repo.root, spec.paths, self.cache)
        history, supervised = self._history(site, spec.name, in_checkout)
        if site.heard:
            in_checkout = self._with_remote(site, spec, history, in_checkout)
        policy = _in_force(site.policy_of(spec.name), history)
        files = self._with_retro(spec, history, self._with_workspace(site, spec, history, in_checkout))
        if site.toolchain_problem and policy.checks is None and not files.problem:
            files = structs.replace(files, problem=site.toolchain_problem)
        crew = [self.record.history(name) for name in site.crew(spec.name) if name != spec.name and not site.errors]
        crew.append(history)
        files, checklist = self._with_checklist(site, spec, files)
        # The task file on another branch must not be taken for an edit to the run count.
        task = in_checkout.task if site.on_base or history.counted is None else None
        job = history.shift.job if history.shift and not supervised else None
        limit = site.history.limits.get(account_of(policy.agent))
        others = (each for name, each in site.harnesses.items() if site.specs[name].layout != spec.layout)
        pause = files.pause
        written = site.history.stop_files.get(pause.path) if pause else None
        account = history.account if not spec.slot else (site.histories.get(spec.lane) or History()).account
        lane = Lane(
            spec=spec,
            policy=policy,
            checks=site.toolchain.checks if policy.checks is None else policy.checks,
            setup=site.toolchain.setup if policy.setup is None else policy.setup,
            files=files,
            history=history,
            counted=counted_runs(history, task, policy, claimed=files.claim is not None),
            supervised=supervised,
            orphan=job.child.pid if job and job.child.is_alive() else None,
            output_at=self.output_at(history),
            limit=limit.fact if limit else None,
            harness=site.harnesses.get(spec.lane),
            account=account,
            crew=tuple(crew),
            envelopes=self._envelopes(site, spec, account, history),
            checklist=checklist,
            items_taken=_items_taken(site, spec) if checklist else frozenset(),
            harness_beside=next(others, None),
            pause_is_ours=pause is not None and written is not None and written.text == pause.text,
        )
        self._see_holds_through(lane)
        return lane

    def named(self, name: str) -> Lane:
        """Read the repository, then the worker with this name. Raises LoopError if there is none."""
        site = self.site()
        spec = site.spec_of(site.select([name])[0])
        assert spec
        return self.lane(site, spec)

    def place(self, site: Site, layout: str) -> Place:
        return Place(self.repo.root, self.cache, site.variables[layout])

    def lessons(self, *, hasty: bool = False) -> tuple[list[Lesson], list[str]]:
        """Return the lessons and the problems found. Their counts include those not yet written into their files."""
        lessons, problems = read_lessons(self.repo.root, self.cache, hasty=hasty)
        try:
            tallies = self.record.history(REPOSITORY).tallies
        except FileError:
            tallies = {}  # `read_repo` reports the error
        for index, lesson in enumerate(lessons):
            if lesson.id in tallies:
                fired, helped = tallies[lesson.id]
                lessons[index] = structs.replace(lesson, fired=lesson.fired + fired, helped=lesson.helped + helped)
        return lessons, problems

    def output_at(self, history: History) -> float | None:
        """Return when the worker's agent last wrote output, or None if none is running."""

        def of(run: Run) -> float:
            folder = self.repo.run_dir(run.id)
            return max(modified(folder / name) or 0 for name in ("stdout", "stderr")) or run.started

        return max((of(run) for run in history.open_runs.values() if run.ended is None and run.workdir), default=None)

    def lock(self, lane: str) -> Lock:
        """Return the lock that the worker's supervisor holds while it is alive."""
        return Lock(self.repo.lane_file(lane, "supervisor.lock"))

    def _envelopes(self, site: Site, spec: LaneSpec, account: Account, history: History) -> tuple[Envelope, ...]:
        policy, orders = site.policy_of(spec.name), history.shift.orders if history.shift else None
        if history.is_retired:
            return ()
        own = []
        if policy.budget or account.envelope or (orders and orders.cap is not None):
            crew = crew_of(spec.lane, site.histories)
            own = lane_envelopes(
                account, crew, policy.budget, orders, policy.workers or 1, self.record.now(), _sharers(site, spec)
            )
        return (*own, *([site.envelope] if site.envelope else []))

    def _with_checklist(self, site: Site, spec: LaneSpec, files: LaneFiles) -> tuple[LaneFiles, tuple[Item, ...]]:
        """Return the files with the lane's goal and items filled in, and the whole shared checklist if there is one.

        A shared checklist is read from the base, and only the record says which items the workers have offered.
        """
        if files.task and spec.goal:
            files = structs.replace(files, task=structs.replace(files.task, goal=spec.goal))
        if not (spec.shares_checklist and files.task):
            return files, ()
        ahead = self._ahead_of_checkout(site)
        try:
            if ahead or site.on_base:
                checklist = self.cache.read(ahead or self.repo.root, spec.paths.task, parse_checklist) or ()
            else:
                checklist = parse_checklist(
                    decode(self.repo.git.file(f"refs/heads/{site.base}", spec.paths.task) or b""), spec.paths.task
                )
        except FileError as error:
            return structs.replace(files, problem=files.problem or str(error)), ()
        offered = {each.item_in_hand for each in site.histories.values() if each.item_offered}
        scope = spec.paths.scope
        items = tuple(
            structs.replace(item, candidate=True) if item.id in offered and not item.done else item
            for item in checklist
            if scope is None or item.id in scope
        )
        return structs.replace(files, task=structs.replace(files.task, items=items)), checklist

    def _see_holds_through(self, lane: Lane) -> None:
        """Treat pending holds as in effect once no supervisor or external runner is left.

        This changes only the history in memory. Whoever next acts on the lane records the receipts.
        """
        history, now = lane.history, self.record.now()
        if history.shift is None and (holds := history.pending(*HOLDS)) and not lane.rival(now):
            for ticket in holds:
                receipt = Receipt(ticket.id, "in_effect", "the other runner has stopped")
                history.apply(Entry("", "", ticket.sent, lane.name, receipt))

    def _neighbours(self) -> list[Neighbour]:
        """Return the external processes, listing them at most once a second."""
        return self.cache.derive("neighbours", int(time.monotonic()), lambda: neighbours_of(self.repo.root))

    def _toolchain(self) -> Toolchain:
        root = self.repo.root
        watched = (root, root / "tests", root / "Makefile", *toolchain.dependency_files(root))
        return self.cache.derive("toolchain", tuple(map(signature, watched)), lambda: toolchain.detect(root))

    def _history(self, site: Site, lane: str, files: LaneFiles) -> tuple[History, bool]:
        """Return the worker's history, and whether its supervisor is alive."""
        history = site.histories.get(lane) or History()
        is_marked = files.taken or (files.lock and files.lock.stamp not in history.stamps)
        if is_marked and not site.errors:  # our own supervisor may have marked it since the histories were read
            history = self.record.history(lane)
        while history.shift and (history.shift.host or not self.lock(lane).is_held()):
            if history.shift.host:
                return history, site.lives_elsewhere(lane, history)
            # The supervisor may have stopped properly since the history was read.
            shift, history = history.shift, self.record.history(lane)
            if history.shift and history.shift.id == shift.id:
                return history, False
        return history, history.shift is not None

    def _with_remote(self, site: Site, spec: LaneSpec, history: History, files: LaneFiles) -> LaneFiles:
        """Add the task changes and blocks from other machines that this checkout does not show yet."""
        if folder := self._ahead_of_checkout(site):
            theirs = LAYOUTS[spec.layout].read(folder, spec.paths, self.cache)
            files = files if theirs.problem else structs.replace(files, task=theirs.task, claim=theirs.claim)
        first = (site.histories.get(spec.lane) or History()) if spec.slot else history
        block = files.block if files.block and files.block.text != first.answered else None
        if block is None and first.asking and first.asking.elsewhere and first.asking.block:
            block = structs.replace(first.asking.block, path=spec.paths.blocked[0])
        return structs.replace(files, block=block)

    def _ahead_of_checkout(self, site: Site) -> Path | None:
        """Return the folder of copies of the remote's task files, if our base is behind the remote's."""
        if not (site.heard and site.heard.behind and site.heard.behind == self.base_tip(site)):
            return None
        folder = copies_of(self.repo, site.heard.base)
        return folder if folder.is_dir() else None

    def base_signature(self, site: Site) -> Hashable:
        """Return a value that changes when the base moves."""
        return self.cache.once("base", lambda: self.repo.branch_signature(site.base or ""))

    def base_tip(self, site: Site) -> str | None:
        branch = f"refs/heads/{site.base or ''}"
        return self.cache.derive("tip", self.base_signature(site), lambda: self.repo.git.resolve(branch))

    def _with_workspace(self, site: Site, spec: LaneSpec, history: History, files: LaneFiles) -> LaneFiles:
        """Take the task from the workspace if it is newer there. Stop files and the lock always come from the
        checkout.
        """
        in_progress = bool(history.open_runs) or history.has_unlanded_work
        work = history.workspace
        folder = work and (copies_of(self.repo, work.shared or "none") if work.is_elsewhere else Path(work.workdir))
        if work and folder and not work.in_place and (in_progress or not site.on_base) and folder.is_dir():
            ahead = LAYOUTS[spec.layout].read(folder, spec.paths, self.cache)
            if history.candidates or not in_progress:
                files = structs.replace(files, task=ahead.task, claim=ahead.claim or files.claim)
            else:
                files = structs.replace(files, task=ahead.task or files.task)
        return files

    def _with_retro(self, spec: LaneSpec, history: History, files: LaneFiles) -> LaneFiles:
        """Add the implied done claim if the worker finished its task by removing the task file."""
        retro = retro_claim(spec.paths)
        finished = history.candidates or history.verified_claim == claim_digest(retro)
        if spec.paths.done and finished and not (files.task or files.claim or files.problem):
            return structs.replace(files, claim=retro)
        return files


def _in_force(policy: Policy, history: History) -> Policy:
    """Return the settings with the old `workspace` mode kept for as long as the worker has work there."""
    work = history.workspace
    if work and work.in_place != policy.in_place and (history.has_unlanded_work or history.open_runs):
        return structs.replace(policy, workspace="in-place" if work.in_place else "worktree")
    return policy


def _items_taken(site: Site, spec: LaneSpec) -> frozenset[str]:
    others = (each for each in (site.specs | site.workers).values() if each.name != spec.name)
    sharing = (each.name for each in others if each.paths.task == spec.paths.task)
    return frozenset(site.histories[name].item_in_hand for name in sharing if name in site.histories)


def _sharers(site: Site, spec: LaneSpec) -> list[History]:
    """Return the histories of the workers of other lanes that share this lane's named budget."""

    def budget_name(lane: str) -> str:
        return budget.name if (budget := site.policy_of(lane).budget) else ""

    if not (name := budget_name(spec.name)):
        return []
    others = (lane for lane in site.specs if lane != spec.lane and budget_name(lane) == name)
    return [history for lane in others for history in crew_of(lane, site.histories)]
