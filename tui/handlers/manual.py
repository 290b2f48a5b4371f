"""Handlers for what the operator does outside the screen: in an editor, a shell, a conversation or a browser."""

import asyncio
import shutil
import tempfile
from pathlib import Path

from lanes.util.errors import LoopError
from lanes.views.snapshot import Reply
from runners.api.attach import GetAttachPlan
from runners.api.editing import EditTask, GetTaskText, GetWorkspaceInfo
from tui.actions.base import ActionContext
from tui.actions.pull_requests import selected_address
from tui.dialogs.base import ChoiceDialog, DialogOption
from tui.editor import EditorFailed
from tui.handlers.base import NO, BaseHandlers, selected_lane, selected_subject
from tui.terminal import clipboard
from tui.terminal.suspend import run_attach, run_editor, run_shell, run_ssh
from widgets.base.document import Paragraph


class ManualHandlers(BaseHandlers):
    """Opens a lane's task in an editor, a shell in its workspace or its agent's conversation, or copies an address."""

    async def edit_task(self, context: ActionContext) -> None:
        """Let the operator edit a copy of the task, then submit it. The copy is kept if the edit fails."""
        name = selected_lane(context).name
        task = await asyncio.to_thread(self._repos.query, GetTaskText(name))
        copy = Path(tempfile.mkdtemp(prefix="loop-tui-"), Path(task.path).name)
        copy.write_bytes(task.data)
        failure = None
        try:
            run_editor(self._app, copy)
        except EditorFailed as error:
            failure = error
        text = copy.read_bytes() if copy.exists() else b""
        if text == task.data or not text.strip():
            remark = "the task is unchanged" if text.strip() else "an empty task is not taken"
            self._show_replies([Reply(f"{name}: {failure or remark}", ok=not failure)])
        elif failure or not await self.request([EditTask(name, task.data, text)]):
            raise LoopError(f"{name}: {failure or 'the edit was refused'}; your text is kept in {copy}")
        shutil.rmtree(copy.parent, ignore_errors=True)

    async def attach(self, context: ActionContext) -> None:
        """Open the conversation of the selected item or lane, after a confirmation if that ends a run."""
        worker = selected_subject(context)
        plan = await asyncio.to_thread(self._repos.query, GetAttachPlan(worker.name))
        if plan.ends_run:
            text = [
                Paragraph("Its run is ended first, and its work is kept.", "text.bold"),
                Paragraph("When you leave, you can hand it back to the agent, or have the work checked."),
            ]
            choice = ChoiceDialog(f"Talk with the agent of {worker.label}?", text, [DialogOption("y", "Talk"), NO])
            if not await self._app.push_screen_wait(choice):
                return
        run_attach(self._app, self._repos.attach_command(worker.name, plan.root, no_sandbox=plan.no_sandbox))

    async def copy_address(self, context: ActionContext) -> None:
        address = selected_address(context)
        assert address
        await clipboard.copy(self._app, address)
        self._show_replies([Reply(f"Copied {address}")])

    async def shell(self, context: ActionContext) -> None:
        """Open a shell in the selected worker's workspace, after a confirmation if the workspace is in use."""
        worker = context.worker or selected_lane(context)
        name = worker.name
        workspace = await asyncio.to_thread(self._repos.query, GetWorkspaceInfo(name))
        if workspace.used_by:
            text = [
                Paragraph(f"{workspace.used_by} is at work there.", "warn.bold"),
                Paragraph("What you change may be overwritten, or be taken for its work."),
                Paragraph(workspace.folder, "muted"),
            ]
            choice = ChoiceDialog(
                f"Open a shell in the workspace of {worker.label}?", text, [DialogOption("y", "Open"), NO]
            )
            if not await self._app.push_screen_wait(choice):
                return
        greeting = f"The workspace of {worker.label}, {workspace.folder}. `exit` returns to loop-tui."
        if ssh := self._repos.shell_command(name, workspace.folder):
            run_ssh(self._app, ssh, greeting)
        else:
            run_shell(self._app, workspace.folder, greeting)
