"""Sample lanes and runs in a real repository and a real record, with the same timestamps every time."""

import hashlib
import json
import os
from contextlib import ExitStack, closing, contextmanager
from datetime import UTC, datetime
from unittest import mock

from lanes.model.events import Event
from lanes.model.review import ChangeSummary
from lanes.model.side_effects import GATES
from lanes.model.spending.budget import Lease
from lanes.model.spending.reward import RewardEvidence
from lanes.model.types import MarkerFile, RunCount, Tokens
from lanes.model.worker_names import lane_of
from lanes.reader.repo_reader import RepoReader
from lanes.record import facts
from lanes.record.store import Record
from lanes.repo.paths import Repo
from lanes.state.worker import claim_digest
from lanes.util.process_id import ProcessId
from lanes.util.times import format_iso
from runners.admission.no_reward import build_pause
from runners.admission.rules import WAITING_FOR_ITEMS
from runners.api.control import LocalControl
from runners.logs.activity import add_note

NOW = datetime(2027, 3, 9, 8, 2, 2, tzinfo=UTC).timestamp()
MINUTE, HOUR = 60, 3600

TASK = """\
# Lane: {title}

Run: 0 / 30
Status: {status}

## Contract
**Goal:** {goal}
**Done when:**
- `pytest -q` passes
- The README describes the new behaviour.

## Plan
{plan}

## Handoff
Reduced rates are in. Next: zero-rated items, starting from tests/test_tax.py.
"""
STEPS = ["Read rates from rates.toml", "Standard rate", "Reduced rates", "Zero-rated items", "Round per line", "README"]
LANES = {  # goal, steps done, steps
    "auth": ("Customers can log in with an email link.", 2, 6),
    "search": ("Products can be found by name.", 4, 4),
    "billing": ("Invoices show tax for each line, to the cent.", 3, 6),
    "ingest": ("Supplier feeds load every night.", 2, 5),
    "docs": ("The manual covers checkout.", 4, 4),
    "export": ("Orders can be exported as CSV.", 0, 3),
}
SUBJECTS = {
    "billing": ["Read tax rates from rates.toml", "Apply the standard rate", "Add reduced rates"],
    "search": ["Find products by name", "Rank whole words first", "Index products by name"],
    "auth": ["Send a login link by email", "Sign the link's token"],
    "docs": ["Describe the cart", "Describe payment and receipts"],
}
MIGRATION = "CREATE TABLE products (id INTEGER PRIMARY KEY, name TEXT);\n"
INDEX = "CREATE INDEX products_by_name ON products (name);\n"
QUERY = 'def find(db, text):\n    return db.execute("SELECT id FROM products WHERE name LIKE ?", (f"{text}%",))\n'
SETTINGS = """\
checks: [pytest -q]
setup: [uv sync]
budget: {usd: 60, period: week}
lanes:
  billing:
    budget: {usd: 20, attempts: 12, period: day}
    metrics: {coverage: {command: ./coverage, target: 90}}
"""
LESSON = """\
---
id: {0}
type: gotcha
status: {1}
triggers:
  errors: ["{2}"]
  files: [src/tax.py]
evidence: tests/test_tax.py failed by one cent until each line was rounded
created: 2027-03-08
fired: {4}
helped: {5}
---
{3}
"""
LESSONS = [
    ("K-0001", "confirmed", "assert 1999 == 2000", "Round per line, not per invoice.", 4, 3),
    ("K-0002", "confirmed", "database is locked", "Give each test its own SQLite file.", 2, 2),
    ("K-0003", "guess", "feed timed out", "The supplier's server seems to restart at 02:00.", 1, 0),
]


