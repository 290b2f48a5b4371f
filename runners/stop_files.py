"""Stops an external runner by writing its own stop file, the only means that loop-tui uses."""

from contextlib import suppress

from lanes.errors import FileError
from lanes.facts import REPOSITORY, StopFileWritten
from lanes.files import read_text, write_text
from lanes.history import HOLDS
from lanes.lane import Lane
from lanes.survey import Survey
from lanes.text import listed
from lanes.times import stamp
from runners.takeover import schedulers


def why_unstoppable(lane: Lane, now: float) -> str:
    """Return why the lane's external runner cannot be stopped, or "" if there is none or it can be."""
    rival = lane.rival(now)
    if rival is None or lane.spec.paths.stop or lane.history.shift:
        return ""
    return f"{rival.reason}, and has no stop file; stop it where it was started"


def write_stop_file(survey: Survey, lane: Lane, now: float) -> str:
    """Write the stop file if an external runner has the lane, now or by a schedule.

    Return a note for the operator, or "" if no stop file is needed.
    """
    site, name = survey.site(), lane.spec.paths.stop
    if not name or (lane.history.shift and not lane.harness):
        return ""
    sharing = [survey.lane(site, spec) for spec in site.specs.values() if spec.paths.stop == name]
    if not any(each.rival(now) or schedulers(survey, site, each.name) for each in sharing):
        return ""
    if (survey.repo.root / name).exists():
        return f"{name} is there already"
    if going_on := [each.name for each in sharing if not (each.history.hold or each.history.pending(*HOLDS))]:
        return f"its harness reads only {name}, which would stop {listed(going_on)} too; hold those, and it is written"
    text = f"loop-tui · paused {stamp(now)}\n"
    survey.record.add(REPOSITORY, StopFileWritten(name, text, lane.spec.layout))
    write_text(survey.repo.root / name, text)
    is_here = any(each.harness for each in sharing)
    return f"wrote {name}" + ("" if is_here else ", which a harness on another machine sees only once you push it")


def remove_stop_file(survey: Survey, lane: Lane) -> None:
    """Remove the stop files that we wrote for the lane's layout, unless they have been changed.

    Their paths come from the record, because the external runner that defined them may be gone.
    """
    root = survey.repo.root
    for written in survey.record.history(REPOSITORY).stop_files.values():
        with suppress(FileError):
            if written.layout == lane.spec.layout and read_text(root, written.path) == written.text:
                (root / written.path).unlink(missing_ok=True)
