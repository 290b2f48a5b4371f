"""Measures the time that the sandbox adds to the start of an agent or a check."""

import os
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path
from unittest.mock import patch

from benchmarks.bench import BenchContext, medians
from benchmarks.figures import Baseline, Measurement
from benchmarks.sample_repo import SampleRepo
from lanes.repo.paths import Repo
from lanes.settings.schema import EffectiveSettings
from runners.agents import agent_needs
from runners.process.kept_process import Command, KeptProcess
from runners.sandbox.launcher import launch
from runners.sandbox.policy import sandbox_of

CROWD = 2000  # entries in each of the temporary folder and the home folder
_LOGINS = (".ssh/id_ed25519", ".aws/credentials", ".config/gh/hosts.yml", ".codex/auth.json", ".netrc")


def added_to_a_start(bench: BenchContext) -> Iterator[Measurement]:
    # The home folder lies in the temporary one, which is the worst case: each entry of both needs a rule.
    with tempfile.TemporaryDirectory(dir=bench.new_home().parent) as temp:
        repo = SampleRepo(Path(temp, "home"), 1)
        for name in _LOGINS:
            (repo.home / name).parent.mkdir(parents=True, exist_ok=True)
            (repo.home / name).touch()
        with patch.dict(os.environ, {**repo.env, "TMPDIR": temp}, clear=True):
            yield _measure("Sandbox: added to the start of an agent", repo)
            for number in range(CROWD):
                Path(temp, f"entry-{number}").mkdir()
                (repo.home / f"entry-{number}").touch()
            yield _measure(f"  with {CROWD:,} entries in each of /tmp and the home folder", repo)


def _measure(label: str, sample: SampleRepo) -> Measurement:
    repo, settings, workspace = Repo(sample.root), EffectiveSettings(), sample.home / "workspace"
    workspace.mkdir(exist_ok=True)
    command = Command(["true"], workspace, os.environ, workspace / "output")

    def unconfined() -> None:
        with closing(KeptProcess(command, "bench", 1)) as process:
            _wait(process)

    def confined() -> None:
        needs = agent_needs(settings.agent, os.environ, workspace)
        sandbox = sandbox_of(repo, settings, None).for_agent(needs, os.environ).allowing(workspace)
        with launch(command, sandbox, "bench", 1) as process:
            _wait(process)

    without, within = medians(lambda: _time(unconfined), lambda: _time(confined), rounds=21)
    return Measurement(label, within - without, "ms", Baseline("a start without it", without), at_most=30)


def _wait(process: KeptProcess) -> None:
    while not process.finished:
        process.read_report()


def _time(action: Callable[[], None]) -> float:
    began = time.perf_counter()
    action()
    return (time.perf_counter() - began) * 1000
