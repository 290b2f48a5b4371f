"""Writes and parses a block file, which holds a question, a best guess and what was tried."""

import re

from lanes.formats.markdown import MarkdownDocument
from lanes.model.types import Block, BlockRequest
from lanes.util.text import to_printable

FOLDER = ".ai/blocked"  # for layouts whose system defines no block file

_QUESTION = r"(?:the |specific |the specific )?Question"
_GUESS = r"(?:my |the )?Best guess"
_PARTS = rf"{_QUESTION}|{_GUESS}|(?:What (?:I|was) )?Tried"


def path_for(owner: str) -> str:
    """Return the path of the block file for an item's worker, or for a layout whose system defines none."""
    return f"{FOLDER}/{owner}.md"


def format_block(request: BlockRequest) -> str:
    """Return the Markdown of a block file for this request."""
    question, guess = to_printable(request.question), to_printable(request.guess)
    indented = "\n".join(f"    {line}".rstrip() for line in to_printable(request.tried).split("\n"))
    return f"# Blocked\n\n## Question\n{question}\n\n## Best guess\n{guess}\n\n## What was tried\n\n{indented}\n"


def parse_block(text: str, name: str) -> Block:
    """Parse a block file. If no question is labelled, the text below any "Blocked" title is the question."""
    document = MarkdownDocument(text, name)

    def part(label: str) -> str:
        heading = document.find_heading(label)
        in_heading = heading.title.partition(":")[2].strip(" *_") if heading else ""
        section = MarkdownDocument(document.section(label)).text_before(_PARTS)
        return in_heading or section or document.labelled_value(label, until=_PARTS) or ""

    unlabelled = re.sub(r"(?i)\A\s*#+ +(?:blocked(?:\.md)?(?:\s*[:\u2014\u2013-]\s|[ \t]*\n))?", "", text).strip()
    return Block(name, text, question=part(_QUESTION) or unlabelled, guess=part(_GUESS))
