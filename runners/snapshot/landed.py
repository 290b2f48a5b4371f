"""Lists the landed work that the operator may review: all that they have not seen, and the rest of the period's."""

from msgspec import structs

from lanes.reader.repo_reader import RepoReader
from lanes.reader.repo_state import RepoState
from lanes.record.landings import is_landing
from lanes.record.run import Run
from lanes.views.work.change_text import proof_of, title_text
from lanes.views.work.landed import LandedChange
from lanes.views.work.pull_request_reading import merged_view
from lanes.views.work.timeline import RunTimeline
from runners.signals.review_drafts import runs_with_drafts

MAX_SEEN = 100  # the Runs screen has the earlier ones

_Landing = tuple[str, LandedChange]  # its last commit, which runs that landed together share


def find_landed_changes(reader: RepoReader, repo_state: RepoState, timeline: RunTimeline) -> tuple[LandedChange, ...]:
    """Return the changes in the order in which to review them."""
    histories = repo_state.histories.values()
    unseen = {run for each in histories for run in each.review.unseen if run not in repo_state.removals}
    seen = [run.id for run in timeline.runs if run.verified and run.has_landed and run.id not in unseen][-MAX_SEEN:]
    if not (unseen or seen):
        return ()
    # What a run landed does not change, so each is read from the record once.
    known: dict[str, _Landing | None] = reader.cache.get_or_compute("landed changes", None, dict)
    if missing := [run for run in (*unseen, *seen) if run not in known]:
        runs, settled = reader.record.runs_by_id(missing), reader.record.verdict_times(missing)
        known |= dict.fromkeys(missing) | {run.id: _landing_of(run, settled.get(run.id)) for run in runs}
    by_commit: dict[str, LandedChange] = {}
    for commit, change in sorted(
        filter(None, map(known.get, (*unseen, *seen))), key=lambda each: (each[1].ended, each[1].run)
    ):
        earlier = by_commit.get(commit)
        by_commit[commit] = structs.replace(change, runs=(*earlier.runs, change.run)) if earlier else change
    drafts = runs_with_drafts(reader.repo)
    changes = (
        structs.replace(each, is_seen=unseen.isdisjoint(each.runs), has_draft=each.run in drafts)
        for each in by_commit.values()
    )
    return tuple(sorted(changes, key=lambda each: each.review_order))


def _landing_of(run: Run, settled_at: float | None) -> _Landing | None:
    """Return the run's landing, or None if it changed only the loop's notes or is from release 0.1."""
    if not (is_landing(run.verdict, len(run.commits)) and run.change and run.change.files):
        return None
    return run.commits[-1], LandedChange(
        runs=(run.id,),
        worker=run.lane,
        item=run.item,
        title=title_text(run.title, run.change),
        change=run.change,
        proof=proof_of(run),
        flaky_checks=run.evidence.flaky_checks if run.evidence else (),
        ended=run.ended or run.started,
        landed_at=settled_at or run.ended or run.started,
        pull_request=merged_view(run.merged),
    )
