"""The soak test: many lanes land many runs under a viewer, and no process may leak memory or descriptors."""

import subprocess
import time
from collections import defaultdict
from contextlib import closing, suppress
from statistics import median
from typing import NamedTuple

import psutil

from tests.faults.isolation import SANDBOX
from tests.support.project import LOOP_TUI, Project
from tests.support.terminal import Pty

SAMPLE_INTERVAL = 0.5
TIMEOUT = 300  # for any run to end
# From the second quarter of the runs to the last. The first is for imports and for caches to fill.
MAX_GROWTH = 0.05
# The viewer lists every run of the night. Its row, wait, commit and landed change take about this much.
LISTED_BYTES_PER_RUN = 4000
AGENT = """
echo '{"type":"assistant","message":{"content":[{"type":"text","text":"Counting on."}]}}'
commit "src/$LOOP_LANE/count"
result 0.01
"""


class Sample(NamedTuple):
    """One measurement of a process, with the fraction of the runs that were done by then."""

    progress: float
    memory: int
    descriptors: int


def soak(lanes, runs):
    """Land `runs` runs in each of `lanes` lanes, and fail if the supervisor or the viewer grows."""
    names = [f"lane{number:02}" for number in range(lanes)]
    with closing(Project(SANDBOX / "soak")) as project:
        project.env["MIN_FREE_GB"] = "0"
        owners = {name: {"owns": [f"src/{name}/**"]} for name in names}
        project.loop(*names, limit=runs + 1).agent(AGENT, "claude", max_parallel=lanes, lanes=owners)
        with Pty([LOOP_TUI], project.env, project.root) as viewer:
            viewer.wait_for(names[0])
            # No forks: their memory is not that of a supervisor.
            command = [LOOP_TUI, "run", "--detach", "--runs", str(runs)]
            subprocess.run(command, cwd=project.root, env=project.env, check=True, stdout=subprocess.DEVNULL)
            samples = _sample(project, psutil.Process(viewer.process.pid), names, runs)
            assert viewer.process.poll() is None, viewer.output()[-2000:]
        verdicts = project.verdicts()
        assert verdicts == ["accepted"] * lanes * runs, f"{verdicts.count('accepted')} landed: {project.status()}"
        assert all(project.read(f"src/{name}/count") == f"{runs}\n" for name in names)
    print(f"{lanes} lanes landed {lanes * runs} runs")
    listed = {"viewer": LISTED_BYTES_PER_RUN * lanes * runs / 2}  # half of the runs lie between the two quarters
    grown = [name for name, taken in samples.items() if not is_flat(name, taken, listed.get(name, 0))]
    assert not grown, f"{grown} grew"


def _sample(project, viewer, names, runs):
    samples, done, moved = defaultdict(list), 0, time.monotonic()
    with closing(project.reader().record) as record:
        while True:
            histories = record.histories()
            live = {name: histories[name] for name in names if histories[name].supervisor}
            if not live:
                return samples
            assert all(
                each.supervisor.process.is_alive() or not record.history(name).supervisor for name, each in live.items()
            )
            if done < (done := sum(histories[name].runs for name in names)):
                moved = time.monotonic()
            assert time.monotonic() < moved + TIMEOUT, project.status()
            progress = done / len(names) / runs
            samples["viewer"].append(_measure(viewer, progress))
            if len(live) == len(names):  # a lane that has stopped frees what it used, which could hide a leak
                with suppress(psutil.NoSuchProcess):
                    supervisor = psutil.Process(live[names[0]].supervisor.process.pid)
                    samples["supervisor"].append(_measure(supervisor, progress))
            time.sleep(SAMPLE_INTERVAL)


def _measure(process, progress):
    return Sample(progress, process.memory_info().rss, process.num_fds())


def is_flat(name, samples, listed_bytes=0):
    """Return whether memory and open descriptors stayed level, apart from `listed_bytes` of data that is shown.

    Descriptors come and go with each command, so a leak shows in the smallest number that is open.
    """
    quarters = [[each for each in samples if start < each.progress * 4 <= start + 1] for start in range(4)]
    assert quarters[1], f"too few runs to tell whether {name} grows"
    assert quarters[3], f"too few runs to tell whether {name} grows"
    memory = [median(each.memory for each in quarter) for quarter in quarters[1:] if quarter]
    descriptors = [min(each.descriptors for each in quarter) for quarter in quarters[1:] if quarter]
    print(
        f"{name}: {' '.join(f'{each / 1e6:.1f}' for each in memory)} MB; {' '.join(map(str, descriptors))} descriptors"
    )
    return memory[-1] - listed_bytes <= memory[0] * (1 + MAX_GROWTH) and descriptors[-1] <= descriptors[0]
