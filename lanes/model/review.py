"""The values of a review: a summary of a change, and the operator's comments on its lines."""

from msgspec import Struct, structs

READY_FOR_REVIEW = "ready for review"  # the reason of work that is held only because the settings say so
LAST_RUN = "last run: "  # starts an idle worker's reason, when that is the reason of its last verdict


class ChangeSummary(Struct, frozen=True):
    """What a piece of work changes, without the loop's own notes. It is stored, so its field names stay."""

    subject: str  # of its commit, or of the one that best stands for several
    files: int = 0
    added: int = 0  # lines
    removed: int = 0
    changes_tests: bool = False  # it removes or rewrites lines of tests that were there before


class LineComment(Struct, frozen=True):
    """A comment on one line or a range of lines. It is stored, so its field names stay."""

    path: str
    line: int
    text: str
    last_line: int = 0  # of a range
    is_removed: bool = False  # the lines are those that the change removed, numbered as they were before it
    code: str = ""  # the lines themselves, since their numbers change when the work is rebased

    @property
    def place(self) -> str:
        """The path and the lines, such as `shop/cart.py:12-14`."""
        return f"{self.path}:{self.line}" + (f"-{self.last_line}" if self.last_line > self.line else "")

    def __str__(self) -> str:
        quoted = [f"> {each}".rstrip() for each in self.code.split("\n")] if self.code else []
        return "\n".join([self.place + (" (removed by the change)" if self.is_removed else ""), *quoted, self.text])


class Review(Struct, frozen=True):
    """What the operator says about a change: a general note, and comments on its lines. It is false if it is empty."""

    note: str = ""
    comments: tuple[LineComment, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.note or self.comments)

    def with_earlier(self, earlier: "Review") -> "Review":
        """Return both reviews as one. Of the earlier one, a text is left out if this one repeats or continues it."""

        def is_continued(old: LineComment) -> bool:
            return any(structs.replace(old, text=new.text) == new and old.text in new.text for new in self.comments)

        notes = (self.note,) if earlier.note in self.note else (earlier.note, self.note)
        kept = (each for each in earlier.comments if not is_continued(each))
        return Review("\n\n".join(filter(None, notes)), (*kept, *self.comments))


def review_text(text: str, comments: tuple[LineComment, ...]) -> str:
    """Return a general note and the comments, each with its lines, as one text."""
    return "\n\n".join(filter(None, (text.strip(), *map(str, comments))))
