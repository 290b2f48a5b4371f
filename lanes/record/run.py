"""Folds facts into the runs that they describe."""

from msgspec import Struct, structs

from lanes.model.pull_request import MergedPullRequest
from lanes.model.review import ChangeSummary
from lanes.model.spending.budget import Amounts, Lease, sum_amounts
from lanes.model.spending.cost import CostTotal
from lanes.model.types import Outcome, PastRun, Tokens, Verdict
from lanes.record import facts
from lanes.record.facts import StoredFact
from lanes.util.process_id import ProcessId

IMPLEMENT, REVIEW, NESTED, PLAN = "implement", "review", "nested", "plan"


class Run(Struct, kw_only=True, gc=False):
    """One invocation of an agent, with its outcome, cost and verdict once they are known.

    Fields are copied by name from the facts that start and end a run, so they must keep the same names.
    """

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
    lease: Lease | None = None
    item: str = ""
    title: str = ""  # of the item
    plan_only: bool = False
    late: bool = False
    attach: str = ""
    process: ProcessId | None = None
    ended: float | None = None
    outcome: Outcome | None = None
    detail: str = ""
    tokens: Tokens | None = None
    usd: float | None = None
    usd_estimated: bool = False
    subscription: bool = False
    denials: tuple[str, ...] = ()
    question: str = ""
    basis: facts.CostBasis = "reported"
    charged: Amounts | None = None
    summary: str = ""
    session: str = ""
    nested_charges: Amounts = {}  # what its nested runs were charged
    rewarded: facts.RunRewarded | None = None
    lessons_fired: facts.LessonsFired | None = None
    evidence: facts.EvidenceRecorded | None = None
    verdict: Verdict | None = None
    reason: str = ""
    commits: tuple[str, ...] = ()
    change: ChangeSummary | None = None
    merged: MergedPullRequest | None = None
    retry_at: float | None = None  # when its checks are tried again, if it has no verdict for that reason

    @property
    def is_held_by_gate(self) -> bool:
        return self.evidence is not None and any(gate.decision == "held" for gate in self.evidence.gates)

    @property
    def cost(self) -> CostTotal:
        """Its own cost, without its reviews and nested runs."""
        return CostTotal.of_run(self.usd, estimated=self.usd_estimated, outcome=self.outcome)


class UnverifiedRun(Run, kw_only=True):
    """An external runner's run, which is not in the record. `reason` is its summary; `number` is 0 if it has none."""

    past_run: PastRun


def fold_run(runs: dict[str, Run], stored: StoredFact) -> None:
    """Update `runs` with one fact."""
    match fact := stored.fact:
        case facts.RunStarted():
            fields = structs.asdict(fact)
            del fields["head_start"]
            runs[fact.run] = Run(id=fields.pop("run"), lane=stored.lane, host=stored.host, started=stored.at, **fields)
        case facts.ProcessSpawned() if fact.run in runs:
            runs[fact.run].process = fact.child
        case facts.RunEnded() if fact.run in runs and not (runs[fact.run].ended and fact.outcome == "lost"):
            fields = structs.asdict(fact)
            runs[fact.run] = structs.replace(runs[fields.pop("run")], ended=stored.at, **fields)
        case facts.NestedRunEnded() if fact.root in runs:
            runs[fact.root].nested_charges = sum_amounts([runs[fact.root].nested_charges, fact.charged])
        case facts.RunRewarded() if fact.run in runs:
            runs[fact.run].rewarded = fact
        case facts.LessonsFired() if fact.run in runs:
            runs[fact.run].lessons_fired = fact
        case facts.EvidenceRecorded() if fact.run in runs:
            runs[fact.run].evidence = fact
        case facts.RunSettled() if fact.run in runs:
            runs[fact.run] = structs.replace(
                runs[fact.run],
                verdict=fact.verdict,
                reason=fact.reason,
                commits=fact.commits,
                merged=fact.merged,
                change=fact.change or runs[fact.run].change,
                retry_at=fact.retry_at or None,
            )


def fold_nested(runs: dict[str, Run], stored: StoredFact) -> None:
    """Add or update a nested run in `runs`. It is listed with the others, though it is never settled."""
    match fact := stored.fact:
        case facts.NestedRunStarted() if root := runs.get(fact.root):
            runs[fact.run] = Run(
                id=fact.run,
                lane=stored.lane,
                host=stored.host,
                started=stored.at,
                number=root.number,
                slot=root.slot,
                workdir=root.workdir,
                agent=fact.agent,
                dialect=fact.dialect,
                role=NESTED,
                parent=fact.parent,
                lease=Lease(fact.lease),
                reason=fact.purpose,
            )
        case facts.NestedRunEnded() if fact.run in runs:
            fields = {name: value for name, value in structs.asdict(fact).items() if name not in ("run", "root")}
            runs[fact.run] = structs.replace(
                runs[fact.run], ended=stored.at, usd_estimated=fact.basis != "reported", **fields
            )
