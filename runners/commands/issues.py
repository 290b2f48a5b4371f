"""Fetches the issues that `issues:LABEL` names, and records which item each has become."""

from collections.abc import Iterable

from lanes.backlogs.issues import number_of
from lanes.backlogs.sources import Source
from lanes.model.planning.issue import Issue
from lanes.model.planning.new_item import ImportedItem, NewItem
from lanes.model.worker_names import item_worker
from lanes.reader.repo_reader import RepoReader
from lanes.record.facts import REPOSITORY, IssuesImported
from lanes.record.store import Record
from lanes.util.errors import LoopError, UsageError
from lanes.util.text import one_line
from runners.forges.branches import ForgeRemote

PREFIX = "issues:"


def label_in(source: str) -> str | None:
    """Return the label of `issues:LABEL`, or None for any other text. Raise UsageError if the label is missing."""
    if not source.startswith(PREFIX):
        return None
    if not (label := source.removeprefix(PREFIX).strip()):
        raise UsageError(f"name a label, as in {PREFIX}bug")
    return label


def fetch_issues(reader: RepoReader, label: str) -> tuple[Issue, ...]:
    """Return the open issues with the label. Raise LoopError if there is none, or the forge cannot be asked."""
    from runners.forges.detection import address_of, open_forge  # the form does not wait for the HTTP client

    repo_state = reader.read_repo()
    remote = ForgeRemote.of(reader.repo, repo_state.base, repo_state.settings.remote)
    try:
        issues = open_forge(remote, repo_state.settings).list_issues(label)
    except LoopError as error:
        raise LoopError(f"the issues cannot be read: {error}") from None
    if not issues:
        raise LoopError(
            f"{address_of(remote, repo_state.settings)} has no open issue with the label `{one_line(label, 60)}`; "
            "check the label's spelling, or put it on an issue"
        )
    return tuple(issues)


def record_imported_issues(record: Record, lane: str, items: Iterable[NewItem]) -> None:
    """Record which of the items come from issues. Agents can edit a plan, so that alone must not close an issue."""
    sources = {each.id: Source.parse(each.source) for each in items if isinstance(each, ImportedItem)}
    numbers = {item_worker(lane, key): number for key, each in sources.items() if (number := number_of(each))}
    if numbers:
        record.add(REPOSITORY, IssuesImported(numbers))
