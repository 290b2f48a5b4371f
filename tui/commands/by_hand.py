"""Handlers that suspend the screen to run an editor or a shell."""

import asyncio
import shutil
import tempfile
from pathlib import Path

from lanes.errors import LoopError
from lanes.views import Reply
from runners.steer_requests import EditTask, TaskOf, WorkspaceOf
from tui.actions.base import Context
from tui.commands.base import NO, Sender, selected_lane
from tui.dialogs import Choice, Option
from tui.handover import run_editor, run_shell, run_ssh
from widgets.document import Paragraph


class ByHand(Sender):
    """Opens a lane's task in an editor, or a shell in its workspace."""

    async def edit_task(self, context: Context) -> None:
        """Let the operator edit a copy of the task, then submit it. The copy is kept if the edit fails."""
        name = selected_lane(context).name
        task = await asyncio.to_thread(self._fleet.ask, TaskOf(name))
        copy = Path(tempfile.mkdtemp(prefix="loop-tui-"), Path(task.path).name)
        copy.write_bytes(task.data)
        failure = run_editor(self._app, copy)
        text = copy.read_bytes() if copy.exists() else b""
        if text == task.data or not text.strip():
            remark = "the task is unchanged" if text.strip() else "an empty task is not taken"
            self._tell([Reply(f"{name}: {failure or remark}", ok=not failure)])
        elif failure or not await self.request([EditTask(name, task.data, text)]):
            raise LoopError(f"{name}: {failure or 'the edit was refused'}; your text is kept in {copy}")
        shutil.rmtree(copy.parent, ignore_errors=True)

    async def shell(self, context: Context) -> None:
        """Open a shell in the selected worker's workspace, after a confirmation if the workspace is in use."""
        name = (context.row or selected_lane(context)).name
        place = await asyncio.to_thread(self._fleet.ask, WorkspaceOf(name))
        if place.busy:
            text = [
                Paragraph(f"{place.busy} is at work there.", "warn.bold"),
                Paragraph("What you change may be overwritten, or be taken for its work."),
                Paragraph(place.folder, "muted"),
            ]
            choice = Choice(f"Open a shell in the workspace of {name}?", text, [Option("y", "Open"), NO])
            if not await self._app.push_screen_wait(choice):
                return
        greeting = f"The workspace of {name}, {place.folder}. `exit` returns to loop-tui."
        if ssh := self._fleet.shell_command(name, place.folder):
            run_ssh(self._app, ssh, greeting)
        else:
            run_shell(self._app, place.folder, greeting)