class SampleHistory:
    """Adds facts, logs and files to a project. Each `ago` is in seconds before NOW."""

    def __init__(self, project, cleanup):
        self.project, self.cleanup = project, cleanup
        self.repo = Repo(project.root)
        self.at = NOW
        # Nothing runs, so the screens are the same on a kernel without Landlock.
        cleanup.enter_context(mock.patch("runners.sandbox.landlock.is_available", return_value=True))
        self.record = cleanup.enter_context(closing(Record(self.repo, lambda: self.at)))

    def add(self, lane, ago, *new):
        self.at = NOW - ago
        return [self.record.add(lane, fact) for fact in new][-1]

    def start(self, lane, ago, pid, alive=False):
        budget = RunCount(0, 30)
        self.add(
            lane,
            ago,
            facts.SupervisorStarted(ProcessId(pid, "long ago"), facts.StartOptions()),
            facts.RunsCounted(budget, budget),
        )
        if alive:
            lock = RepoReader(self.repo, self.record).supervisor_lock(lane)
            assert lock.try_acquire()
            self.cleanup.callback(lock.release)

    def begin_run(self, lane, ago, number, item="", slot=0, title=""):
        run, lease = f"20270309-{lane}-{number}", Lease({"usd": 3, "attempts": 1})
        place = slot, "/srv/loop/shop"
        self.add(
            lane, ago, facts.RunStarted(run, number, *place, "claude", "claude", lease=lease, item=item, title=title)
        )
        return run

    def run(self, lane, ago, number, usd, verdict="accepted", reason="landed on main", **landing):
        run = self.begin_run(lane, ago + 14 * MINUTE, number, landing.get("item", ""), landing.get("slot", 0))
        estimated = landing.get("estimated", False)
        self.add(lane, ago, facts.RunEnded(run, "success", "", Tokens(9000, 4000, 200_000), usd, estimated))
        if verdict == "accepted":
            self.add(
                lane,
                ago,
                facts.LandingStarted(run, "tip", facts.CheckedCommit("old", "new", landing.get("claim")), True),
            )
        if proof := landing.get("proof"):
            self.add(lane, ago, facts.EvidenceRecorded(run, proof=proof))
        subjects = SUBJECTS.get(lane) if verdict != "unchanged" else None  # other lanes are as release 0.1 left them
        change = subjects and ChangeSummary(subjects[(number - 1) % len(subjects)], 2, 17 * number + 24, number)
        commits = (hashlib.sha1(run.encode()).hexdigest(),) if verdict == "accepted" else ()  # as if git had pruned it
        self.add(
            lane,
            ago,
            facts.RunSettled(run, verdict, reason, commits, candidate=landing.get("candidate"), change=change),
        )
        self.note(run, ago + 9, "note", f"agent ended: success · 14m · ${usd:.2f} · 213k tokens")
        self.note(run, ago + 8, "check", "pytest -q", call="1")
        self.note(run, ago, "result", "48 passed in 7.61s", call="1")
        self.note(run, ago, "good" if verdict == "accepted" else "note", reason)
        return run

    def reward(self, run, ago, reward, *events, **evidence):
        known = self.record.run(run)
        cost, proof = {"usd": known.usd, "attempts": 1}, RewardEvidence(events=events, **evidence)
        self.add(
            lane_of(known.lane), ago, facts.RunRewarded(run=run, reward=reward, counts=True, cost=cost, evidence=proof)
        )

    def note(self, run, ago, kind, text, **fields):
        add_note(self.repo, run, Event(kind, text, NOW - ago, **fields))

    def stream(self, run, lines):
        path = self.repo.run_dir(run) / "stdout"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(json.dumps(line) + "\n" for line in lines))
        os.utime(path, (NOW - 4, NOW - 4))

    def file(self, name, text, ago):
        self.project.write({name: text})
        os.utime(self.project.root / name, (NOW - ago, NOW - ago))

    def control(self, **options):
        return LocalControl(self.repo, now=lambda: NOW, **options)


def message_line(ago, block, role="assistant", parent=None, **more):
    message = {"message": {"content": [block]}, "timestamp": format_iso(NOW - ago), "parent_tool_use_id": parent}
    return {"type": role, **message, **more}


def text(ago, words):
    return [message_line(ago, {"type": "text", "text": words})]


def tool(ago, took, name, subject, result="", parent=None, failed=False, **details):
    call = message_line(
        ago, {"type": "tool_use", "id": str(ago), "name": name, "input": {"command": subject}}, parent=parent
    )
    if took is None:
        return [call]
    outcome = {"type": "tool_result", "tool_use_id": str(ago), "content": result, "is_error": failed}
    return [call, message_line(ago - took, outcome, "user", parent, tool_use_result=details)]


def _commit_files(project):
    files = {".ai/lanes.json": json.dumps({"lanes": [{"name": name, "owns": [f"src/{name}/**"]} for name in LANES]})}
    for name, (goal, done, total) in LANES.items():
        plan = "\n".join(f"- [{'x' if index < done else ' '}] {step}" for index, step in enumerate(STEPS[:total]))
        files[f".ai/lanes/{name}/task.md"] = TASK.format(
            title=goal.rstrip("."), status=f"{done} steps done", goal=goal, plan=plan
        )
    files |= {f".ai/knowledge/{lesson[0]}.md": LESSON.format(*lesson) for lesson in LESSONS}
    files["db/migrations/004.sql"] = MIGRATION
    files[".ai/loop.yaml"] = SETTINGS
    project.write(files)
    dates = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), format_iso(NOW - HOUR))
    project.env |= dates
    project.git("add", ".")
    project.git("commit", "--quiet", "--amend", "--reset-author", "-m", "Add reduced rates\n\nLane: billing")
    project.git("switch", "--quiet", "--create", "loop/search/0")
    project.commit({"db/migrations/004.sql": MIGRATION + INDEX, "src/search/query.py": QUERY}, "Search by name")
    project.git("switch", "--quiet", "main")


