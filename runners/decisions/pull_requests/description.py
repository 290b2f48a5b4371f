"""Writes the title and the body of a pull request, and our replies to its comments."""

import re
import textwrap

from lanes.backlogs.issues import number_of
from lanes.formats.markdown_blocks import MarkdownBlocks
from lanes.formats.markdown_escape import code_span, escape_markdown
from lanes.model.planning.issue import without_closing_words
from lanes.model.spending.cost import CostTotal
from lanes.record.facts import IssuesImported
from lanes.record.run import Run
from lanes.util.files import decode
from lanes.util.masking import mask
from lanes.util.text import clip, one_line, to_printable
from lanes.views.work.change_text import title_text
from lanes.views.work.proof import proof_text_of
from runners.context.worker_context import WorkerContext
from runners.execution.prompts.text import fenced
from runners.landing.items.backlog_ticks import own_source

MAX_TITLE_CHARS, MAX_REPLY_CHARS = 200, 1500
MAX_SUMMARY_CHARS, MAX_TEMPLATE_CHARS = 20_000, 30_000  # GitHub refuses a body of more than 65,536
_BLOCK_WIDTH = 100  # forges do not wrap a code block
_TEMPLATE_FOLDERS = (".forgejo/", ".gitea/", ".github/", "docs/")
_FRONT_MATTER = re.compile(r"\A---\n.*?\n---\n", re.DOTALL)
_SUMMARY_TITLE = re.compile(r"\b(?:summary|description|overview|what|changes)\b", re.IGNORECASE)
_END_MARK = "<!-- /loop-tui -->"


def start_mark(key: str) -> str:
    """Return the line that begins our part of the body, by which the pull request can be found."""
    return f"<!-- loop-tui {key} -->"


def title_of_work(context: WorkerContext, run: Run) -> str:
    """Return the item's title or, in a lane without items, the subject of the change."""
    title = mask(title_text(run.title, run.change) or f"Work of lane {context.spec.lane}")
    return clip(without_closing_words(one_line(title)), MAX_TITLE_CHARS)


def body_of_work(context: WorkerContext, run: Run, key: str, base: str, body: str | None) -> str:
    """Return the body with our part in it. `body` is the present one, whose other parts people may have written.

    `base` is the branch into which it is to be merged.
    """
    history = context.history()
    totals = history.item_history.totals.get(history.item)
    cost = (
        totals.cost
        if totals
        else sum((each.cost for each in context.record.runs_by_id(history.candidates)), CostTotal())
    )
    checks = run.evidence.checks if run.evidence else ()
    lines = [
        start_mark(key),
        _as_plain_text(run.summary, MAX_SUMMARY_CHARS),
        "",
        *(f"- **Check:** {code_span(one_line(mask(each.line)))} {each.state.replace('_', ' ')}" for each in checks),
        f"- **Proof:** {escape_markdown(proof_text_of(run.evidence) or 'none was looked for')}",
        f"- **Cost:** {'not known' if cost.known_usd is None else escape_markdown(cost.text())}",
    ]
    # A squash may make the body a commit message, in which a code block protects nothing.
    lines = [without_closing_words("\n".join(lines)), *_closing_lines(context, base), _END_MARK]
    if body is None:
        before, after = _split_template(context)
    else:
        before, mark, rest = body.partition(start_mark(key))
        if not (mark and _END_MARK in rest):  # somebody has rewritten it
            return body
        after = rest.rpartition(_END_MARK)[2]
    return before + "\n".join(lines) + after


def _closing_lines(context: WorkerContext, base: str) -> list[str]:
    """Return the lines that close the item's issue, if the plan and the record agree that it was imported from one.

    A stacked pull request gets other words, so that its body changes, and is read again, when it moves to the base.
    """
    number = number_of(own_source(context))
    facts = (each.fact for each in context.record.facts_of_kind(IssuesImported)) if number else ()
    if not any(isinstance(each, IssuesImported) and each.numbers.get(context.name) == number for each in facts):
        return []
    when = "" if base == context.base.name else f" when it reaches {code_span(context.base.name)}"
    return ["", f"Closes #{number}{when}"]


def _split_template(context: WorkerContext) -> tuple[str, str]:
    """Return the base's pull request template, cut where our part goes: under its heading for a summary, or first."""
    git, tip = context.repo.git, context.base.tip()
    paths = git.list_paths("ls-tree", "-z", "--name-only", tip, "--", ".", *_TEMPLATE_FOLDERS)
    found = next((path for path in paths if path.rpartition("/")[2].lower() == "pull_request_template.md"), None)
    text = decode((found and git.read_file(tip, found)) or b"").replace("\r\n", "\n")
    text = _FRONT_MATTER.sub("", text).strip()[:MAX_TEMPLATE_CHARS]
    lines = text.split("\n")
    headings = (each for each in MarkdownBlocks(text, "template").headings if _SUMMARY_TITLE.search(each.title))
    at = next((each.body_line for each in headings), 0)
    before, after = "\n".join(lines[:at]), "\n".join(lines[at:]).strip()
    return before and f"{before}\n\n", after and f"\n\n{after}"


def _as_plain_text(text: str, limit: int) -> str:
    """Return an agent's text in a code block, where it cannot mention people, close issues or load images."""
    lines = to_printable(clip(mask(text), limit)).split("\n")
    return fenced("\n".join(textwrap.fill(line, _BLOCK_WIDTH, break_long_words=False) for line in lines))


def reply_text(result: str, summary: str) -> str:
    """Return our reply to a comment: our own sentence on the result, and then the agent's summary."""
    return "\n\n".join(filter(None, (result, _as_plain_text(summary, MAX_REPLY_CHARS))))
