"""The requests that start and signal lanes, and the queries that the operator sees before sending them."""

from lanes.facts import Orders, Signal
from lanes.history import History
from lanes.survey import Survey
from lanes.views import Plan, Reply
from lanes.wording import receipt_text
from runners.contact import catch_up
from runners.diffs import diff_of
from runners.requests import Query, Request
from runners.snapshots import signal_view


class PlanOf(Query[Plan], frozen=True):
    """Asks what starting the lane would do."""

    def answer(self, survey: Survey, now: float) -> Plan:
        from runners.plans import plan_for

        return plan_for(survey, self.lane, now)


class DiffOf(Query[str], frozen=True):
    """Asks for the diff of a worker's unlanded commits, up to the candidate of `run`, or else of its last landing."""

    run: str = ""
    patch: bool = True

    def answer(self, survey: Survey, now: float) -> str:
        site = survey.site()
        history = site.histories.get(self.lane) or History()
        return diff_of(survey.repo, site.base, self.lane, history, run=self.run, patch=self.patch)


class Send(Request, frozen=True):
    """Sends a signal to the lane, and replies with its receipt."""

    signal: Signal

    def carry_out(self, survey: Survey, now: float) -> list[Reply]:
        from runners.crew_results import telling_ticket
        from runners.dispatch import send_to_lanes

        crews, unsent = send_to_lanes(survey, [self.lane], self.signal, now)
        ticket = telling_ticket(list(crews[self.lane].values()))
        if unsent and ticket.state != "refused":
            return [Reply(f"{self.lane}: the signal is stored, but {unsent}", ok=False)]
        return [Reply(receipt_text(self.lane, signal_view(ticket)), ticket.state != "refused", ticket.id)]


class Start(Request, frozen=True):
    """Starts `lanes`, resuming them and committing their tasks. `lane` only selects the repository."""

    lanes: tuple[str, ...]
    orders: Orders = Orders()

    def carry_out(self, survey: Survey, now: float) -> list[Reply]:
        from runners.crew_results import launches_by_lane
        from runners.launch import launch
        from runners.record_rescue import rescue_record

        rescued = rescue_record(survey)
        catch_up(survey)
        launches = launches_by_lane(launch(survey, self.lanes, self.orders, resume=True, commit_task=True))
        replies = [Reply(f"{each.lane}: {each.reason or 'started'}", ok=each.shift is not None) for each in launches]
        return [Reply(rescued, ok=False), *replies] if rescued else replies


class Begin(Request, frozen=True):
    """Writes a new task, commits it and starts the lane. With no `lane`, it creates the repository's first lane."""

    goal: str
    check: str = ""
    cap: float | None = None

    def carry_out(self, survey: Survey, now: float) -> list[Reply]:
        from lanes.scaffold import Scaffold, layout_for

        lanes = [self.lane] if self.lane else []
        Scaffold(survey, layout_for(survey.site(), lanes)).build(self.goal, [self.check] if self.check else [], lanes)
        return Start("", tuple(survey.site().select(lanes)), Orders(cap=self.cap)).carry_out(survey, now)
