"""Starts a lane's next round, whose steps are the follow-ups that the finished task's DONE.md lists."""

import re
from collections.abc import Collection, Sequence
from pathlib import Path

from lanes.formats.markdown import MarkdownDocument
from lanes.layouts.compounding import task_file, texts
from lanes.layouts.compounding.text_parsing import parse_outer_list
from lanes.layouts.shared.archive_names import next_archive_name
from lanes.model.types import LanePaths, MarkerFile
from lanes.util.files import list_names

_TITLE = r"(?i)(?<![a-z0-9])next(?![a-z0-9]|\.js)|ten best"
_BOLD_LINE = re.compile(r"(\*\*|__)[^*_]+\1:?\s*")
_BOX = re.compile(r"\[([ xX])\] ")


def parse_follow_ups(text: str, name: str) -> tuple[str, ...]:
    """Return the unticked items of the list under the first heading about what comes next."""
    document = MarkdownDocument(text, name)
    # A bold line counts as a heading of the lowest level.
    titles = [(line, line + 1, 7, words) for line, words in document.prose_lines() if _BOLD_LINE.fullmatch(words)]
    titles = sorted([*titles, *((each.line, each.body_line, each.level, each.title) for each in document.headings)])
    for index, (_, body, level, title) in enumerate(titles):
        if re.search(_TITLE, title):
            # The document's title would span every section, so it ends at the next heading of any level.
            end = next((line for line, _, other, _ in titles[index + 1 :] if other <= level or level == 1), None)
            if items := parse_outer_list("\n".join(document.lines[body:end]), name):
                boxes = ((item, _BOX.match(item)) for item in items)
                return tuple(item[box.end() :] if box else item for item, box in boxes if not box or box[1] == " ")
    return ()


def round_number(root: Path, paths: LanePaths) -> int:
    """Return the number of the current round: one more than the number of archived DONE.md files."""
    return 1 + sum(bool(re.fullmatch(r"done-v\d+\.md", name)) for name in list_names((root / paths.task).parent))


def archive_paths(root: Path, paths: LanePaths, claim: MarkerFile | None) -> dict[str, str]:
    """Map the task file and its DONE.md to numbered archive paths in the task file's folder."""
    stems = {paths.task: "task", **({claim.path: "done"} if claim else {})}
    return {path: next_archive_name(root, f"{Path(paths.task).parent}/{stem}", ".md") for path, stem in stems.items()}


def archived_names(root: Path, paths: LanePaths) -> list[str]:
    """Return the names of the earlier rounds' files in the task file's folder."""
    return [name for name in list_names((root / paths.task).parent) if Path(name).match("*-v[0-9]*.md")]


def next_task_file(root: Path, paths: LanePaths, goal: str, checks: Collection[str], steps: Sequence[str]) -> str:
    """Return the task file of the next round. Archive the last round first, so that the round's number is right."""
    goal = goal or (
        f"Round {round_number(root, paths)}: every follow-up under Plan is done, "
        "or dropped with a reason that the operator accepts at the end"
    )
    return task_file.with_steps(texts.new_task_file(goal, checks, root), steps)
