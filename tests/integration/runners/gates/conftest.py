import pytest

from lanes.repo.git import Git
from runners.gates import evaluate_gates


class Bench:
    """A repository in which a lane's commits are made by hand, and then judged."""

    def __init__(self, project):
        self.project = project
        self.old = None

    def base(self, files=(), lanes=(), **settings):
        self.project.loop(*lanes).configure(**settings)
        self.old = self.commit(dict(files))
        reader = self.project.reader()
        self.site = reader.read_repo()
        self.lane = reader.read_worker(self.site, self.site.specs[lanes[0] if lanes else "main"])
        reader.record.close()
        return self

    def commit(self, files, message="Work"):
        """None deletes a file."""
        for name in (name for name, content in files.items() if content is None):
            (self.project.root / name).unlink()
        self.project.write({name: content for name, content in files.items() if content is not None})
        self.project.git("add", "--all", "--", ".", ":!.ai/loop.local.yaml")
        self.project.git("commit", "--quiet", "--allow-empty", "-m", message)
        return self.project.git("rev-parse", "HEAD")

    def judge(self, *commits, **options):
        if self.old is None:
            self.base()
        for files in commits:
            self.commit(files)
        return evaluate_gates(Git(self.project.root), self.site, self.lane, [(self.old, "HEAD")], **options)

    def held(self, *commits, **options):
        """The reason of each gate that holds the work."""
        return {each.gate: each.reason for each in self.judge(*commits, **options) if each.decision == "held"}

    def each(self, *changes):
        """What `held` says of each change, made alone on the base."""
        for files in changes:
            yield self.held(files)
            self.project.git("reset", "--quiet", "--hard", self.old)

    def tripped(self, cases):
        """The gates that hold each file of (path, content), when it alone is written. Those that pass are left out."""
        found = zip(cases, self.each(*({path: content} for path, content in cases)), strict=True)
        return {case: list(held) for case, held in found if held}


@pytest.fixture
def bench(project):
    return Bench(project)
