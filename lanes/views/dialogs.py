"""Serialisable data for the dialogs that edit a task, open a workspace, add a lane or take a brief."""

from typing import Literal

from msgspec import Struct

from lanes.model.planning.issue import Issue


class TaskText(Struct, frozen=True):
    """The path and contents of a lane's task file."""

    path: str
    data: bytes


class WorkspaceInfo(Struct, frozen=True):
    """The folder of a lane's workspace, and whether it is in use."""

    folder: str
    used_by: str | None = None  # who is working there, if anyone


class NewLanePreview(Struct, frozen=True):
    """What adding a lane would do, or why none can be added now."""

    taken_names: tuple[str, ...]  # lane names that are in use
    checks: tuple[str, ...]  # those that the new lane gets if it is given none
    moves: str = ""  # describes the existing task file that would have to move
    commits: tuple[str, ...] = ()  # all that is committed with it, where NAME is the lane's name
    refusal: str | None = None


# Where a brief goes: into a new lane, as a finished lane's next task, or at the end of an unfinished lane's plan.
Placement = Literal["new", "next", "after"]


class BriefPlace(Struct, frozen=True, kw_only=True):
    """One place where a brief can go, with the settings that hold there."""

    placement: Placement
    lane: str = ""  # empty for a new lane, which is named after its brief
    model: str | None = ""  # empty for the agent's default, and None if the agent takes none
    land: str = "auto"
    checks: tuple[str, ...] = ()
    changes: tuple[str, ...] = ()  # the files in git that it changes and leaves uncommitted
    commits: tuple[str, ...] = ()
    is_running: bool = False


class BriefOptions(Struct, frozen=True, kw_only=True):
    """What the form for a brief offers."""

    places: tuple[BriefPlace, ...]  # the default first
    backlogs: dict[str, int] = {}  # how many open items each of the repository's backlogs has, by path
    base: str = ""
    forge_remote: str = ""  # the remote that would get pull requests, if there is one


class BriefDraft(Struct, frozen=True):
    """What the operator has filled in on the form for a brief. An empty field keeps its default."""

    text: str  # the brief, the path of a file that has it, or `issues:LABEL`
    backlog: str = ""
    placement: Placement = "new"
    lane: str = ""
    workers: int | None = None
    model: str = ""
    land: str = ""
    check: str = ""
    more_checks: tuple[str, ...] = ()
    cap: float | None = None
    until: float | None = None
    approved: tuple[tuple[int, str], ...] = ()  # the issues that the operator approved, each with its text's digest
    declined: tuple[int, ...] = ()


class BriefOutline(Struct, frozen=True):
    """What would become of a draft."""

    summary: str = ""
    workers: int = 1  # unless the operator types a number
    problem: str | None = None  # why it would be refused
    is_taken: bool = False  # a lane has this brief already
    issues_to_approve: tuple[Issue, ...] = ()  # as they are to be shown; the rest is known once each is decided
