"""The queries of the form for a brief, and the request that writes its task and starts it."""

from lanes.reader.repo_reader import RepoReader
from lanes.record.facts import StartOptions
from lanes.views.dialogs import BriefDraft, BriefOptions, BriefOutline
from lanes.views.snapshot import Reply
from runners.admission.missing_sandbox import is_sandbox_missing
from runners.api.base import Query, Request
from runners.api.lanes import StartLanes
from runners.api.no_sandbox import consent_needed


class GetBriefOptions(Query[BriefOptions], frozen=True):
    """Asks where a brief can go, and which backlogs there are. `lane` is the selected one, if any."""

    def answer(self, reader: RepoReader, now: float) -> BriefOptions:
        from runners.commands.briefs.placement import Places

        return Places(reader, reader.read_repo()).options(self.lane)


class IsBaseProtected(Query[bool], frozen=True):
    """Asks whether the forge protects the base. It may take long, and is False if the forge does not tell."""

    base: str

    def answer(self, reader: RepoReader, now: float) -> bool:
        from runners.forges.base import ForgeError
        from runners.forges.branches import ForgeRemote
        from runners.forges.detection import open_forge_unasked

        remote = ForgeRemote.of(reader.repo, self.base, reader.read_repo().settings.remote)
        try:
            return open_forge_unasked(remote).is_protected(self.base)
        except ForgeError:
            return False


class GetBriefOutline(Query[BriefOutline], frozen=True):
    """Asks what would become of a draft. `lane` only selects the repository."""

    draft: BriefDraft
    is_final: bool = False

    def answer(self, reader: RepoReader, now: float) -> BriefOutline:
        from runners.commands.briefs.drafts import outline_of

        return outline_of(reader, self.draft, is_final=self.is_final)


class StartNewTask(Request, frozen=True):
    """Writes the draft's task, or adds it to a plan, and starts its lane. `lane` only selects the repository."""

    draft: BriefDraft

    def execute(self, reader: RepoReader, now: float) -> list[Reply]:
        from runners.budget.caps import set_cap
        from runners.commands.briefs.drafts import DraftedTask
        from runners.commands.plan_edits import plan_lock
        from runners.signals.send import send_to_lane

        draft = self.draft
        is_missing = is_sandbox_missing(reader.read_repo().settings_of(draft.lane), None)
        if is_missing and (question := consent_needed(reader.repo, self.lane)):
            return [question]
        task = DraftedTask(reader, draft)
        with plan_lock(reader.repo):
            lane, signal = task.write()
            sent = send_to_lane(reader, lane, signal, now, restart=False)[lane] if signal else None
        if sent and sent.state == "refused":
            return [Reply(f"{lane}: {sent.reason}", ok=False)]
        worker = reader.read_named_worker(lane)
        if worker.is_working:
            if draft.cap:
                set_cap(reader.record, [lane], draft.cap)
            return [Reply(f"{lane}: {'takes up your brief' if sent else 'has this brief already'}")]
        # The form has said that without a check all work waits for the operator.
        options = StartOptions(cap=draft.cap, until=draft.until, allow_red=not worker.checks)
        return StartLanes("", (lane,), options).execute(reader, now)
