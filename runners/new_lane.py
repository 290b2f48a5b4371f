"""Adds a lane to a repository and commits its files."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import PurePath

from lanes.card import instruction_files
from lanes.errors import LoopError, UsageError
from lanes.files import names_in
from lanes.git import GitError
from lanes.layouts import DEFAULT_LAYOUT
from lanes.layouts.base import SOLE
from lanes.layouts.compounding.roster import STEER, beside, paths_of
from lanes.layouts.compounding.run_logs import RUNS
from lanes.model import LaneSpec
from lanes.new_settings import require_new_lane, with_lane_checks
from lanes.repo import Repo
from lanes.scaffold import Scaffold
from lanes.settings import SETTINGS_FILES
from lanes.site import Site
from lanes.steering import Prospect
from lanes.survey import Survey
from runners.init_files import uncommitted_init_files
from runners.launch import commit_inputs


def prospect(survey: Survey, now: float) -> Prospect:
    """Return what adding a lane would do, and why it would be refused, if it would."""
    site = survey.site()
    sole, checks = _sole(site), site.settings.policy.checks
    return Prospect(
        taken=(*site.specs, *site.on_demand),
        checks=site.toolchain.checks if checks is None else checks,
        moves=f"the task of {sole.name} to {paths_of(sole.name).task}" if sole else "",
        refusal=_refusal(survey, site, now),
    )


def add_lane(survey: Survey, name: str, goal: str, check: str, now: float) -> str:
    """Write and commit a new lane, and return a message for the operator.

    If the lane cannot be written or committed, restore the checkout and raise LoopError.
    """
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
    before = _Before(survey.repo, [*moves, *moves.values(), SETTINGS_FILES[0], *instruction_files(root)])
    try:
        for old, new in moves.items():
            scaffold.files.move(old, new)
        if settings is not None:
            (root / SETTINGS_FILES[0]).parent.mkdir(exist_ok=True)
            (root / SETTINGS_FILES[0]).write_bytes(settings)
            scaffold.written.append(SETTINGS_FILES[0])
        scaffold.build(goal, (), [name])
        moved = [new for old, new in moves.items() if old in tracked or (sole and old == sole.paths.task)]
        ours = {*scaffold.written, *tracked, *moved} & {*git.dirty_paths()} - theirs
        before.note_index([*ours, *uncommitted_init_files(survey.repo)])
        commit_inputs(survey, sorted(ours))
    except (LoopError, OSError) as error:
        if git.file("HEAD", paths_of(name).task) is None:  # a git hook can also hang after the commit is made
            before.put_back(moves, scaffold.written)
            why = str(error).replace(f" in {root}:", ":", 1) if isinstance(error, GitError) else error
            raise LoopError(f"{name} was not added, and nothing has changed. {why}") from None
    message = f"added, with its task in {paths_of(name).task}"
    if settings is not None and SETTINGS_FILES[0] in theirs:
        message += f"; its check is in {SETTINGS_FILES[0]}, which stays uncommitted as you had edited it"
    return message


class _Before:
    """A backup of the files and index entries that adding a lane may change in the operator's checkout."""

    def __init__(self, repo: Repo, names: Iterable[str]) -> None:
        self._root, self._git = repo.root, repo.git
        self._files = {name: path.read_bytes() for name in names if (path := repo.root / name).is_file()}
        self._index: list[str] = []

    def note_index(self, names: list[str]) -> None:
        """Save the index entries of these paths, as input for `git update-index`.

        The first line for each path removes its entry, and the second restores the old one, if there was one.
        """
        nothing = "0" * len(self._git("rev-parse", "HEAD"))
        entries = [each for each in self._git.names("ls-files", "-z", "--stage") if each.partition("\t")[2] in names]
        self._index = [*(f"0 {nothing}\t{name}" for name in names), *entries]

    def put_back(self, moves: dict[str, str], written: list[str]) -> None:
        """Undo the moves, delete the new files, and restore the saved files and index entries."""
        root = self._root
        for old, new in moves.items():
            if not (root / old).exists():
                (root / new).rename(root / old)
        for name in {*written, *moves.values()} - self._files.keys():
            (root / name).unlink(missing_ok=True)
            with suppress(OSError):  # stop at the first folder that is not empty
                for folder in PurePath(name).parents[:-1]:
                    (root / folder).rmdir()
        for name, data in self._files.items():  # a git hook may have reformatted them
            if not (root / name).exists() or (root / name).read_bytes() != data:
                (root / name).write_bytes(data)
        self._git("update-index", "-z", "--index-info", stdin=os.fsencode("".join(f"{each}\0" for each in self._index)))


def _sole(site: Site) -> LaneSpec | None:
    """Return the default layout's unnamed lane, if there is one. Named lanes would hide its files."""
    specs = (spec for spec in site.specs.values() if spec.layout == DEFAULT_LAYOUT.name)
    return next((spec for spec in specs if spec.paths.task == paths_of(SOLE).task), None)


def _refusal(survey: Survey, site: Site, now: float) -> str:
    """Return why no lane can be added now, or "" if one can."""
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
    """Return the new path of each of the unnamed lane's files, by its old path.

    Its done claim and its question move too, because at the root they would stop every lane.
    """
    root, old, new = survey.repo.root, sole.paths, paths_of(sole.name)
    folder = PurePath(old.task).parent
    rounds = [str(folder / name) for name in names_in(root / folder) if PurePath(name).match("*-v[0-9]*.md")]
    names = [old.task, *old.done, *old.blocked, beside(old, STEER), beside(old, RUNS), *rounds]
    return {name: beside(new, PurePath(name).name) for name in names if (root / name).is_file()}
