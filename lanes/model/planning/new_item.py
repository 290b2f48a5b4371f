"""An item that is not in a plan yet, as the planner, a backlog or the operator gives it."""

from msgspec import Struct

MAX_ITEMS = 5000  # in one plan


class NewItem(Struct, frozen=True):
    """An item to add to a plan. Its fields are those of the planner's answer."""

    id: str
    title: str
    details: str
    depends: tuple[str, ...] = ()
    paths: tuple[str, ...] = ()  # the files, folders or globs that it is likely to change
    check: str = ""  # a command that passes only once it is finished


class ImportedItem(NewItem, frozen=True, kw_only=True):
    """An item that comes from a backlog."""

    source: str  # names its entry there
