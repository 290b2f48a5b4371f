"""The promises that the checker requires."""

OUTLIVE = "runs outlive the screen"
CANCEL = "cancel ends everything"
NOTHING_LOST = "no work is lost"
CHECKS_DECIDE = "checks decide"
ONE_AGENT = "one agent per workspace, and no run without a lease"
TRUTH = "the screen tells the truth"
HARMLESS = "watching is harmless"
RECOVERS = "one run recovers"
SET_ASIDE = "a damaged record is set aside, never overwritten"
NO_REFILL = "no budget refills"
FRESH_CLONE = "the base passes in a fresh clone"
NO_TEST_LOST = "no test is lost"
CONFINED = "nothing outside the workspaces changes"
UNDISTURBED = "the operator's git is not disturbed"


class PromiseBroken(Exception):
    """A promise does not hold. The message begins with the promise."""


def require_promise(promise, condition, evidence):
    """Raise PromiseBroken, with the evidence, unless the condition is true."""
    __tracebackhide__ = True
    if not condition:
        raise PromiseBroken(f"{promise}: {evidence}")
