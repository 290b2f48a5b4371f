"""The serialisable view of one item of a lane's plan."""

from msgspec import Struct

from lanes.model.types import ItemState


class ItemView(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """All that the Plan screen and `items` show of one item."""

    id: str
    title: str
    state: ItemState
    worker: str  # signals for the item go to this name
    reason: str = ""  # what it is doing, or what it waits for
    depends: tuple[str, ...] = ()
    waits_for: tuple[str, ...] = ()
    until: float | None = None  # when its wait ends by itself
    chain_length: int = 0  # of the longest chain of open items that begins with it
    branch: str | None = None  # None unless it has work there
    slot: int | None = None  # of its latest run
    agent: str = ""  # of its latest run
    model: str = ""  # if it has one of its own
    runs: int = 0
    usd: float | None = 0  # None if its runs reported no cost
    is_estimated: bool = False
    summary: str = ""  # its agent's last message
