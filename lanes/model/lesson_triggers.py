"""Decides when a lesson fires. The hooks call it at every tool call, so it keeps its imports light."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from lanes.util.globs import matches

_PATH = re.compile(r"[\w./-]*[./][\w./-]+|\b[A-Z]\w*file\b")  # the second form matches names like Makefile


class LessonTrigger(NamedTuple):
    """A lesson's text, with the errors, files, commands and topics that make it relevant."""

    id: str
    confirmed: bool
    text: str
    errors: Sequence[str] = ()
    files: Sequence[str] = ()
    commands: Sequence[str] = ()
    topics: Sequence[str] = ()

    def matches_error(self, output: str) -> bool:
        """Return whether the output contains one of the lesson's errors, ignoring case and spacing."""
        output = _normalise(output) if self.errors else ""
        return any(_normalise(error) in output for error in self.errors if error.strip())

    def matches_file(self, path: str) -> bool:
        """Return whether the path matches. A bare name matches in any folder, and a folder matches all below it."""
        globs = (form for glob in self.files for form in (glob, f"{glob.rstrip('/')}/**", f"**/{glob}"))
        return matches(path, globs)

    def matches_text(self, text: str) -> bool:
        """Return whether prose, such as a task, names one of the lesson's topics, commands or files."""
        paths = (word.rstrip(".") for word in _PATH.findall(text)) if self.files else ()
        return _has_phrase(text, (*self.topics, *self.commands)) or any(map(self.matches_file, paths))

    def describe_match(self, output: str, paths: Sequence[str], command: str) -> str | None:
        """Describe the part of a tool call that fires the lesson, or return None if nothing does.

        An error or a command is quoted from the lesson, not from the call, which could contain a secret.
        """
        error = next((each for each in self.errors if each.strip() and _normalise(each) in _normalise(output)), None)
        if error:
            return f"the error “{error}”"
        if path := next(filter(self.matches_file, paths), ""):
            return f"the file {path}"
        return next((f"the command {each}" for each in self.commands if _has_phrase(command, [each])), None)

    @property
    def title(self) -> str:
        return self.id if self.confirmed else f"{self.id} (a guess)"

    @property
    def message(self) -> str:
        """The lesson as it is shown to the agent."""
        confidence = "confirmed" if self.confirmed else "a GUESS, not confirmed: test it before you rely on it"
        return f"Lesson {self.id} from earlier runs ({confidence}):\n{self.text}"


def _normalise(text: str) -> str:
    return " ".join(text.casefold().split())


def _has_phrase(text: str, phrases: Sequence[str]) -> bool:
    text = _normalise(text) if phrases else ""
    return any(re.search(rf"(?<!\w){re.escape(_normalise(each))}(?!\w)", text) for each in phrases if each.strip())
