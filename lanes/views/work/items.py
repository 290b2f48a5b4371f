"""The serialisable view of one item of a lane's plan, and what all views say of a whole plan."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from typing import Literal

from msgspec import Struct

from lanes.model.planning.new_item import MAX_ITEMS
from lanes.model.review import ChangeSummary
from lanes.model.spending.cost import CostTotal
from lanes.model.types import Item, ItemState
from lanes.util.text import one_line
from lanes.views.work.change_text import QUESTION, TO_REVIEW, WorkView, joined, size_text
from lanes.views.work.pull_requests import IN_PULL_REQUEST, PullRequestView

_DEPENDS = re.compile(r" ?\((?:depends(?: on)?|deps):[^()]*\)", re.IGNORECASE)
# An item's state as the operator reads it. "PR open" and "CI fails" are both `review` in the JSON.
ShownState = ItemState | Literal["PR open", "CI fails"]
# The words for a number of items in each state, the most urgent first.
_COUNT_WORDS: dict[ShownState, str] = {
    "blocked": "blocked",
    "CI fails": "failing CI",
    "review": TO_REVIEW,
    "running": "running",
    "verifying": "verifying",
    "PR open": "in PRs",
    "ready": "ready",
    "waiting": "waiting",
    "skipped": "skipped",
}


class ItemView(Struct, frozen=True, kw_only=True, omit_defaults=True, gc=False):
    """All that the Plan screen and `items` show of one item."""

    id: str
    title: str
    state: ItemState
    worker: str  # signals for the item go to this name
    details: str = ""  # the lines below its row in the plan
    reason: str = ""  # what it is doing, or what it waits for
    has_question: bool = False  # that is why it is blocked
    depends: tuple[str, ...] = ()
    waits_for: tuple[str, ...] = ()
    until: float | None = None  # when its wait ends by itself
    chain_length: int = 0  # of the longest chain of open items that begins with it
    is_moved_up: bool = False
    branch: str | None = None  # None unless it has work there
    agent: str = ""  # of its next run or, once it needs none, of its last
    model: str = ""  # if it has one of its own
    has_session: bool = False  # `attach` can continue its agent's conversation
    runs: int = 0
    cost: CostTotal = CostTotal()
    summary: str = ""  # its agent's last message
    change: ChangeSummary | None = None  # its unlanded work or, if it has none, all that it has landed
    short_proof: str = ""
    since: float | None = None  # when its latest run began or got a verdict
    pull_request: PullRequestView | None = None  # the one that is open, or else its latest

    @property
    def shown_state(self) -> ShownState:
        pull = self.pull_request
        if self.state == "review" and pull and (pull.is_up_to_date or pull.state == "merged"):
            return "CI fails" if pull.needs_you else IN_PULL_REQUEST
        return self.state

    @property
    def state_word(self) -> str:
        """Its state, in the word that every screen has for it."""
        return QUESTION if self.has_question else TO_REVIEW if self.shown_state == "review" else self.shown_state

    @property
    def figures(self) -> str:
        """The size and the proof of its work."""
        return joined(size_text(self.change), self.short_proof)

    @property
    def work(self) -> WorkView:
        return WorkView(self.title, self.figures, self.summary)

    @property
    def is_closed(self) -> bool:
        return self.state in ("landed", "skipped")

    @property
    def is_at_work(self) -> bool:
        return self.state in ("running", "verifying")

    @property
    def cost_text(self) -> str:
        """Its cost with the usual marks, or "" if it has had no run."""
        if self.state == "running" and not self.cost.partial:
            return f"{self.cost.text()}+" if self.cost.priced_runs else "?"
        return self.cost.text() if self.runs else ""


@lru_cache(maxsize=2 * MAX_ITEMS)
def title_of(item: Item) -> str:
    """Return the item's title as one line, without any dependencies in brackets."""
    return one_line(_DEPENDS.sub("", item.title))


def state_counts(plan: Sequence[ItemView]) -> dict[ShownState, str]:
    """Return text such as `2 running` for each state that some item is in, other than `landed`."""
    counts = Counter(item.shown_state for item in plan)
    words = dict(_COUNT_WORDS)
    if counts[IN_PULL_REQUEST] == 1:
        words[IN_PULL_REQUEST] = "in a PR"
    if counts["blocked"] and all(item.has_question for item in plan if item.state == "blocked"):
        words["blocked"] = QUESTION if counts["blocked"] == 1 else f"{QUESTION}s"
    return {state: f"{counts[state]} {text}" for state, text in words.items() if counts[state]}


def deciding_chain(plan: Sequence[ItemView]) -> list[ItemView]:
    """Return the longest chain of open items in which each needs the one before. More agents cannot shorten it."""
    by_length: dict[int, list[ItemView]] = {}
    for item in plan:
        by_length.setdefault(item.chain_length, []).append(item)
    chain: list[ItemView] = []
    for length in range(max(by_length, default=0), 0, -1):
        following = (item for item in by_length.get(length, ()) if not chain or chain[-1].id in item.depends)
        if (found := next(following, None)) is None:  # the rest is another lane's
            break
        chain.append(found)
    return chain