def _add_billing_lane(sample):
    sample.start("billing", 8 * HOUR, 4102, alive=True)
    for number in range(1, 8):
        ago = (8 - number) * HOUR - 43 * MINUTE
        if number == 4:
            last = sample.run("billing", ago, number, 1.31, "failed_checks", "pytest -q failed", estimated=True)
            sample.reward(last, ago, "weak", "new_failure", files=("src/tax.py",))
        else:
            last = sample.run("billing", ago, number, 1.31)
            moved = {"coverage": (78.0, 84.5)} if number == 6 else {}
            sample.reward(last, ago, "primary", "accepted_patch", files=("src/tax.py",), metrics=moved)
    roi = facts.RoiComputed(last, 4.34, "continue_or_increase_budget", {"usd": 9.17}, {"primary": 6, "weak": 1})
    sample.add("billing", 17 * MINUTE, roi, facts.MetricsMeasured("new", {"coverage": 84.5}))
    sample.stream(
        last,
        text(30 * MINUTE, "Reduced rates are next. The table in rates.toml has them already.")
        + tool(24 * MINUTE, 0.2, "Edit", "src/tax.py", structuredPatch=[{"lines": ["+"] * 18 + ["-"] * 3}])
        + tool(19 * MINUTE, 8, "Bash", "pytest -q", "48 passed in 7.58s")
        + tool(
            18 * MINUTE, 0.3, "Bash", 'git commit -am "Add reduced rates"', gitOperation={"commit": {"sha": "5e1f0a2"}}
        ),
    )
    run = sample.begin_run("billing", 12 * MINUTE, 8)
    sample.add("billing", 12 * MINUTE, facts.PhaseChanged("running", ""))
    lesson = "loop-tui: lesson K-0001  Round per line, not per invoice.\n"
    retry = {"subtype": "api_retry", "attempt": 1, "max_retries": 10, "retry_delay_ms": 2000, "error_status": 529}
    sample.stream(
        run,
        tool(700, 0.1, "Read", ".ai/lanes/billing/task.md", file={"numLines": 21})
        + tool(660, 41, "Agent", "Find where totals are rounded", "Only in Invoice.total")
        + tool(650, 0.4, "Grep", "round\\(", "src/tax.py", parent="660")
        + [{"type": "system", **retry, "error": "server_error", "written_at": format_iso(NOW - 300)}]
        + tool(53, 2, "Bash", "pytest tests/test_tax.py -q", "1 failed, 11 passed", failed=True)
        + [{"type": "system", "subtype": "hook_response", "stderr": lesson, "written_at": format_iso(NOW - 51)}]
        + text(47, "The rounding test fails for zero-rated items; fixing that first.")
        + tool(20, 0.1, "Edit", "src/tax.py", structuredPatch=[{"lines": ["+"] * 4 + ["-"]}])
        + tool(4, None, "Bash", "pytest -q"),
    )
    sent = sample.add("billing", 3 * HOUR, facts.Signal("pause_after_current"))
    sample.add("billing", 3 * HOUR, facts.Receipt(sent.id, "in_effect", "no more runs start"))
    sent = sample.add("billing", 2 * HOUR, facts.Signal("resume"))
    sample.add("billing", 2 * HOUR, facts.Receipt(sent.id, "in_effect", "no longer paused"))
    sent = sample.add("billing", 9 * MINUTE, facts.Signal("run_now"))
    sample.add("billing", 9 * MINUTE, facts.Receipt(sent.id, "refused", "a run is in flight"))
    sample.add("billing", 2 * MINUTE, facts.Signal("steer", text="Keep the public API of tax.py as it is."))


