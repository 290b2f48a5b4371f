"""Reads a brief from a text, a stream or a path, and tells a goal, prose and a list of items apart."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import BinaryIO, NamedTuple

from lanes.backlogs.entries import Backlog
from lanes.backlogs.importing import Import, plan_import
from lanes.backlogs.issues import backlog_of_issues, issues_to_approve
from lanes.backlogs.reading import parse_pasted, read_backlog
from lanes.backlogs.sources import landed_sources
from lanes.model.planning.issue import Issue
from lanes.reader.repo_reader import RepoReader
from lanes.repo.paths import Repo
from lanes.util.errors import FileError, LoopError, UsageError
from lanes.util.files import MAX_BYTES, decode, read_bytes
from lanes.util.text import first_line, one_line
from runners.commands.init.settings import validate_task
from runners.commands.issues import label_in
from runners.commands.plan_edits import PlanEditor

MAX_PLAIN_GOAL_CHARS = 500  # a longer line is a paragraph, which is planned
_MAX_NAME_LENGTH = 20
_PATH = re.compile(r"(?:~|\.\.?)/\S*|\S+\.(?:md|markdown|txt|rst|jsonl?)", re.IGNORECASE)
_FILLER_WORDS = {*"a an and the to of for in on is are be can should add make build brief task tasks todo".split()}  # noqa: SIM905


class Brief(NamedTuple):
    """What the operator wants built."""

    goal: str  # the whole text, or what a backlog says besides its entries
    backlog: Backlog | None = None
    label: str = ""  # of the issues, if the backlog is made of those
    issues: tuple[Issue, ...] = ()  # as the forge gave them; only what the backlog has of them may be written

    @property
    def is_plain_goal(self) -> bool:
        """Whether it is one short line, on which an agent can start without a plan."""
        return not (self.backlog or "\n" in self.goal or len(self.goal) > MAX_PLAIN_GOAL_CHARS)

    @property
    def lane_name(self) -> str:
        """A name for its lane, made of its first words. It may be taken."""
        title = self.goal
        if backlog := self.backlog:
            heading = re.search(r"(?m)^# .*", self.goal)
            is_plain = backlog.tool == "Markdown" or backlog.name in ("list", "master", "issues")
            title = (
                heading[0] if heading else backlog.entries[0].title if is_plain and backlog.entries else backlog.name
            )
        words = [each for each in re.findall(r"[a-z][a-z0-9]+", first_line(title).lower()) if each not in _FILLER_WORDS]
        return "-".join(words[:2])[:_MAX_NAME_LENGTH].strip("-") or "task"

    def with_approvals(self, approved: Mapping[int, str]) -> "Brief":
        """Return the brief with these of its issues approved. Each has the digest of the text that was shown."""
        return self._replace(backlog=backlog_of_issues(self.label, self.issues, approved)) if self.label else self

    def issues_to_approve(self, reader: RepoReader, lane: str | None) -> tuple[Issue, ...]:
        """Return the issues that need approval, as they are to be shown. `lane` is the one to whose plan they go."""
        if not (self.backlog and self.issues):
            return ()
        rows = PlanEditor(reader, lane).rows if lane else ()
        imported = plan_import(self.backlog, rows, landed_sources(reader.repo.state_dir))
        return issues_to_approve(self.issues, imported.unapproved)

    def first_import(self, repo: Repo) -> Import | None:
        """Return the items with which it begins a task, or None if it is no list. Raise LoopError if it has none."""
        imported = plan_import(self.backlog, (), landed_sources(repo.state_dir)) if self.backlog else None
        if imported and not imported.items:
            raise LoopError(f"there is nothing to begin: {imported.summary}")
        return imported


def brief_from_text(text: str) -> Brief:
    """Return the brief that a text is. Raise LoopError if it is empty, too long or a broken checklist."""
    _require_prose(text)
    backlog = parse_pasted(text)
    return Brief(backlog.goal if backlog else text.strip(), backlog)


def brief_from_stream(stream: BinaryIO, name: str) -> Brief:
    data = stream.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise FileError(name, f"is larger than {MAX_BYTES // 2**20} MiB")
    return brief_from_text(_as_text(data, name))


def brief_from_path(root: Path, path: Path) -> Brief:
    """Return the brief or the backlog in a file or a folder. `root` is the repository's."""
    text = "" if path.is_dir() else _as_text(read_bytes(Path(), str(path)) or b"", str(path))
    if backlog := read_backlog(root, path.absolute()):
        return Brief(backlog.goal, backlog)
    _require_prose(text)
    return Brief(text.strip())


def brief_from_issues(label: str, issues: tuple[Issue, ...]) -> Brief:
    """Return the brief for the issues with this label, of which none is approved yet."""
    backlog = backlog_of_issues(label, issues, {})
    return Brief(backlog.goal, backlog, label, issues)


def brief_from_form(repo: Repo, text: str, backlog: str) -> Brief:
    """Return the brief for what was typed, which may be a file's path. Beside a backlog, it is a note on that.

    For `issues:LABEL` it has no issues yet, so that the forge is not asked while the operator types.
    """
    if backlog:
        brief = brief_from_path(repo.root, repo.root / backlog)
        note = brief_from_form(repo, text, "") if text.strip() else None
        if note and note.backlog:
            raise UsageError("that is two lists of items; choose no backlog, or clear the brief")
        return brief._replace(goal=f"{note.goal}\n\n{brief.goal}") if note else brief
    is_sentence = "\n" in text.strip() or text.partition(":")[2].startswith(" ")
    if not is_sentence and (label := label_in(text.strip())):
        return brief_from_issues(label, ())
    name = text.strip().strip("'\"")  # as a file that is dropped on a terminal arrives
    if name and name.isprintable():
        for path in (folder / os.path.expanduser(name) for folder in (repo.opened_in, repo.root)):  # noqa: PTH111
            if os.path.exists(path):  # noqa: PTH110 - unlike Path.exists, it takes a name that is too long
                return brief_from_path(repo.root, path)
    if _PATH.fullmatch(name):
        raise UsageError(f"there is no file {one_line(name, 80)}; name one, or say in a sentence what to do")
    return brief_from_text(text)


def _as_text(data: bytes, name: str) -> str:
    text = decode(data)
    if "\0" in text or text.startswith("%PDF-") or len(re.findall("[\x01-\x08\x0e-\x1a\ufffd]", text)) > len(text) / 20:
        raise FileError(name, "is not text; a brief is plain text or Markdown")
    return text


def _require_prose(text: str) -> None:
    if not text.strip():
        raise UsageError("the brief is empty; say what should be true when the work is finished")
    validate_task(text, ())
