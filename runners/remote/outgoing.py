"""Selects the facts that other machines get, and strips processes, local paths, secrets and command output."""

import re
from typing import Any

import msgspec
from msgspec import structs

from lanes.reader.repo_state import RepoState
from lanes.record import facts
from lanes.record.facts import Fact, StoredFact
from lanes.record.store import Record
from lanes.util.masking import mask_fields
from lanes.util.private_data import mask_leaks
from lanes.util.process_id import REMOTE_PROCESS
from lanes.util.secret_patterns import redact_secrets
from lanes.util.secret_values import MIN_LENGTH

SHARED_KINDS = (
    *(
        facts.SupervisorStarted,
        facts.SupervisorStopped,
        facts.PhaseChanged,
        facts.RunsCounted,
        facts.WorkspaceSynced,
        facts.BlockShared,
        facts.BlockWritten,
        facts.EnginePaused,
    ),
    *(
        facts.RunStarted,
        facts.RunEnded,
        facts.NestedRunStarted,
        facts.NestedRunEnded,
        facts.CostCharged,
        facts.CapSet,
        facts.NoteLogged,
    ),
    *(
        facts.EvidenceRecorded,
        facts.ClaimVerified,
        facts.LandingStarted,
        facts.RunSettled,
        facts.ConversationClosed,
        facts.RevisionRequested,
        facts.PullRequestChanged,
        facts.PullRequestPolled,
        facts.LandingMarked,
        facts.LandingRemoved,
        facts.LandingRestored,
        facts.ItemOffered,
        facts.ItemNotesKept,
        facts.TaskBegun,
        facts.PlanProposed,
        facts.IssuesImported,
        facts.ToolChangeApproved,
        facts.LessonsFired,
    ),
    *(facts.MetricsMeasured, facts.RunRewarded, facts.RoiComputed, facts.BudgetChanged, facts.SettingsInherited),
    *(
        facts.Signal,
        facts.Receipt,
        facts.BaseChosen,
        facts.LessonCountsChanged,
        facts.NotificationQueued,
        facts.SlotRequested,
        facts.ScheduleChanged,
    ),
)
# Other machines act on these, so only secrets are masked in them.
_DATA_FIELDS = frozenset(("branch", "paths", "rollback", "checks", "files", "item", "built_on", "lessons", "heeded"))
_DATA_KINDS = (
    # The operator's text is an instruction, and may depend on a path in it.
    *(facts.Signal, facts.RevisionRequested, facts.SettingsInherited, facts.PlanProposed),
    *(facts.PullRequestChanged, facts.PullRequestPolled),  # the forge shows the same to all who can read the remote
)


class OutgoingFilter:
    """Prepares facts for the remote by removing what is private or local to this machine."""

    def __init__(self, record: Record, repo_state: RepoState) -> None:
        self._record, self._repo_state, repo = record, repo_state, record.repo
        self._folders = re.compile(rf"(?:{re.escape(str(repo.workspaces_dir))}/[^/\s]+|{re.escape(str(repo.root))})/")
        values = {value for settings in repo_state.lane_settings.values() for value in settings.env.values()}
        self._private_values = sorted((value for value in values if len(value) >= MIN_LENGTH), key=len, reverse=True)

    def prepare(self, stored: StoredFact) -> StoredFact | None:
        """Return the fact as other machines should get it, or None if it is useless without this machine's files."""
        if isinstance(stored.fact, facts.Signal) and (stored.fact.edit or stored.fact.terminal):
            return None
        history = self._repo_state.histories.get(stored.lane)
        fact = without_local_details(self._mark_late(stored.fact) if history and history.host else stored.fact)
        # A summary is a part of the transcript, but another machine may have to write it into a pull request.
        if isinstance(fact, facts.RunEnded) and not self._repo_state.settings_of(stored.lane).opens_pull_requests:
            fact = structs.replace(fact, summary="")
        is_data = isinstance(fact, _DATA_KINDS)
        # The fact may be older than a secret's setting, or than masking in the record.
        cleaned = self._redact(msgspec.to_builtins(mask_fields(fact)), is_data=is_data)
        return structs.replace(stored, fact=msgspec.convert(cleaned, type(fact)))

    def _mark_late(self, fact: Fact) -> Fact:
        """Rewrite a fact of a lane that another machine has since taken, so that it adopts no run or candidate
        of ours.
        """
        if isinstance(fact, facts.RunStarted) and fact.workdir:
            return structs.replace(fact, late=True)
        if (
            isinstance(fact, facts.RunSettled)
            and fact.candidate
            and (run := self._record.run(fact.run))
            and run.workdir
        ):
            return facts.RunSettled(fact.run, None, f"its work stayed on {run.host}, under refs/loop/saved")
        return fact

    def _redact(self, value: Any, key: str = "", *, is_data: bool) -> Any:
        if isinstance(value, dict):
            is_data |= key == "merged"  # its title is compared with the plan's
            return {name: self._redact(each, name, is_data=is_data) for name, each in value.items()}
        if isinstance(value, list | tuple):
            return [self._redact(each, key, is_data=is_data) for each in value]
        if not isinstance(value, str):
            return value
        text = redact_secrets(self._folders.sub("", value))
        if is_data or key in _DATA_FIELDS or re.fullmatch(r"[\w.-]*", text):  # ids and names are not free text
            return text
        for private in self._private_values:
            text = text.replace(private, "[private]")
        return mask_leaks(text, self._record.repo.root)


def without_local_details(fact: Fact) -> Fact:
    """Return the fact without the fields that have meaning only on the machine that wrote it."""
    match fact:
        case facts.SupervisorStarted():
            return structs.replace(fact, process=REMOTE_PROCESS, orders=structs.replace(fact.orders, variables={}))
        case facts.RunStarted():
            return structs.replace(fact, workdir="")
        case facts.WorkspaceSynced():
            counts = fact.commits, fact.files
            return facts.WorkspaceSynced(
                "", fact.onto, *counts, fact.moved, built_on=fact.built_on, shared=fact.shared, withheld=fact.withheld
            )
        case facts.RunEnded():
            return structs.replace(fact, session="")
        case facts.ConversationClosed():
            return structs.replace(fact, dialogue="")
        case facts.BlockShared():
            return structs.replace(fact, elsewhere=True)
        case facts.EvidenceRecorded():
            return structs.replace(fact, checks=tuple(structs.replace(each, output="") for each in fact.checks))
        case facts.RunSettled() if fact.candidate:  # the commit that was checked is on no branch
            return structs.replace(fact, candidate=structs.replace(fact.candidate, checked=None, since_review=""))
        case facts.LessonsFired():  # its causes quote the transcript
            return structs.replace(fact, causes={})
        case facts.NotificationQueued():  # the key alone keeps other machines from notifying again
            return structs.replace(fact, event={})
    return fact