def _add_other_lanes(sample):
    for lane, runs, usd in (("auth", 3, 1.52), ("search", 5, 1.64), ("ingest", 6, 1.23), ("docs", 3, 1.22)):
        sample.start(lane, 8 * HOUR, 4100, alive=lane == "ingest")
        for number in range(1, runs + 1):
            sample.run(lane, 8 * HOUR - number * 19 * MINUTE, number, usd)

    asked = sample.run("auth", 350 * MINUTE, 4, 1.54, "unchanged", "asked a question")
    sample.stream(asked, text(351 * MINUTE, "Sessions need a store, and the brief does not say which. I am asking."))
    sample.add("auth", 350 * MINUTE, facts.SupervisorStopped("blocked"))
    question = "## Question\nPostgres or SQLite for logins?\n\n## Best guess\nSQLite: the shop runs on one server.\n"
    sample.file(".ai/lanes/auth/BLOCKED.md", question, 350 * MINUTE)

    reason = "touches db/migrations/004.sql, a merged migration; allow it with `allow: [merged_migration]`"
    candidate = facts.Candidate("refs/heads/loop/search/0", reason)
    held = sample.run("search", 182 * MINUTE, 6, 1.6, "candidate", reason, candidate=candidate)
    gates = [facts.GateDecision(gate, "passed" if index else "held", reason) for index, gate in enumerate(GATES)]
    failure = "FAILED tests/test_feed.py::test_load - TimeoutError\n1 failed, 47 passed in 9.02s\n"
    flaky = facts.CheckResult("pytest -q", "check", "flaky", "passed the second time", 7.6, failure)
    review = ("NOTE: a search for % matches every product",)
    sample.add("search", 182 * MINUTE, facts.EvidenceRecorded(held, (flaky,), tuple(gates), review))
    sample.add(
        "search",
        182 * MINUTE,
        facts.WorkspaceSynced("/srv/loop/shop/search-0", "old", 1, 0),
        facts.SupervisorStopped(reason),
    )

    sample.add("ingest", 41 * MINUTE, facts.PhaseChanged("limited", "usage limit resets 09:00", NOW + 58 * MINUTE))

    done = MarkerFile(".ai/lanes/docs/DONE.md", "The manual covers checkout.\n")
    sample.run(
        "docs", 400 * MINUTE, 4, 1.24, claim=claim_digest(done), proof=facts.Proof(1, 1, ("test_links",), 47, 48)
    )
    sample.add("docs", 400 * MINUTE, facts.SupervisorStopped("done"))
    sample.file(done.path, done.text, 400 * MINUTE)


def _add_unrewarded_lane(sample):
    sample.start("feeds", 3 * HOUR, 4103)
    for number in range(1, 6):
        ago = 3 * HOUR - number * 20 * MINUTE
        run = sample.run("feeds", ago, number, 0.8, "unchanged", "changed only its notes")
        sample.reward(run, ago, "none", "cost_without_new_evidence")
    held = build_pause(
        RepoReader(sample.repo, sample.record).read_named_worker("feeds"), sample.record.runs("feeds"), ""
    )
    sample.add("feeds", 80 * MINUTE, held, facts.SupervisorStopped(held.reason))


def _add_three_workers(sample):
    """Add the lane `api`: two of its items have landed, the third runs, and the fourth waits for that."""
    sample.start("api", 2 * HOUR, 4104, alive=True)
    for slot, (usd, item) in enumerate(((1.5, "W-1"), (2.25, "W-2"))):
        run = sample.run(f"api@{item}", HOUR + 60 * usd, 1, usd, item=item, slot=slot)
        sample.reward(run, HOUR, "primary", "accepted_patch", files=("src/api/orders.py",))
    sample.add("api", HOUR, WAITING_FOR_ITEMS)
    sample.start("api@W-3", 5 * MINUTE, 4104, alive=True)
    run = sample.begin_run("api@W-3", 5 * MINUTE, 1, "W-3", slot=1)
    sample.add("api@W-3", 5 * MINUTE, facts.PhaseChanged("running", ""))
    sample.stream(run, tool(4, None, "Bash", "pytest -q"))


@contextmanager
def costly_history(project):
    """Yield a SampleHistory whose lanes show what budgets do.

    `feeds` made no progress, `mail` has spent its budget, `api` has three workers, and `old` is retired.
    """
    project.loop("old", "feeds", "mail", "api")
    plan = "- [x] W-1: Orders\n- [x] W-2: Carts\n- [ ] W-3: Refunds\n- [ ] W-4: Docs (Depends: W-3)\n"
    lanes = {
        "api": {"workers": 3, "budget": {"usd": 15}},
        "mail": {"budget": {"usd": 2, "period": "week"}},
        "feeds": {"metrics": {"errors": {"command": "./errors", "target": 0, "better": "lower"}}},
    }
    settings = {"checks": ["pytest -q"], "budget": {"usd": 40, "period": "week"}, "lanes": lanes}
    task = TASK.format(title="The API", status="under way", goal="Orders have an API.", plan=plan)
    project.commit({".ai/lanes/api/task.md": task, ".ai/loop.yaml": json.dumps(settings)})
    with ExitStack() as cleanup:
        sample = SampleHistory(project, cleanup)
        _add_unrewarded_lane(sample)
        _add_three_workers(sample)
        sample.run("mail", HOUR, 1, 2.1, estimated=True)
        sent = sample.add("old", 7 * HOUR, facts.Signal("retire_loop"))
        sample.add("old", 7 * HOUR, facts.Receipt(sent.id, "in_effect", "no more runs start"))
        sample.at = NOW
        yield sample


@contextmanager
def sample_history(project):
    """Yield a SampleHistory of six lanes: blocked, held for review, running, limited, done and never started."""
    _commit_files(project)
    with ExitStack() as cleanup:
        sample = SampleHistory(project, cleanup)
        with sample.record.transaction():
            _add_billing_lane(sample)
            _add_other_lanes(sample)
        yield sample
