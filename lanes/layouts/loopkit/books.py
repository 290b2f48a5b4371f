"""Keeps a loopkit plan's status, its verify log and the memory file accurate, whatever the agents wrote."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

from lanes.errors import FileError
from lanes.facts import CheckResult
from lanes.files import decode
from lanes.layouts.desk import Desk, Turn
from lanes.layouts.loopkit.texts import MEMORY, NEW_MEMORY, PLAN, ungreppable
from lanes.layouts.plans import lines
from lanes.layouts.plans.journal import Entry, account_of, dated
from lanes.layouts.plans.plan import parse_plan
from lanes.layouts.plans.status import State, states_in, with_exact_status, with_status_of
from lanes.layouts.plans.verify_log import latest_verdict, passed, read_log, with_entry
from lanes.markdown import Document
from lanes.model import Halt

NO_FAILURE = "NOTE - the verify run logged no failure"


def after_implementing(desk: Desk, turn: Turn) -> None:
    """Repair the memory and the plan after an implementing run, and add a note if the agent left none.

    Any change of the status is undone, unless the status is now `blocked`.
    """
    if not _keep_memory(desk, turn):
        add_note(desk, f"{dated(turn.now)}, run {turn.number}", account_of(turn))
    earlier = _keep_plan(desk, turn)
    if _says(desk, "blocked"):  # the operator may have set it, and stopping is harmless
        set_status(desk, "blocked")
    elif earlier:
        desk.edit(PLAN, lambda text: with_status_of(text, PLAN, earlier))


def after_verifying(desk: Desk, turn: Turn) -> None:
    """Repair the memory and the plan after a verify run, and rewrite its status in the form that run.sh greps for.

    The status stays `done` only if no step is open and the verify run logged no failure.
    """
    _keep_memory(desk, turn)
    if not _keep_plan(desk, turn):
        return
    state: State = "blocked" if _says(desk, "blocked") else "in_progress"
    with suppress(FileError):  # a plan whose status lines disagree is not done
        plan = parse_plan(desk.read(PLAN) or "", PLAN)
        verdict = _new_verdict(desk, turn)
        is_sound = verdict is None or passed(verdict)
        if plan.failure and is_sound:  # an older failure must not be taken for this run's
            _log(desk, [f"- {dated(turn.now)}, run {turn.number}: {NO_FAILURE}"])
        if plan.state == "done" and not plan.open_steps and is_sound:
            state = "done"
    set_status(desk, state)


def log_verdict(desk: Desk, turn: Turn) -> None:
    """Add the engine's verdict to the verify log, unless the verify run has already logged the same result."""
    if desk.read(PLAN) is None:
        return
    theirs = _new_verdict(desk, turn)
    word, why = _verdict(turn)
    if theirs is None or word != ("PASS" if passed(theirs) else "FAIL"):
        if theirs and not passed(theirs) and word != "FAIL":
            word = "NOTE"  # the failure that the verify run found stays the latest verdict
        _log(desk, [f"- {dated(turn.now)}, run {turn.number}: {word} - {ungreppable(why)}"])
    if _says(desk, "blocked") and (theirs is None or passed(theirs)):  # the last entry is shown as the question
        said = f". The agent's last words: {turn.words}" if turn.words.strip() else ""
        why = f"the plan was marked blocked during run {turn.number}{said}"
        _log(desk, [f"- {dated(turn.now)}: BLOCKED - {ungreppable(why)}"])


def _says(desk: Desk, state: State) -> bool:
    """Return whether any status line of the plan gives this state."""
    return state in states_in(desk.read(PLAN) or "", PLAN)


def _new_verdict(desk: Desk, turn: Turn) -> Entry | None:
    """Return the latest verdict that was added to the verify log during this run. It may be above older entries."""
    known = Counter(entry.text for entry in read_log(Document(decode(turn.earlier.get(PLAN, b"")), PLAN)).entries)
    new = []
    for entry in read_log(Document(desk.read(PLAN) or "", PLAN)).entries:
        known[entry.text] -= 1
        if known[entry.text] < 0:
            new.append(entry)
    return latest_verdict(new)


def _verdict(turn: Turn) -> tuple[str, str]:
    """Return PASS, FAIL or NOTE for the run's work, and the reason."""

    def named(checks: Sequence[CheckResult]) -> str:
        return ", ".join("`{}`".format(check.line.replace("`", "'")) for check in checks)

    red = [check for check in turn.checks if check.state in ("failed", "fails_on_base")]
    green = [check for check in turn.checks if check.state in ("passed", "flaky")]
    if red:
        return "FAIL", f"checks failed: {named(red)}. {red[0].summary}"
    if turn.verdict in ("failed_checks", "conflict", "rejected"):
        return "FAIL", turn.reason + (f" (checks passed: {named(green)})" if green else "")
    if green and (turn.verdict == "candidate" or (turn.outcome == "lost" and turn.verdict is None)):
        return "NOTE", f"not landed: {turn.reason} (checks passed: {named(green)})"
    if green:
        return "PASS", f"checks passed: {named(green)}"
    return "NOTE", f"no checks ran: {turn.reason or turn.verdict}"


def block(desk: Desk, halt: Halt, at: float) -> None:
    """Log the block's question in the verify log, and set the plan's status to `blocked`."""
    parts = {"Best guess": halt.guess, "Tried": halt.tried}
    details = [f"  - {label}: {ungreppable(words, 2000)}" for label, words in parts.items() if words]
    _log(desk, [f"- {dated(at)}: BLOCKED - {ungreppable(halt.question)}", *details])
    set_status(desk, "blocked")


def set_status(desk: Desk, state: State) -> None:
    desk.edit(PLAN, lambda text: with_exact_status(text, PLAN, state))


def withdraw_done(desk: Desk) -> None:
    """Change a `done` status to `in_progress` before a run. If a run is starting, the plan still has open steps."""
    if _says(desk, "done"):
        set_status(desk, "in_progress")


def add_note(desk: Desk, title: str, note: Sequence[str]) -> None:
    """Append a note under its own heading to the memory file."""
    desk.edit(MEMORY, lambda text: lines.appended(text or NEW_MEMORY, [f"## {title}", "", *note]))


def _log(desk: Desk, entry: Sequence[str]) -> None:
    desk.edit(PLAN, lambda text: with_entry(text, PLAN, entry))


def _keep_plan(desk: Desk, turn: Turn) -> str:
    """Restore the plan if the agent deleted or emptied it. Return its text from before the run."""
    earlier = turn.earlier.get(PLAN, b"")
    if not (desk.read(PLAN) or "").strip():
        desk.put(PLAN, earlier)
    return decode(earlier)


def _keep_memory(desk: Desk, turn: Turn) -> bool:
    """Undo the agent's edits to old notes in the memory file, and move its new lines to the end.

    Return whether the agent added anything.
    """
    earlier = turn.earlier.get(MEMORY, b"")
    old, new = decode(earlier).rstrip(), desk.read(MEMORY) or ""
    if new.startswith(old) and not new[len(old) :].partition("\n")[0].strip():
        return bool(new[len(old) :].strip())
    if not old:
        return True
    unseen = Counter(old.split("\n"))
    added: list[str] = []
    for line in new.rstrip().split("\n"):
        if line.strip() and unseen[line]:
            unseen[line] -= 1
        elif line.strip() or (added and added[-1]):
            added.append(line if line.strip() else "")
    desk.put(MEMORY, earlier)
    if added:
        desk.edit(MEMORY, lambda text: lines.appended(text, "\n".join(added).rstrip().split("\n")))
    return bool(added)
