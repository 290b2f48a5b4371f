"""The long run. Each target gets a process and an equal share of the time, and each kind of fault is told once."""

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
KEPT = ROOT / ".fuzz"
STRETCHED = 40_000  # bytes
# For one input, and far above what linear work needs. Following coverage slows the code down several times.
MOST_SECONDS = {"stretch": 4, "mutate": 10}
MOST_GROWTH = 300 * 2**20


class BlowUp(BaseException):
    """No reader may catch it."""


class Campaign:
    def __init__(self, name, target, options):
        self.name, self.target, self.options = name, target, options
        self.seeds, self.random = list(target.seeds), Random(f"{name} {options.seed}")
        self.inputs, self.faults = 0, set()

    def run_blind(self):
        while True:
            seed = self.random.choice(self.seeds)
            data = self.target.seeds[seed]
            is_stretch = self.options.how == "stretch"
            self.attempt(seed, stretched(data, self.random, STRETCHED) if is_stretch else mutated(data, self.random))

    def run_guided(self):
        """An input is two bytes that name a seed, and what stands in that seed's place."""
        import atheris

        def mutate(data, most, number):
            random, rest = Random(number), data[2:]
            rest = atheris.Mutate(rest, len(rest) + 64) if rest and random.random() < 0.3 else mutated(rest, random)
            return (data[:2].ljust(2) + rest)[:most]

        def attempt(data):
            self.attempt(self.seeds[int.from_bytes(data[:2]) % len(self.seeds)], data[2:])

        corpus = KEPT / "corpus" / self.name
        corpus.mkdir(parents=True, exist_ok=True)
        for number, data in enumerate(self.target.seeds.values()):
            (corpus / f"seed-{number}").write_bytes(number.to_bytes(2) + data)
        flags = ["-max_len=32768", f"-seed={self.options.seed}", f"-artifact_prefix={KEPT}/{self.name}-"]
        os.dup2(os.open(KEPT / f"{self.name}.log", os.O_WRONLY | os.O_CREAT | os.O_TRUNC), 2)
        atheris.Setup([sys.argv[0], str(corpus), *flags], attempt, custom_mutator=mutate)
        atheris.Fuzz()

    def attempt(self, seed, data):
        self.inputs += 1
        before = _peak_memory()
        try:
            signal.setitimer(signal.ITIMER_VIRTUAL, MOST_SECONDS[self.options.how])
            self.target.check(seed, data)
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
            if _peak_memory() - before > MOST_GROWTH:
                raise BlowUp("too much memory")
        except (Exception, BlowUp) as error:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
            self.tell(error, seed, data)
        if sum(os.times()[:4]) > self.options.share:
            print(f"{self.name}: {self.inputs} inputs, {len(self.faults)} faults", flush=True)
            os._exit(bool(self.faults))  # libFuzzer's loop has no other way out

    def tell(self, error, seed, data):
        frames = [each for each in traceback.extract_tb(error.__traceback__) if "site-packages" not in each.filename]
        ours = [each for each in frames if each.filename.startswith(str(ROOT)) and each.name != "_too_slow"]
        place = " < ".join(f"{os.path.relpath(each.filename, ROOT)}:{each.lineno}" for each in reversed(ours[-2:]))
        if (type(error), place) not in self.faults:
            self.faults.add((type(error), place))
            path = KEPT / f"{self.name}-{self.options.how}-{len(self.faults)}.input"
            path.write_bytes(data)
            print(f"  {place}: {error!r:.150}\n    with {path.relative_to(ROOT)} as {seed}", flush=True)


def _peak_memory():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def _too_slow(*_):
    raise BlowUp("too much time")


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.fuzz", description=__doc__)
    parser.add_argument("how", choices=MOST_SECONDS, help="stretch looks for blow-ups, and mutate for all else")
    parser.add_argument("targets", nargs="*", help="default: all")
    parser.add_argument("--seconds", type=float, default=300, help="of CPU, for all targets together")
    parser.add_argument("--seed", type=int, default=int(time.time()))
    options = parser.parse_args()

    is_guided = options.how == "mutate" and importlib.util.find_spec("atheris")
    print(f"{options.how}, {'guided by coverage' if is_guided else 'unguided'}, --seed {options.seed}", flush=True)
    if is_guided:
        import atheris
    KEPT.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(HOME=home, XDG_STATE_HOME=home, XDG_CONFIG_HOME=home, TZ="UTC")
        time.tzset()
        following = atheris.instrument_imports(include=["lanes", "runners", "tui"]) if is_guided else nullcontext()
        with following, redirect_stderr(io.StringIO()):  # it names each module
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
                    campaign.run_guided() if is_guided else campaign.run_blind()
                finally:
                    os._exit(1)
            if os.waitpid(child, 0)[1]:
                failed.append(name)
    return f"faults in: {', '.join(failed)}" if failed else 0


sys.exit(main())
