"""An operator whose signals and supervisors all run in the test's own process, on one clock."""

from lanes.reader.repo_reader import RepoReader
from lanes.record.signal_parsing import make_signal
from lanes.record.store import Record
from lanes.repo.paths import Repo
from runners.signals.send import send_to_lane
from tests.support.clock import FakeClock


class Operator:
    def __init__(self, project):
        self.project, self.clock = project, FakeClock()

    def send(self, name, lane="main", **given):
        """Returns the ticket. No supervisor is started for it."""
        repo = Repo(self.project.root)
        self.clock.elapsed += 1
        reader = RepoReader(repo, Record(repo, now=self.clock.now))
        sent_signals = send_to_lane(reader, lane, make_signal(name, **given), self.clock.now(), restart=False)
        reader.record.close()
        return next(iter(sent_signals.values()))

    def run(self, runs=1, lane="main"):
        return self.project.supervise(self.clock, lane, runs=runs)

    def decide(self, name, lane="main", **given):
        """Returns the ticket, once a supervisor has answered it."""
        sent = self.send(name, lane, **given)
        self.run(0, lane)
        return self.project.survey().record.history(lane).find_signal(sent.id)
