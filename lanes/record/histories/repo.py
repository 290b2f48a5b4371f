"""Folds the facts that apply to the whole repository, and to no one lane."""

from msgspec import Struct, structs

from lanes.record import facts
from lanes.record.facts import StoredFact

KEPT_BASE_PASSES = 100


class UsageLimit(Struct, frozen=True):
    """The usage limit that an agent's account has reached, and when that was recorded."""

    since: float
    fact: facts.UsageLimited


class RepoHistory(Struct):
    """The state that the repository's own facts add up to.

    The record caches it as JSON, so raise HISTORY_SHAPE when a field or the fold changes.
    """

    base: str | None = None
    left_behind: tuple[str, ...] = ()  # the runs whose work is on an earlier base, and not on this one
    base_passes: dict[str, str] = {}  # the commit of each pass since the base last failed, by digest
    base_failure: facts.BaseFailed | None = None
    unwritten_lesson_counts: facts.LessonCounts = {}
    usage_limits: dict[str, UsageLimit] = {}
    schedules: dict[str, dict[str, facts.ScheduleChanged]] = {}  # by lane, then by scheduler
    push_error: str | None = None
    forge_failure: facts.ForgeContacted | None = None
    notify_error: str | None = None
    stop_files: dict[str, facts.StopFileWritten] = {}

    def apply(self, stored: StoredFact) -> None:
        """Update the history with one fact."""
        match fact := stored.fact:
            case facts.BaseChosen():
                self.base_failure = self.base_failure if self.base in (None, fact.branch) else None
                self.base, self.left_behind = fact.branch, fact.left_behind
            case facts.BasePassed():
                self.base_failure = None
                if fact.digest:
                    self.base_passes = dict([*self.base_passes.items(), (fact.digest, fact.commit)][-KEPT_BASE_PASSES:])
            case facts.BaseFailed():
                self.base_passes, self.base_failure = {}, fact
            case facts.LessonCountsChanged():
                self.unwritten_lesson_counts = add_lesson_counts(self.unwritten_lesson_counts, fact.amounts)
            case facts.UsageLimited():
                self.usage_limits[fact.agent] = UsageLimit(stored.at, fact)
            case facts.UsageLimitLifted():
                self.usage_limits.pop(fact.agent, None)
            case facts.ScheduleChanged():
                for lane in fact.lanes:
                    self.schedules.setdefault(lane, {})[fact.scheduler] = structs.replace(fact, lanes=())
                    if not fact.cron:
                        del self.schedules[lane][fact.scheduler]
            case facts.PushEnded():
                self.push_error = fact.error or None
            case facts.ForgeContacted():
                self.forge_failure = fact if fact.error else None
            case facts.NotificationEnded():
                self.notify_error = fact.error or None
            case facts.StopFileWritten():
                self.stop_files[fact.path] = fact


def add_lesson_counts(counts: facts.LessonCounts, amounts: facts.LessonCounts) -> facts.LessonCounts:
    """Return the sum of two sets of lesson counts, without the lessons whose counts come to zero."""
    sums = dict(counts)
    for lesson, (fired, helped) in amounts.items():
        before = sums.get(lesson, (0, 0))
        sums[lesson] = before[0] + fired, before[1] + helped
    return {lesson: amount for lesson, amount in sums.items() if any(amount)}
