"""Checks the base before a lane's first run, and again while a worker waits and the base is red."""

import json

from lanes.settings.schema import SETTINGS_FILES
from lanes.util.text import format_names
from runners.admission.rules import StopDecision
from runners.context.services import WorkerServices
from runners.landing.needed_files import find_needed_files, untried_settings_files
from runners.landing.queues.merge_queue import MergeQueue
from runners.landing.verification import Verifier

RED_BASE_RECHECK_SECONDS = 240.0  # less than the default wait between runs


class BaseCheck:
    """One supervisor's checks of the base."""

    def __init__(self, services: WorkerServices) -> None:
        self.services, self.context = services, services.context
        self.has_passed = False
        self._red_since: float | None = None  # on the monotonic clock

    def run(self) -> StopDecision | None:
        """Run the checks on the base, and return a stop if they fail."""
        queue = MergeQueue(self.services)
        with queue.locked():
            failed = Verifier(queue, "").check_base()
            needed = find_needed_files(queue, failed) if failed else []
            suspects = untried_settings_files(queue) if failed and not needed else []
        self.has_passed = failed is None
        if failed is None:
            return None
        summary = f"{queue.base.name} fails its checks before any run: {failed.summary}"
        advice = "fix it, or start anyway with --allow-red"
        reason = f"{summary}; {advice}"
        setting = f"copy: {json.dumps([*self.context.worker.settings.copy, *needed, *suspects], ensure_ascii=False)}"
        if needed:
            cause = f"{queue.base.name} fails its checks without {format_names(needed)}, which git ignores"
            summary = f"{cause}; put `{setting}` in {SETTINGS_FILES[0]}"
            reason = f"{summary}, and start again. In a clean copy, {failed.summary}"
        elif suspects:
            # The offer comes first, because a long failure is cut short in `status`.
            cause = (
                f"{queue.base.name} fails its checks before any run. Their clean copy lacks {format_names(suspects)}"
            )
            summary = f"{cause}; if they need that, put `{setting}` in {SETTINGS_FILES[0]}. {failed.summary}"
            reason = f"{summary}; {advice}"
        elif not self.context.worker.settings.workspace_kind.needs_setup:
            reason += ". The checks run in a clean copy, to which `copy:` and `setup:` bring what git ignores"
        return StopDecision(f"{reason} (whole output: {failed.log})", failed=True, refused=True, summary=summary)

    def repeat_if_red(self) -> None:
        """Check a red base again now and then, while waiting: its cause may have been outside the repository."""
        context, queue = self.context, MergeQueue(self.services)
        red = context.repo_state.history.base_failure
        if (
            red is None
            or context.worker.history.hold
            or red.line not in (*context.worker.setup, *context.worker.checks)
        ):
            self._red_since = None
        elif self._red_since is None:
            self._red_since = context.clock.monotonic()
        elif context.clock.monotonic() >= self._red_since + RED_BASE_RECHECK_SECONDS:
            with queue.locked():
                if queue.base.tip() == red.commit:
                    Verifier(queue, "").recheck_base(red.commit)
            self._red_since = None
