"""What all handlers share: finding the lanes that an action applies to, and sending requests."""

import asyncio
from collections.abc import Callable, Sequence

from textual.app import App

from lanes.record.facts import Signal, SignalName
from lanes.util.text import format_names
from lanes.views.snapshot import BaseOffer, LaneView, Reply, WorkerView
from runners.api.base import Request
from runners.api.lanes import ChooseBase, GetCommittedFiles, SendSignal
from runners.api.no_sandbox import AgreeToNoSandbox
from runners.client.multi_repo import MultiRepo, repo_prefix
from runners.git.loop_commits import LoopChange
from tui.actions.base import ActionContext
from tui.dialogs.base import ChoiceDialog, DialogOption, FormDialog
from widgets.base.document import Paragraph, labelled

NO = DialogOption("n", "No")


class BaseHandlers:
    """Base class of the handlers: sends requests and shows the replies."""

    def __init__(self, app: App[None], repos: MultiRepo, show_replies: Callable[[Sequence[Reply]], None]) -> None:
        self._app, self._repos, self._show_replies = app, repos, show_replies

    async def request(self, requests: list[Request]) -> bool:
        """Send the requests, show their replies, and return whether all succeeded."""
        replies = await self.execute(requests)
        self._show_replies(replies)
        return all(reply.ok for reply in replies)

    async def execute(self, requests: list[Request]) -> list[Reply]:
        """Send the requests and return their replies. If some can go on only without the sandbox, ask about that.

        Likewise if the base branch has been deleted.
        """
        # One thread sends them all, so that closing the screen cannot drop a request that was confirmed.
        replies = await asyncio.to_thread(self._repos.execute_all, requests)
        if offer := next((reply.base_offer for reply in replies if reply.base_offer), None):
            return await self._ask_about_base(offer, requests, replies)
        lanes = [reply.unconfined_lane for reply in replies if reply.unconfined_lane is not None]
        answer = await self._app.push_screen_wait(_no_sandbox_dialog(lanes)) if lanes else None
        if not answer:
            return replies
        again = [*map(AgreeToNoSandbox, lanes), *(each for each in requests if each.lane in lanes)]
        answered = [reply for reply in replies if reply.unconfined_lane is None]
        return answered + await asyncio.to_thread(self._repos.execute_all, again)

    async def _ask_about_base(self, offer: BaseOffer, requests: list[Request], replies: list[Reply]) -> list[Reply]:
        """Offer another branch in place of a deleted base. On a yes, send the requests that it held up again."""
        if not await self._app.push_screen_wait(_deleted_base_dialog(offer)):
            return replies
        prefix = repo_prefix(offer.lane)
        offers = (reply.base_offer for reply in replies if reply.base_offer)
        lanes = {each.lane for each in offers if repo_prefix(each.lane) == prefix}
        others = [reply for reply in replies if not (reply.base_offer and reply.base_offer.lane in lanes)]
        chosen = await asyncio.to_thread(self._repos.execute, ChooseBase(prefix, offer.branch))
        again = [each for each in requests if each.lane in lanes] if all(reply.ok for reply in chosen) else []
        return [*others, *chosen, *await self.execute(again)]

    async def _commit_rows(self, lane: str, change: LoopChange) -> list[Paragraph]:
        """Return the row with which a dialog lists all that the change commits, or none if it commits nothing."""
        return labelled(
            "Commits", [", ".join(await asyncio.to_thread(self._repos.query, GetCommittedFiles(lane, change)))]
        )

    async def _send_from_form(self, target: WorkerView, form: FormDialog[Signal]) -> bool:
        """Show the form and send the signal that it returns. Return False if it is dismissed or the send fails."""
        signal = await self._app.push_screen_wait(form)
        return signal is not None and await self.request([SendSignal(target.name, signal)])

    async def _send_signal(self, lanes: list[LaneView], name: SignalName) -> None:
        await self.request([SendSignal(lane.name, Signal(name)) for lane in lanes])


def accept_choice(title: str, text: list[Paragraph], verb: str, *, is_final: bool) -> ChoiceDialog:
    """Build the question whether to accept work. Where that cannot be undone, as for a merge, Enter means no."""
    yes = DialogOption("y", verb)
    return ChoiceDialog(title, text, [NO, yes] if is_final else [yes, NO], danger=is_final)


def _deleted_base_dialog(offer: BaseOffer) -> ChoiceDialog:
    text = [
        Paragraph(f"Work has been landing on {offer.deleted}, and that branch no longer exists.", "text.bold"),
        Paragraph(f"You have {offer.branch} checked out. Work that is ready for review would be put on top of it."),
    ]
    return ChoiceDialog(f"Land work on {offer.branch} from now on?", text, [DialogOption("y", "Yes"), NO])


def _no_sandbox_dialog(lanes: Sequence[str]) -> ChoiceDialog:
    repositories = list(dict.fromkeys(filter(None, (repo_prefix(lane).rstrip("/") for lane in lanes))))
    where = format_names(repositories) or "this repository"
    text = [
        Paragraph(f"There is no sandbox for {where}: its kernel has no Landlock.", "text.bold"),
        Paragraph(
            "Agents and checks would have all your rights. They could change any of your files, and read your keys."
        ),
        Paragraph(
            "The screen remembers a yes. Commands and schedulers need --no-sandbox or `sandbox: false`.", "muted"
        ),
    ]
    return ChoiceDialog("Go on with no sandbox?", text, [NO, DialogOption("y", "Yes, no sandbox")], danger=True)


def selected_lane(context: ActionContext) -> LaneView:
    assert context.lane
    return context.lane


def selected_subject(context: ActionContext) -> WorkerView:
    """Return the selected item's worker, or else the selected lane."""
    assert context.subject
    return context.subject


def target_lanes(context: ActionContext) -> list[LaneView]:
    """Return the marked lanes, or the selected lane if none is marked."""
    return [lane for lane in context.lanes if lane.name in context.marked] or [selected_lane(context)]
