"""What the facts add up to for one run."""

from msgspec import Struct, structs

from lanes import facts
from lanes.facts import Entry
from lanes.model import Outcome, PastRun, Tokens, Verdict
from lanes.process import Process

IMPLEMENT, REVIEW = "implement", "review"


class Run(Struct, kw_only=True):
    id: str
    lane: str
    host: str
    started: float
    number: int
    slot: int
    workdir: str
    agent: str
    dialect: str
    role: str
    parent: str | None
    persona: str = ""
    process: Process | None = None
    ended: float | None = None
    outcome: Outcome | None = None
    detail: str = ""
    tokens: Tokens | None = None
    usd: float | None = None
    usd_estimated: bool = False
    subscription: bool = False
    denials: tuple[str, ...] = ()
    question: str = ""
    fired: facts.Fired | None = None
    examined: facts.Examined | None = None
    verdict: Verdict | None = None
    reason: str = ""
    commits: tuple[str, ...] = ()


class UnverifiedRun(Run, kw_only=True):
    """Someone else's run, which is in no record. Its `reason` is its summary, and its `number` is 0 if it has none."""

    told: PastRun


def fold_run(runs: dict[str, Run], entry: Entry) -> None:
    match fact := entry.fact:
        case facts.RunStarted():
            fields = structs.asdict(fact)
            del fields["head_start"]
            runs[fact.run] = Run(id=fields.pop("run"), lane=entry.lane, host=entry.host, started=entry.at, **fields)
        case facts.Spawned() if fact.run in runs:
            runs[fact.run].process = fact.child
        case facts.RunEnded() if fact.run in runs:
            fields = structs.asdict(fact)
            runs[fact.run] = structs.replace(runs[fields.pop("run")], ended=entry.at, **fields)
        case facts.Fired() if fact.run in runs:
            runs[fact.run].fired = fact
        case facts.Examined() if fact.run in runs:
            runs[fact.run].examined = fact
        case facts.Settled() if fact.run in runs:
            runs[fact.run] = structs.replace(
                runs[fact.run], verdict=fact.verdict, reason=fact.reason, commits=fact.commits
            )
