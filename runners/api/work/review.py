"""The requests of a review: keeping a draft, asking for changes, and marking landed work as seen."""

from lanes.model.review import LineComment, Review
from lanes.model.worker_names import lane_of
from lanes.reader.repo_reader import RepoReader
from lanes.record.facts import LandingMarked
from lanes.views.snapshot import Reply
from runners.api.base import Request
from runners.api.lanes import SendSignal
from runners.signals.review_drafts import read_draft, save_draft


class SaveDraft(Request, frozen=True):
    """Keeps what the operator has written about a run's work until they send it."""

    run: str
    draft: Review
    is_late: bool = False  # an earlier screen could not save it, so what has been written since stays too

    def execute(self, reader: RepoReader, now: float) -> list[Reply]:
        since = read_draft(reader.repo, self.run) if self.is_late else Review()
        save_draft(reader.repo, self.run, self.draft.with_earlier(since))
        return []


class RequestChanges(Request, frozen=True):
    """Sends comments on a run's work: as a `revise` if it is held, or as a new item if it has landed."""

    run: str
    text: str = ""
    comments: tuple[LineComment, ...] = ()

    def execute(self, reader: RepoReader, now: float) -> list[Reply]:
        replies = self._send(reader, now)
        with reader.record.transaction():  # a supervisor that refuses the signal gives the draft back
            sent = reader.record.history(self.lane).find_signal(replies[0].signal)
            if all(reply.ok for reply in replies) and not (sent and sent.state == "refused"):
                save_draft(reader.repo, self.run, Review())
        return replies

    def _send(self, reader: RepoReader, now: float) -> list[Reply]:
        from runners.commands.plan_edits import editing_plan
        from runners.commands.revise import find_landed_run, follow_up_signals, revise_signal

        worker, git, lane = reader.read_named_worker(self.lane), reader.repo.git, lane_of(self.lane)
        if (landed := find_landed_run(reader, worker, self.run)) is None:
            signal = revise_signal(git, worker, self.run, self.text, self.comments)
            return SendSignal(self.lane, signal).execute(reader, now)
        with editing_plan(reader, lane) as editor:
            item, signals = follow_up_signals(editor, git, landed, self.text, self.comments)
            for signal in signals:
                if not (reply := SendSignal(lane, signal).execute(reader, now)[0]).ok:
                    return [reply]
        reader.record.add(landed.lane, LandingMarked(landed.id))
        sent = reader.record.history(lane).find_signal(reply.signal)
        follow_up = f"; {sent.follow_up}" if sent and sent.follow_up else ""
        return [Reply(f"Your comments are now item {item} of the plan{follow_up}")]


class MarkSeen(Request, frozen=True):
    """Marks landed runs as seen, or as unseen again. `lane` only selects the repository."""

    runs: tuple[str, ...]
    is_seen: bool = True

    def execute(self, reader: RepoReader, now: float) -> list[Reply]:
        with reader.record.transaction():
            for run in reader.record.runs_by_id(self.runs):
                if run.id in self.runs:
                    reader.record.add(run.lane, LandingMarked(run.id, self.is_seen))
        return []
