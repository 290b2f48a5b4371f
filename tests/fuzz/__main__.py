"""Fuzzes each target in its own process for an equal share of the time, and reports each distinct failure once."""

import argparse
import importlib.util
import io
import os
import resource
import signal
import sys
import tempfile
import time
import traceback
from contextlib import nullcontext, redirect_stderr
from pathlib import Path
from random import Random

from tests.fuzz.mutation import mutated, stretched

ROOT = Path(__file__).parents[2]
OUTPUT_DIR = ROOT / ".fuzz"
STRETCHED_SIZE = 40_000  # bytes
# For one input, and far above what linear work needs. Measuring coverage slows the code down several times.
MAX_SECONDS = {"stretch": 4, "mutate": 10}
MAX_MEMORY_GROWTH = 300 * 2**20


class ResourceLimitExceeded(BaseException):
    """An input took too much time or memory. It is no Exception, so that the code under test cannot catch it."""


class Campaign:
    """Feeds inputs to one target until its share of the time is used up."""

    def __init__(self, name, target, options):
        self.name, self.target, self.options = name, target, options
        self.seeds, self.random = list(target.seeds), Random(f"{name} {options.seed}")
        self.inputs, self.failures = 0, set()

    def run_unguided(self):
        while True:
            seed = self.random.choice(self.seeds)
            data = self.target.seeds[seed]
            is_stretch = self.options.how == "stretch"
            self.attempt(
                seed, stretched(data, self.random, STRETCHED_SIZE) if is_stretch else mutated(data, self.random)
            )

    def run_guided(self):
        """Fuzz with atheris. An input is two bytes that choose a seed, and the data that replaces that seed."""
        import atheris

        def mutate(data, most, number):
            random, rest = Random(number), data[2:]
            rest = atheris.Mutate(rest, len(rest) + 64) if rest and random.random() < 0.3 else mutated(rest, random)
            return (data[:2].ljust(2) + rest)[:most]

        def attempt(data):
            self.attempt(self.seeds[int.from_bytes(data[:2]) % len(self.seeds)], data[2:])

        corpus = OUTPUT_DIR / "corpus" / self.name
        corpus.mkdir(parents=True, exist_ok=True)
        for number, data in enumerate(self.target.seeds.values()):
            (corpus / f"seed-{number}").write_bytes(number.to_bytes(2) + data)
        flags = ["-max_len=32768", f"-seed={self.options.seed}", f"-artifact_prefix={OUTPUT_DIR}/{self.name}-"]
        os.dup2(os.open(OUTPUT_DIR / f"{self.name}.log", os.O_WRONLY | os.O_CREAT | os.O_TRUNC), 2)
        atheris.Setup([sys.argv[0], str(corpus), *flags], attempt, custom_mutator=mutate)
        atheris.Fuzz()

    def attempt(self, seed, data):
        self.inputs += 1
        before = _peak_memory()
        try:
            signal.setitimer(signal.ITIMER_VIRTUAL, MAX_SECONDS[self.options.how])
            self.target.check(seed, data)
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
            if _peak_memory() - before > MAX_MEMORY_GROWTH:
                raise ResourceLimitExceeded("too much memory")
        except (Exception, ResourceLimitExceeded) as error:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
            self.report_failure(error, seed, data)
        if sum(os.times()[:4]) > self.options.share:
            print(f"{self.name}: {self.inputs} inputs, {len(self.failures)} failures", flush=True)
            os._exit(bool(self.failures))  # libFuzzer's loop has no other way out

    def report_failure(self, error, seed, data):
        """Print a failure and keep its input, unless one of this type was already seen at this place."""
        frames = [each for each in traceback.extract_tb(error.__traceback__) if "site-packages" not in each.filename]
        ours = [each for each in frames if each.filename.startswith(str(ROOT)) and each.name != "_too_slow"]
        place = " < ".join(f"{os.path.relpath(each.filename, ROOT)}:{each.lineno}" for each in reversed(ours[-2:]))
        if (type(error), place) not in self.failures:
            self.failures.add((type(error), place))
            path = OUTPUT_DIR / f"{self.name}-{self.options.how}-{len(self.failures)}.input"
            path.write_bytes(data)
            print(f"  {place}: {error!r:.150}\n    with {path.relative_to(ROOT)} as {seed}", flush=True)


def _peak_memory():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def _too_slow(*_):
    raise ResourceLimitExceeded("too much time")


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.fuzz", description=__doc__)
    parser.add_argument(
        "how", choices=MAX_SECONDS, help="stretch looks for slow or memory-hungry inputs, and mutate for all else"
    )
    parser.add_argument("targets", nargs="*", help="default: all")
    parser.add_argument("--seconds", type=float, default=300, help="CPU time for all targets together")
    parser.add_argument("--seed", type=int, default=int(time.time()))
    options = parser.parse_args()

    is_guided = options.how == "mutate" and importlib.util.find_spec("atheris")
    print(f"{options.how}, {'guided by coverage' if is_guided else 'unguided'}, --seed {options.seed}", flush=True)
    if is_guided:
        import atheris
    OUTPUT_DIR.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(HOME=home, XDG_STATE_HOME=home, XDG_CONFIG_HOME=home, TZ="UTC")
        time.tzset()
        instrumenting = atheris.instrument_imports(include=["lanes", "runners", "tui"]) if is_guided else nullcontext()
        with instrumenting, redirect_stderr(io.StringIO()):  # it names each module
            from tests.fuzz.targets import TARGETS, make_scratch
        if unknown := set(options.targets) - set(TARGETS):
            parser.error(f"there is no target {min(unknown)}; use {', '.join(TARGETS)}")
        names, failed = options.targets or list(TARGETS), []
        options.share = options.seconds / len(names)
        make_scratch(Path(home, "scratch"))
        os.chdir(Path(home, "scratch"))
        signal.signal(signal.SIGVTALRM, _too_slow)
        for name in names:
            if (child := os.fork()) == 0:
                campaign = Campaign(name, TARGETS[name], options)
                try:
                    campaign.run_guided() if is_guided else campaign.run_unguided()
                finally:
                    os._exit(1)
            if os.waitpid(child, 0)[1]:
                failed.append(name)
    return f"failures in: {', '.join(failed)}" if failed else 0


sys.exit(main())
