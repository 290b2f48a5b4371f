"""The queries behind the Runs screen: the history page by page, and one run in full."""

from msgspec import structs

from lanes.model.events import EventPage, LogCursor
from lanes.reader.repo_reader import RepoReader
from lanes.record.run import NESTED, Run, UnverifiedRun
from lanes.repo.git import Git
from lanes.util.errors import LoopError
from lanes.util.text import one_line
from lanes.views.work.runs import RunDetail, RunPage
from runners.api.base import Query
from runners.logs.activity import ActivityReader
from runners.logs.external_runs import all_runs, read_external_runs
from runners.process.run_files import PROMPT, TRIMMED
from runners.snapshot.timeline import row_as_it_stands, run_row

PAGE_SIZE = 300
MAX_PROMPT_CHARS = 200_000
MAX_COMMITS = 200


class GetRunPage(Query[RunPage], frozen=True):
    """Asks for a page of the whole repository's runs that started before a given time.

    The `first` page also has external runners' later runs, because the timeline lacks those that only git shows.
    """

    moment: float
    first: bool = False

    def answer(self, reader: RepoReader, now: float) -> RunPage:
        repo_state = reader.read_repo()
        recorded = reader.record.runs_before(self.moment, PAGE_SIZE)
        own_runs = [run for run in recorded if run.role != NESTED]
        external_runs = [
            run for lane in repo_state.specs for run in read_external_runs(reader, repo_state, lane).runs.values()
        ]
        earlier = sorted(run.started for run in (*own_runs, *external_runs) if run.started < self.moment)
        next_before = earlier[-PAGE_SIZE] if len(earlier) >= PAGE_SIZE else None
        wanted = (run for run in (*own_runs, *external_runs) if run.started >= (next_before or 0))
        rows = (run_row(run) for run in wanted if self.first or run.started < self.moment)
        return RunPage(tuple(row_as_it_stands(row, repo_state) for row in rows), next_before)


class GetRunDetail(Query[RunDetail], frozen=True):
    """Asks for one run with its prompt and commits."""

    run: str

    def answer(self, reader: RepoReader, now: float) -> RunDetail:
        run = reader.read_repo().as_it_stands(find_run(reader, self.lane, self.run))
        commits = _commit_headings(reader.repo.git, run.commits)
        if isinstance(run, UnverifiedRun):
            fields = {name: value for name, value in structs.asdict(run).items() if name != "past_run"}
            return RunDetail(Run(**fields), source=run.past_run.source, commits=commits)
        folder, prompt, trim_note = reader.repo.run_dir(run.id), "", None
        if (folder / PROMPT).is_file():
            with (folder / PROMPT).open(encoding="utf-8", errors="replace") as file:
                prompt = file.read(MAX_PROMPT_CHARS)
                if file.read(1):
                    prompt += f"\n\nThe rest is left out; see {folder / PROMPT}"
        elif run.ended and run.process:
            trim_note = "Trimmed: its prompt and its logs have been removed."
        if (folder / TRIMMED).exists():
            trim_note = "Trimmed: only the end of its longest logs is kept."
        return RunDetail(run, prompt=prompt, trim_note=trim_note, commits=commits)


class GetRunActivity(Query[EventPage], frozen=True):
    """Asks for one page of one run's activity."""

    run: str
    cursor: LogCursor | None
    earlier: bool
    count: int
    raw: bool = False

    def answer(self, reader: RepoReader, now: float) -> EventPage:
        external_runs = (
            None if reader.record.run(self.run) else read_external_runs(reader, reader.read_repo(), self.lane)
        )
        activity = ActivityReader(reader.record, self.lane, external_runs, raw=self.raw, only_run=self.run)
        return activity.page_before(self.cursor, self.count) if self.earlier else activity.page_after(self.cursor)


def _commit_headings(git: Git, commits: tuple[str, ...]) -> tuple[str, ...]:
    """Return the short id and the subject of each of these commits.

    Some ids come from external runners' files, so only those that look like an id are passed to git.
    """
    ids = [each for each in commits[:MAX_COMMITS] if each.isalnum()]
    options = ("--no-walk=unsorted", "--ignore-missing", "--format=%h %s")
    return tuple(git.log(*options, *ids, "--").text.splitlines()) if ids else ()


def find_run(reader: RepoReader, worker: str, name: str) -> Run:
    """Return one of our runs or of an external runner's. Raises LoopError if there is none of this name."""
    if run := reader.record.run(name):
        return run
    if run := next((each for each in all_runs(reader, reader.read_repo(), worker) if each.id == name), None):
        return run
    raise LoopError(f"nothing tells of run {one_line(name, 60)} any longer")
