"""Grants, settles, crashes, signals and refunds in any order, against a real record and a ledger kept by hand."""

import os

import pytest
from hypothesis import HealthCheck, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule, run_state_machine_as_test

from lanes.reader.repo_reader import RepoReader
from lanes.record.facts import RunEnded, RunSettled, RunStarted, Signal, StartOptions, SupervisorStarted
from lanes.record.store import Record
from lanes.repo.paths import Repo
from lanes.util.process_id import ProcessId
from lanes.util.times import parse_iso
from runners.agents.base import AgentReport
from runners.budget.charge import record_run_end
from runners.budget.grant import lease_for, reclaim_leases
from runners.signals.receipts import WorkerActivity, acknowledge_signals
from runners.signals.send import send_to_worker

LANES = ("api", "web", "docs")
LANE_BUDGET, SHARED_BUDGET = 4, 9  # dollars a day
lanes = st.sampled_from(LANES)
dollars = st.integers(1, 12).map(lambda quarters: quarters / 4)


def machine_for(project):
    class Broker(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            repo = Repo(project.root)
            for path in repo.state_dir.glob("record.*"):
                path.unlink()
            self.now = parse_iso("2030-01-07T01:00:00Z")
            self.record = Record(repo, now=lambda: self.now)
            self.survey = RepoReader(repo, self.record)
            self.budget = dict.fromkeys(LANES, LANE_BUDGET)
            self.spent, self.refunded = dict.fromkeys(LANES, 0), dict.fromkeys(LANES, 0)
            self.leased, self.ended, self.orphans = {}, [], set()
            repo.make_state_dir()
            self.locks = [self.survey.supervisor_lock(lane) for lane in LANES]  # as a live supervisor holds its own
            assert all(lock.try_acquire() for lock in self.locks)

        def teardown(self):
            for lock in self.locks:
                lock.release()
            self.record.close()

        def free(self, lane):
            held = {name: usd for name, (_, usd) in self.leased.items()}
            own = self.budget[lane] + self.refunded[lane] - self.spent[lane] - held.get(lane, 0)
            return own, SHARED_BUDGET - sum(self.spent.values()) - sum(held.values())

        def end(self, lane, usd):
            run, leased = self.leased.pop(lane)
            self.spent[lane] += leased if usd is None else usd
            self.ended.append((lane, run))
            self.orphans.discard(lane)

        def signal(self, lane, signal):
            send_to_worker(self.survey, lane, signal, self.now, restart=False)
            acknowledge_signals(self.record, lane, WorkerActivity.BETWEEN_RUNS)

        @rule(lane=lanes)
        def grant(self, lane):
            if lane in self.leased:
                return
            with self.record.transaction():
                lease, run = (
                    lease_for(self.survey.read_named_worker(lane), is_attempt=True),
                    f"run-{lane}-{len(self.ended)}",
                )
                assert (lease is None) == (min(self.free(lane)) <= 0.005)
                if lease:
                    assert 0 < lease.amounts["usd"] <= min(self.free(lane)) + 1e-6
                    self.record.add(lane, SupervisorStarted(ProcessId.of(os.getpid()), StartOptions()))
                    self.record.add(lane, RunStarted(run, 1, 0, "", "agent", "text", lease=lease))
                    self.leased[lane] = run, lease.amounts["usd"]

        @precondition(lambda self: self.leased)
        @rule(data=st.data(), usd=st.none() | dollars)
        def settle(self, data, usd):
            lane = data.draw(st.sampled_from(sorted(self.leased)))
            record_run_end(self.record, lane, self.leased[lane][0], AgentReport("success", usd=usd), 1)
            self.record.add(lane, RunSettled(self.leased[lane][0], "unchanged", ""))
            self.end(lane, usd)

        @precondition(lambda self: self.leased)
        @rule(data=st.data())
        def crash(self, data):
            lane = data.draw(st.sampled_from(sorted(self.leased)))
            self.record.add(lane, SupervisorStarted(ProcessId(os.getpid(), "another boot"), StartOptions()))
            self.orphans.add(lane)

        @rule()
        def reclaim_leases(self):
            assert sorted(reclaim_leases(self.survey, self.now)) == sorted(
                self.leased[lane][0] for lane in self.orphans
            )
            for lane in list(self.orphans):
                self.end(lane, None)

        @precondition(lambda self: self.ended)
        @rule(data=st.data())
        def report_again(self, data):
            lane, run = data.draw(st.sampled_from(self.ended))
            assert record_run_end(self.record, lane, run, AgentReport("success", usd=1), 1) is None

        @rule(lane=lanes, usd=dollars)
        def refund(self, lane, usd):
            self.signal(lane, Signal("resume", refund={"usd": usd}))
            self.refunded[lane] += usd

        @rule(lane=lanes, usd=dollars)
        def change_envelope(self, lane, usd):
            self.signal(lane, Signal("change_resource_envelope", values={"usd": str(usd)}))
            self.budget[lane], self.refunded[lane] = usd, 0  # a new limit replaces earlier refunds too

        @rule(lane=lanes, name=st.sampled_from(["pause_after_current", "drain", "resume", "freeze_scope"]))
        def other_signal(self, lane, name):
            self.signal(lane, Signal(name))

        @rule()
        def next_day(self):
            self.now += 86400
            self.spent, self.refunded = dict.fromkeys(LANES, 0), dict.fromkeys(LANES, 0)

        @invariant()
        def the_books_agree(self):
            repo_state = self.survey.read_repo()
            for lane in LANES:
                own, shared = self.survey.read_worker(repo_state, repo_state.specs[lane]).balances
                assert (own.free["usd"], shared.free["usd"]) == pytest.approx(self.free(lane), abs=1e-6)
                parts = own.spent.get("usd", 0), own.reserved.get("usd", 0), own.free["usd"]
                assert parts[:2] == pytest.approx((self.spent[lane], self.leased.get(lane, ("", 0))[1]), abs=1e-6)
                assert sum(parts) == pytest.approx(self.budget[lane] + self.refunded[lane], abs=1e-6)
            charged = [(stored.lane, stored.fact.run) for stored in self.record.facts_of_kind(RunEnded)]
            assert sorted(charged) == sorted(self.ended)

    return Broker


@pytest.mark.long
def test_spent_and_reserved_and_free_make_the_budget_and_each_run_is_charged_once(project):
    own = {"budget": {"usd": LANE_BUDGET, "period": "day"}}
    project.loop(*LANES).configure(budget={"usd": SHARED_BUDGET, "period": "day"}, lanes=dict.fromkeys(LANES, own))
    limits = settings(
        max_examples=10, stateful_step_count=40, deadline=None, database=None, suppress_health_check=list(HealthCheck)
    )
    run_state_machine_as_test(seed(5)(machine_for(project)), settings=limits)
