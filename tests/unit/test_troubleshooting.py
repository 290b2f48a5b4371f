"""The troubleshooting page quotes messages that the program still has."""

import ast
import re

from tests import ROOT

PAGE = ROOT / "docs/guides/troubleshooting.md"


def texts_in(source):
    """Yield the module's strings, other than docstrings. An f-string has `…` for each of its values."""
    nodes = list(ast.walk(ast.parse(source)))
    docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
    for node in nodes:
        if isinstance(node, ast.JoinedStr):
            yield "".join(part.value if isinstance(part, ast.Constant) else "…" for part in node.values)
        elif isinstance(node, ast.Constant) and isinstance(node.value, str) and node not in docstrings:
            yield node.value


def test_each_quoted_message_is_in_the_source():
    sources = [path.read_text() for package in ("lanes", "runners", "tui") for path in (ROOT / package).rglob("*.py")]

    def is_in_source(message):
        longest = max(message.split("…"), key=len)  # which spares parsing most modules
        return any(message in text for source in sources if longest in source for text in texts_in(source))

    quoted = re.findall(r"(?m)^### (.+)", PAGE.read_text())
    assert quoted
    assert [message for message in quoted if not is_in_source(message)] == []
