"""Builds the inbox's rows for landed work, which stand below those that need a decision."""

from collections.abc import Mapping

from msgspec import Struct, structs

from lanes.model.worker_names import worker_label
from lanes.views.snapshot import Snapshot
from lanes.views.work.landed import LandedChange

MAX_IN_ONE_DIFF = 50


class LandedRow(Struct, frozen=True):
    """One landed change, or several of one repository that are read as one diff."""

    key: str
    prefix: str  # of its repository
    changes: tuple[LandedChange, ...]
    among: int = 0  # for several: how many there are to choose from, of which these are the riskiest

    @property
    def only(self) -> LandedChange | None:
        """The change, unless the row stands for several."""
        return None if self.among else self.changes[0]

    @property
    def is_seen(self) -> bool:
        return all(each.is_seen for each in self.changes)

    @property
    def runs(self) -> tuple[str, ...]:
        return tuple(run for each in self.changes for run in each.runs)

    @property
    def owner(self) -> str:
        return self.prefix + worker_label(self.only.worker, self.only.item) if self.only else self.prefix.rstrip("/")

    @property
    def title(self) -> str:
        if self.only:
            return self.only.title
        count = f"All {self.among}" if self.among == len(self.changes) else f"The {len(self.changes)} riskiest"
        return f"{count} {'landed' if self.is_seen else 'unseen'} changes as one diff"


def landed_rows(snapshot: Snapshot, marked_seen: Mapping[tuple[str, str], bool]) -> list[LandedRow]:
    """Return a row for each change, unseen and risky ones first, below one for each repository's changes together.

    `marked_seen` has the marks that the snapshot may still lack, by repository prefix and run.
    """
    together, single = [], []
    for part in snapshot.repositories:
        changes = [
            structs.replace(each, is_seen=marked_seen.get((part.prefix, each.run), each.is_seen))
            for each in part.landed
        ]
        single += [LandedRow(f"{part.prefix}landed {each.run}", part.prefix, (each,)) for each in changes]
        if len(group := [each for each in changes if not each.is_seen] or changes) > 1:
            together.append(LandedRow(f"{part.prefix}landed", part.prefix, tuple(group[:MAX_IN_ONE_DIFF]), len(group)))
    return [*together, *sorted(single, key=lambda row: row.changes[0].review_order)]
