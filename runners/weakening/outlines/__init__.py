"""Reads test files into outlines: their tests, helpers, imports and other statements."""

from pathlib import PurePosixPath

from runners.weakening.outlines import go, javascript, python, rust
from runners.weakening.outlines.definitions import Outline

_LANGUAGES = {
    ".py": "python",
    ".go": "go",
    ".rs": "rust",
    **dict.fromkeys((".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts"), "javascript"),
}
_MAX_CHARS = 2**20


def language_of(path: str) -> str | None:
    """Return the file's language, or None if it is none that can be outlined."""
    return _LANGUAGES.get(PurePosixPath(path).suffix)


def read_outline(path: str, text: str) -> Outline | None:
    """Return the file's outline, or None if it is in another language, too large or invalid."""
    if len(text) > _MAX_CHARS:
        return None
    try:
        match language_of(path):
            case "python":
                return python.read_outline(text)
            case "javascript":
                return javascript.read_outline(text, allows_jsx=not path.endswith("ts"))
            case "go":
                return go.read_outline(text)
            case "rust":
                return rust.read_outline(text)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
    return None
