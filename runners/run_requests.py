"""The queries behind the Runs screen: the history page by page, and one run in full."""

from msgspec import structs

from lanes.errors import LoopError
from lanes.events import Cursor, Page
from lanes.git import Git
from lanes.run import NESTED, Run, UnverifiedRun
from lanes.run_views import RunDetail, RunPage
from lanes.survey import Survey
from lanes.text import counted, one_line
from runners.activity import TRIMMED, Activity
from runners.diffs import LONGEST
from runners.night import row_of
from runners.past_runs import all_runs, past_of
from runners.requests import Query

PAGE = 300
LONGEST_PROMPT = 200_000
MOST_COMMITS = 200


class RunsBefore(Query[RunPage], frozen=True):
    """Asks for a page of the whole repository's runs that started before a given time.

    The `first` page also has external runners' later runs, because the timeline lacks those that only git shows.
    """

    moment: float
    first: bool = False

    def answer(self, survey: Survey, now: float) -> RunPage:
        site = survey.site()
        ours = [run for run in survey.record.runs_before(self.moment, PAGE) if run.role != NESTED]
        theirs = [run for lane in site.specs for run in past_of(survey, site, lane).runs.values()]
        earlier = sorted(run.started for run in (*ours, *theirs) if run.started < self.moment)
        floor = earlier[-PAGE] if len(earlier) >= PAGE else None
        wanted = (run for run in (*ours, *theirs) if run.started >= (floor or 0))
        return RunPage(tuple(row_of(run) for run in wanted if self.first or run.started < self.moment), floor)


class DetailOf(Query[RunDetail], frozen=True):
    """Asks for one run with its prompt and commits."""

    run: str

    def answer(self, survey: Survey, now: float) -> RunDetail:
        from runners.agent_process import PROMPT

        run = _find(survey, self.lane, self.run)
        commits = tuple(_show(survey.repo.git, run.commits, "--no-patch", "--format=%h %s").splitlines())
        if isinstance(run, UnverifiedRun):
            fields = {name: value for name, value in structs.asdict(run).items() if name != "told"}
            return RunDetail(Run(**fields), source=run.told.source, commits=commits)
        folder, prompt, loss = survey.repo.run_dir(run.id), "", ""
        if (folder / PROMPT).is_file():
            with (folder / PROMPT).open(encoding="utf-8", errors="replace") as file:
                prompt = file.read(LONGEST_PROMPT)
                if file.read(1):
                    prompt += f"\n\nThe rest is left out; see {folder / PROMPT}"
        elif run.ended and run.process:
            loss = "Trimmed: its prompt and its logs have been removed."
        if (folder / TRIMMED).exists():
            loss = "Trimmed: only the end of its longest logs is kept."
        return RunDetail(run, prompt=prompt, loss=loss, commits=commits)


class ActivityOf(Query[Page], frozen=True):
    """Asks for one page of one run's activity."""

    run: str
    cursor: Cursor | None
    earlier: bool
    count: int
    raw: bool = False

    def answer(self, survey: Survey, now: float) -> Page:
        past = None if survey.record.run(self.run) else past_of(survey, survey.site(), self.lane)
        activity = Activity(survey.record, self.lane, past, raw=self.raw, only=self.run)
        return activity.before(self.cursor, self.count) if self.earlier else activity.after(self.cursor)


class ChangesOf(Query[str], frozen=True):
    """Asks for the patches of one run's commits, or a sentence that says why there are none."""

    run: str

    def answer(self, survey: Survey, now: float) -> str:
        run = _find(survey, self.lane, self.run)
        if not run.commits:
            return "It made no commit." if run.ended else "Its commits are shown once it has ended."
        return patches(survey.repo.git, run.commits) or "Its commits are no longer in the repository."


def patches(git: Git, commits: tuple[str, ...]) -> str:
    """Return the commits' subjects, statistics and patches as text, truncated with a note if too long."""
    text = _show(git, commits, "--format=%ncommit %h  %s", "--stat=72,,20", "--patch").replace("\n---\n", "\n").strip()
    if len(text) > LONGEST:
        text = text[:LONGEST] + "\n\nThe rest is left out."
    if len(commits) > MOST_COMMITS:
        text += f"\n\n{counted(len(commits) - MOST_COMMITS, 'later commit')} left out."
    return text


def _show(git: Git, commits: tuple[str, ...], *options: str) -> str:
    """Return `git log` of exactly these commits.

    Some ids come from external runners' files, so only those that look like an id are passed to git.
    """
    ids = [each for each in commits[:MOST_COMMITS] if each.isalnum()]
    flags = ("--no-walk=unsorted", "--ignore-missing", "--no-ext-diff", "--no-textconv")
    return git.log(*flags, *options, *ids, "--").text if ids else ""


def _find(survey: Survey, lane: str, name: str) -> Run:
    if run := survey.record.run(name):
        return run
    if run := next((each for each in all_runs(survey, survey.site(), lane) if each.id == name), None):
        return run
    raise LoopError(f"nothing tells of run {one_line(name, 60)} any longer")
