"""Starts supervisors for lanes, or reports why they were not started."""

import time
from collections.abc import Sequence

from msgspec import Struct, structs

from lanes.budget import USD
from lanes.errors import LoopError
from lanes.facts import Orders, Signal
from lanes.files import read_tail
from lanes.history import MESSAGES
from lanes.lane import Lane
from lanes.site import Site
from lanes.survey import Survey
from lanes.text import last_line, listed
from lanes.times import span
from runners.contact import tell
from runners.detach import Spawn
from runners.dispatch import send
from runners.fast_forward import clear_up_after_fast_forward
from runners.init_files import uncommitted_init_files
from runners.rules import Situation, Stop, admit


class Launch(Struct, frozen=True):
    """The result of trying to start one worker, or of all of a lane's workers combined."""

    lane: str
    shift: str | None  # None when no supervisor was started
    reason: str = ""
    failed: bool = False


def uncommitted_inputs(survey: Survey, site: Site, lanes: Sequence[Lane]) -> list[str]:
    """Return the workers' loop files that have uncommitted edits, which an agent in a worktree would not see."""
    patterns = {pattern for lane in lanes if not lane.policy.in_place for pattern in lane.spec.paths.inputs}
    return survey.repo.git.dirty_paths(*sorted(patterns)) if patterns and site.on_base else []


def commit_inputs(survey: Survey, paths: list[str]) -> None:
    """Commit these paths and the files that `init` wrote. Anything else that is staged stays staged."""
    git = survey.repo.git
    paths = [*paths, *uncommitted_init_files(survey.repo)]
    if not paths:
        return
    literal = {"GIT_LITERAL_PATHSPECS": "1"}
    if present := [path for path in paths if (survey.repo.root / path).exists()]:
        git("add", "--", *present, env=literal)
    git("commit", "--quiet", "-m", "Update the loop's task", "--", *paths, env=literal | git.identity, hooks=True)


def would_stop(lane: Lane, orders: Orders, now: float) -> Stop | None:
    """Return why a new supervisor would stop at once, or None if that cannot be known without starting one."""
    shift = lane.history.shift
    if shift and lane.is_working:
        where = f"on {shift.host}" if shift.host else f"by pid {shift.process.pid}"
        return Stop(f"already supervised {where}, for {span(now - shift.since)}")
    chores = [ticket for ticket in lane.history.pending() if ticket.signal.name not in MESSAGES]
    if (
        shift
        or (chores and not lane.harness)
        or any(candidate.cleared for candidate in lane.history.candidates.values())
    ):
        return None
    ruling = admit(lane, Situation(orders), now)
    return ruling if isinstance(ruling, Stop) and not (ruling.halt or ruling.refused) else None


def launch(
    survey: Survey,
    names: Sequence[str],
    orders: Orders,
    *,
    resume: bool,
    commit_task: bool,
    patience: float = 0,
    crews: bool = True,
) -> list[Launch]:
    """Start a supervisor for each worker of these lanes, and return a result for each. Sync with the remote first.

    `base_check_timeout` is how many seconds to wait for the check of the base. Without `all_workers`, `names` are taken
    as the names of single workers.
    """
    clear_up_after_fast_forward(survey.repo)
    site = survey.site()
    site.require_sound()
    names = list(dict.fromkeys(worker for name in names for worker in (site.crew(name) if crews else [name])))
    if site.heard and site.heard.error:
        return [Launch(name, None, site.heard.error, failed=True) for name in names]
    results: dict[str, Launch] = {}
    starting: list[Lane] = []
    for name in names:
        lane = survey.named(name)
        held = lane.history.hold or lane.history.pending("pause_after_current", "drain") or lane.pause_is_ours
        if resume and (held or lane.block_is_ours) and not lane.harness:
            ticket = send(survey, name, Signal("resume"), time.time(), restart=False)
            if ticket.state == "refused" and lane.history.hold and lane.history.hold.cause:
                results[name] = Launch(name, None, ticket.reason, failed=True)
                continue
            if lane.is_working:
                results[name] = Launch(name, None, "resumed; its supervisor was still alive")
                continue
            lane = survey.named(name)
        if stop := would_stop(lane, orders, time.time()):
            results[name] = Launch(name, None, stop.reason, stop.failed)
        else:
            starting.append(lane)

    if resume:
        tell(survey)
    site = survey.site()
    if commit_task and site.on_base and not all(lane.policy.in_place for lane in starting):
        commit_inputs(survey, uncommitted_inputs(survey, site, starting))
    spawns: dict[str, Spawn] = {}
    for lane in starting:
        if edits := uncommitted_inputs(survey, site, [lane]):
            reason = (
                f"the agent would not see your uncommitted edits to {listed(edits)}; commit them, or add --commit-task"
            )
            results[lane.name] = Launch(lane.name, None, reason, failed=True)
        else:
            spent = sum(history.spend.total.get(USD, 0) for history in lane.crew)
            own = structs.replace(orders, variables=site.variables[lane.spec.layout], spent_before=spent)
            spawns[lane.name] = Spawn(survey.repo, lane.name, own)
    deadline = time.monotonic() + patience if patience else None
    for name, spawn in spawns.items():
        results[name] = _await_admission(survey, name, orders, spawn, deadline)
    return [results[name] for name in names]


def _await_admission(survey: Survey, name: str, orders: Orders, spawn: Spawn, deadline: float | None) -> Launch:
    """Wait until a new supervisor has been admitted or has stopped, and return the result.

    With a `deadline`, also wait until then for the check of the base. Raise LoopError if the supervisor could not
    start.
    """
    shift = spawn.shift()
    if shift is None:
        heard = survey.site().heard
        if heard and heard.error:
            return Launch(name, None, heard.error, failed=True)
        if survey.lock(name).is_held() or survey.record.history(name).host or not read_tail(spawn.log, 2000).strip():
            stop = would_stop(survey.named(name), orders, time.time())
            return Launch(name, None, stop.reason if stop else "another start came first")
        raise LoopError(
            f"the supervisor of {name} could not start: {last_line(read_tail(spawn.log, 2000))} ({spawn.log})"
        )
    while (history := survey.record.history(name)).shift and history.shift.id == shift:
        checking = deadline and history.phase and history.phase.state == "verifying" and not history.shift.runs
        if not history.shift.process.is_alive() or (history.phase and not checking):
            return Launch(name, shift)
        if checking and deadline and time.monotonic() > deadline:
            return Launch(name, shift, "still checking the base; look at `loop-tui status` before you leave")
        time.sleep(0.02)
    if history.stop and not history.stop.runs:
        return Launch(name, None, history.stop.reason, history.stop.failed)
    return Launch(name, shift)
