"""Shows what was built: its title, size and proof, and what its agent said of it."""

from lanes.views.change_text import WorkView
from widgets.base.document import Paragraph


def work_heading(work: WorkView | None) -> list[Paragraph]:
    """Return what stands above a diff: the work in one line, then its agent's last message."""
    if work is None:
        return []
    heading = [Paragraph(work.text, "text.bold")] if work.text else []
    return [*heading, *summary_quote(work.summary)]


def summary_quote(summary: str) -> list[Paragraph]:
    """Return an agent's last message as a quotation, without its empty lines, since room above a diff is short."""
    text = "\n".join(line for line in summary.split("\n") if line.strip())
    return [Paragraph(text, "", None, "│", "faint", repeat_mark=True)] if text else []
