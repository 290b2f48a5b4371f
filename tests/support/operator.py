"""Sends signals and runs supervisors in the test's own process, on one fake clock."""

from lanes.model.worker_names import lane_of
from lanes.reader.repo_reader import RepoReader
from lanes.record.signal_parsing import make_signal
from lanes.record.store import Record
from lanes.repo.paths import Repo
from runners.signals.send import send_to_lane
from tests.support.clock import FakeClock


class Operator:
    """Acts as the operator of a project, without starting background supervisors."""

    def __init__(self, project):
        self.project, self.clock = project, FakeClock()

    def send(self, name, lane="main", **given):
        """Record a signal and return its SentSignal. No supervisor is started for it."""
        repo = Repo(self.project.root)
        self.clock.elapsed += 1
        reader = RepoReader(repo, Record(repo, now=self.clock.now))
        sent_signals = send_to_lane(reader, lane, make_signal(name, **given), self.clock.now(), restart=False)
        reader.record.close()
        return next(iter(sent_signals.values()))

    def run(self, runs=1, lane="main"):
        """Supervise the lane for this many runs, and return why the supervisor stopped."""
        return self.project.supervise(self.clock, lane, runs=runs)

    def decide(self, name, lane="main", **given):
        """Send a signal, let a supervisor answer it, and return its SentSignal."""
        sent = self.send(name, lane, **given)
        self.run(0, lane_of(lane))
        return self.project.reader().record.history(lane).find_signal(sent.id)
