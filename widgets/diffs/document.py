"""What the diff viewer shows: pieces of work with their parsed files, and which of those are folded."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from lanes.model.review import LineComment
from lanes.views.work.changes import Changes, FileChange
from widgets.diffs.highlight import Tokenizer, tokenizer_for
from widgets.diffs.patch import Edit, PatchItem, PatchLine, parse_patch

USUAL_CONTEXT = 3
MIN_DISTINCT_LENGTH = 8  # a shorter line, such as a closing bracket, is too common to be found by its text
COMPARED_LENGTH = 200  # a stored comment has only the beginning of a long line


@dataclass(eq=False)
class ShownFile:
    """One file in the viewer."""

    change: FileChange
    place: str  # such as "1 of 3", among the `counted_files`; "" for the others, and for the only one
    is_folded: bool
    tokenize: Tokenizer | None
    context: int = USUAL_CONTEXT
    items: list[PatchItem] | None = None  # None until its patch is read
    lines: list[PatchLine] = field(default_factory=list)

    @property
    def key(self) -> tuple[str, str]:
        """What finds the file again once the diff has been read anew."""
        return self.change.heading, self.change.path

    def set_patch(self, patch: str, context: int = USUAL_CONTEXT) -> None:
        items, lines = parse_patch(patch), list[PatchLine]()
        for item in items:
            if isinstance(item, Edit):
                lines += (each for side in (0, 1) for pair in item.pairs if (each := pair[side]))
            elif isinstance(item, PatchLine):
                lines.append(item)
        self.items, self.lines, self.context = items, lines, context


@dataclass(eq=False)
class ShownChanges:
    """One piece of work in the viewer."""

    changes: Changes
    files: list[ShownFile]

    def place_of(self, comment: LineComment) -> tuple[ShownFile | None, PatchLine | None]:
        """Return the file and the line below which a comment stands, as far as the diff has them.

        The line is also looked for by its text, since numbers change when work is rebased or revised.
        """
        files = [each for each in reversed(self.files) if each.change.path == comment.path]
        number, quoted = max(comment.line, comment.last_line), comment.code.rpartition("\n")[2][:COMPARED_LENGTH]

        def distance(pair: tuple[ShownFile, PatchLine]) -> tuple[int, bool]:
            return abs(pair[1].number - number), (pair[1].sign == "-") != comment.is_removed

        same = ((file, each) for file in files for each in file.lines if each.source[:COMPARED_LENGTH] == quoted)
        best = min(same, key=distance, default=None)
        if best and (best[1].number == number or len(quoted.strip()) >= MIN_DISTINCT_LENGTH):
            return best
        return next(iter(files), None), None


def counted_files(works: Iterable[Changes]) -> list[FileChange]:
    """Return the files that make up the size of the work. As in every other view, the loop's notes do not count."""
    files = [file for work in works for file in work.files]
    return [file for file in files if file.new and not file.is_notes and file.change != "passing"] or files


def parse_changes(answer: Sequence[Changes]) -> list[ShownChanges]:
    """Parse the patches and load their lexers. That may take a while, so call it outside the screen's thread."""
    paths = dict.fromkeys(file.path for file in counted_files(answer))
    count = len(paths) + sum(changes.omitted_files for changes in answer)
    places = {path: f"{number} of {count}" for number, path in enumerate(paths, 1) if count > 1}
    shown = []
    for changes in answer:
        has_work = changes.is_since_review or bool(changes.scope) or any(not file.is_notes for file in changes.files)
        files = []
        for file in changes.files:
            is_folded = file.patch is None or (file.is_notes and has_work)
            files.append(ShownFile(file, places.get(file.path, ""), is_folded, tokenizer_for(file.path)))
            if file.patch is not None:
                files[-1].set_patch(file.patch)
        shown.append(ShownChanges(changes, files))
    return shown
