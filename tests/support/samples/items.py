"""A sample night of a lane with items, which has one or more in every state."""

import json
from contextlib import ExitStack, contextmanager

from lanes.model.review import ChangeSummary
from lanes.model.types import Tokens
from lanes.record import facts
from runners.admission.rules import WAITING_FOR_ITEMS
from tests.support.samples.history import HOUR, MINUTE, NOW, TASK, SampleHistory, text, tool

PID = 4200
PLAN = """\
- [x] W-1: Store carts in the database
- [x] W-2: Read tax rates from rates.toml
- [ ] W-3: Take payments by card
  Depends: W-1
  Use the provider's hosted form, so that no card number reaches us.
  Paths: src/payments/
- [ ] W-4: Send a receipt by email
  Depends: W-3
- [ ] W-5: Refund part of an order
  Depends: W-3
  A refund may cover single lines. Tax goes back in proportion.
  Check: `pytest tests/test_refunds.py`
- [ ] W-6: Round tax for each line
  Depends: W-2
- [ ] W-7: Let customers log in by link
- [ ] W-8: Show refunds on the invoice
  Depends: W-5, W-6
- [ ] W-9: Export invoices as CSV
  Depends: W-8
- [ ] W-10: Translate the checkout
- [ ] W-11: Import the old shop's orders
- [ ] W-12: Describe checkout in the manual
  Depends: W-4, W-9
"""
QUESTION = "## Question\nHow long is a login link valid?\n\n## Best guess\nFifteen minutes.\n"
HELD = "every change waits for you (`land: review`)"


def _title(item):
    return PLAN.partition(f"] {item}: ")[2].partition("\n")[0]


def _finish(sample, item, ago, usd, verdict, reason, summary, *, slot=0, commit="", built_on=()):
    """Record a whole run of the item, from its supervisor's start to its stop."""
    worker = f"shop@{item}"
    sample.start(worker, ago + 14 * MINUTE, PID)
    run = sample.begin_run(worker, ago + 14 * MINUTE, 1, item, slot, _title(item))
    sample.stream(run, tool(ago + 90, 8, "Bash", "pytest -q", "48 passed in 7.58s") + text(ago + 20, summary))
    sample.add(worker, ago, facts.RunEnded(run, "success", "", Tokens(9000, 4000, 200_000), usd, summary=summary))
    change = None if verdict == "unchanged" else ChangeSummary(_title(item), 3, round(usd * 60), round(usd * 4))
    proof = facts.Proof(2, 2, (), 46, 48)
    if commit:
        checks = (facts.CheckResult("pytest -q", "check", "passed", "48 passed", 7.6),)
        onto = sample.project.git("rev-parse", f"{commit}^")
        held = facts.RunSettled(
            run, verdict, reason, (commit,), candidate=facts.Candidate(commit, reason), change=change
        )
        synced = facts.WorkspaceSynced(f"/srv/loop/shop_{item}", onto, 1, 0, built_on=built_on)
        sample.add(
            worker, ago, facts.ItemOffered(run, item), facts.EvidenceRecorded(run, checks, proof=proof), held, synced
        )
    else:
        if change:
            sample.add(worker, ago, facts.EvidenceRecorded(run, proof=proof))
        sample.add(worker, ago, facts.RunSettled(run, verdict, reason, ("0" * 40,) if change else (), change=change))
    sample.add(worker, ago, facts.SupervisorStopped(reason, 1))


def _begin(sample, item, ago, slot, alive):
    worker = f"shop@{item}"
    sample.start(worker, ago, PID, alive)
    run = sample.begin_run(worker, ago, 1, item, slot, _title(item))
    sample.add(worker, ago, facts.PhaseChanged("running", ""))
    sample.stream(run, text(ago - 30, f"Reading the code for {item}.") + tool(4, None, "Bash", "pytest -q"))


def _commit_on_branch(project, item, path, content, message):
    project.git("switch", "--quiet", "--create", f"loop/shop/{item}")
    project.commit({path: content}, message)
    return project.git("rev-parse", "HEAD")


@contextmanager
def item_history(project, *, alive=True):
    """Yield a SampleHistory with the lane `shop`, which has twelve items, and the lane `docs`, which has no `workers`.

    W-3 is held, and W-4 on top of it. W-5 and W-6 run, W-7 asks, and W-11 is skipped. Unless `alive`, it has crashed.
    """
    project.env |= dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), "2027-03-09T01:00:00Z")
    project.git("commit", "--quiet", "--amend", "--reset-author", "--no-edit")
    settings = {"checks": ["pytest -q"], "lanes": {"shop": {"workers": 4, "land": "review"}}}
    docs = "- [x] Orders\n- [ ] Carts\n"
    project.commit(
        {
            ".ai/lanes/shop/task.md": TASK.format(title="Checkout", status="", goal="Customers can pay.", plan=PLAN),
            ".ai/lanes/docs/task.md": TASK.format(title="The manual", status="", goal="Write the manual.", plan=docs),
            ".ai/loop.yaml": json.dumps(settings),
        }
    )
    card = _commit_on_branch(project, "W-3", "src/payments/card.py", "def charge(order):\n    ...\n", "Charge a card")
    receipt = _commit_on_branch(project, "W-4", "src/receipt.py", "def send(order):\n    ...\n", "Send a receipt")
    project.git("switch", "--quiet", "main")
    with ExitStack() as cleanup:
        sample = SampleHistory(project, cleanup)
        with sample.record.transaction():
            sample.start("shop", 3 * HOUR, PID, alive)
            sample.add("shop", 3 * HOUR, WAITING_FOR_ITEMS)
            landed = "accepted", "landed on main"
            _finish(sample, "W-1", 160 * MINUTE, 1.2, *landed, "Carts are rows in `carts` now.")
            _finish(sample, "W-2", 155 * MINUTE, 0.8, *landed, "Rates come from rates.toml.", slot=1)
            _finish(sample, "W-7", 150 * MINUTE, 0.45, "unchanged", "asked a question", "I need to ask.", slot=2)
            _finish(sample, "W-3", 2 * HOUR, 2.1, "candidate", HELD, "Cards go through the hosted form.", commit=card)
            summary = "A receipt goes out once the payment is confirmed."
            _finish(sample, "W-4", HOUR, 0.95, "candidate", HELD, summary, commit=receipt, built_on=("W-3",))
            _begin(sample, "W-5", 12 * MINUTE, 0, alive)
            _begin(sample, "W-6", 5 * MINUTE, 1, alive)
            sent = sample.add("shop@W-11", 30 * MINUTE, facts.Signal("skip_item"))
            sample.add("shop@W-11", 30 * MINUTE, facts.Receipt(sent.id, "in_effect"))
        sample.file(".ai/blocked/shop@W-7.md", QUESTION, 150 * MINUTE)
        sample.at = NOW
        yield sample
