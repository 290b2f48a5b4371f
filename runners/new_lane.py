"""Adds a lane beside those that there are, and commits it."""

from pathlib import PurePath

from lanes.errors import LoopError, UsageError
from lanes.files import names_in
from lanes.layouts import DEFAULT_LAYOUT
from lanes.layouts.base import SOLE
from lanes.layouts.compounding.roster import STEER, beside, paths_of
from lanes.layouts.compounding.run_logs import RUNS
from lanes.model import LaneSpec
from lanes.new_settings import require_new_lane, with_lane_checks
from lanes.scaffold import Scaffold
from lanes.settings import SETTINGS_FILES
from lanes.site import Site
from lanes.steering import Prospect
from lanes.survey import Survey
from lanes.text import listed
from runners.launch import commit_inputs


def prospect(survey: Survey, now: float) -> Prospect:
    site = survey.site()
    sole, checks = _sole(site), site.settings.policy.checks
    return Prospect(
        taken=(*site.specs, *site.on_demand),
        checks=site.toolchain.checks if checks is None else checks,
        moves=f"the task of {sole.name} to {paths_of(sole.name).task}" if sole else "",
        refusal=_refusal(survey, site, now),
    )


def add_lane(survey: Survey, name: str, goal: str, check: str, now: float) -> str:
    """Returns what came of it. All that could be refused is, before anything is written."""
    site, root, git = survey.site(), survey.repo.root, survey.repo.git
    require_new_lane(name, check, (*site.specs, *site.on_demand))
    if not goal.strip():
        raise UsageError("a lane needs a goal")
    if refusal := _refusal(survey, site, now):
        raise LoopError(refusal)
    settings = with_lane_checks(root, name, [check]) if check else None
    moves = _moves(survey, sole) if (sole := _sole(site)) else {}
    theirs = set(git.dirty_paths()) - {*moves}  # the operator's own edits stay uncommitted
    tracked = git.names("ls-files", "-z", "--", *moves) if moves else []

    scaffold = Scaffold(survey, DEFAULT_LAYOUT)
    for old, new in moves.items():
        scaffold.files.move(old, new)
    if settings is not None:
        (root / SETTINGS_FILES[0]).parent.mkdir(exist_ok=True)
        (root / SETTINGS_FILES[0]).write_bytes(settings)
        scaffold.written.append(SETTINGS_FILES[0])
    scaffold.build(goal, (), [name])
    moved = [new for old, new in moves.items() if old in tracked or (sole and old == sole.paths.task)]
    ours = {*scaffold.written, *tracked, *moved} & {*git.dirty_paths()} - theirs
    try:
        commit_inputs(survey, sorted(ours))
    except LoopError as error:
        cure = f"no lane starts until you commit {listed(sorted(ours), 10)}"
        raise LoopError(f"lane {name} is written, but not committed ({error}); {cure}") from None
    left = f"; its check is in {SETTINGS_FILES[0]}, which stays uncommitted as you had edited it"
    return f"added, with its task in {paths_of(name).task}" + left * (
        settings is not None and SETTINGS_FILES[0] in theirs
    )


def _sole(site: Site) -> LaneSpec | None:
    """The lane whose files named lanes would hide."""
    specs = (spec for spec in site.specs.values() if spec.layout == DEFAULT_LAYOUT.name)
    return next((spec for spec in specs if spec.paths.task == paths_of(SOLE).task), None)


def _refusal(survey: Survey, site: Site, now: float) -> str:
    if site.errors:
        return str(site.errors[0])
    if not site.on_base:
        return f"a lane's task belongs on {site.base}; check that out first"
    if sole := _sole(site):
        why = f"the files of {sole.name} must move to make room for a second lane"
        for lane in map(survey.named, site.crew(sole.name)):
            if lane.history.shift or lane.rival(now):
                return f"{why}; drain it first"
            if lane.history.has_unlanded_work or lane.history.candidates:
                return f"{why}; accept or reject its unlanded work first"
    return ""


def _moves(survey: Survey, sole: LaneSpec) -> dict[str, str]:
    """At the root, its done claim or its question would stop every lane."""
    root, old, new = survey.repo.root, sole.paths, paths_of(sole.name)
    folder = PurePath(old.task).parent
    rounds = [str(folder / name) for name in names_in(root / folder) if PurePath(name).match("*-v[0-9]*.md")]
    names = [old.task, *old.done, *old.blocked, beside(old, STEER), beside(old, RUNS), *rounds]
    return {name: beside(new, PurePath(name).name) for name in names if (root / name).is_file()}
