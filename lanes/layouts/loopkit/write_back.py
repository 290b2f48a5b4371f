"""Keeps a loopkit plan's status, its verify log and the memory file accurate, whatever the agents wrote."""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress

from msgspec import structs

from lanes.formats.markdown import MarkdownDocument
from lanes.formats.plans.steps import PlanFormat
from lanes.layouts.loopkit.texts import MEMORY, NEW_MEMORY, PLAN, escape_status
from lanes.layouts.shared import line_edits
from lanes.layouts.shared.file_editor import LaneFileEditor, RunInfo
from lanes.layouts.shared.plans.dated_entries import DatedEntry, format_timestamp, run_summary_bullets
from lanes.layouts.shared.plans.plan import MarkdownPlan, parse_plan
from lanes.layouts.shared.plans.status import PlanState, parse_states, with_exact_status, with_status_restored
from lanes.layouts.shared.plans.verify_log import entry_passed, latest_verdict, read_verify_log, with_log_entry
from lanes.model.types import BlockRequest, LanePaths
from lanes.record.facts import CheckResult
from lanes.util.errors import FileError
from lanes.util.files import decode

NO_FAILURE = "NOTE - the verify run logged no failure"


def plan_parser(paths: LanePaths) -> Callable[[str, str], MarkdownPlan]:
    """Return the parser for the lane's plan. With `workers`, only items count as open: no other box gets ticked."""
    return _parse_plan_of_items if paths.needs_last_run else parse_plan


def _parse_plan_of_items(text: str, name: str) -> MarkdownPlan:
    open_items = tuple(item for item in PlanFormat().parse_items(text, name) if not item.done)
    return structs.replace(parse_plan(text, name), open_steps=open_items)


def after_implementing(editor: LaneFileEditor, run_info: RunInfo) -> None:
    """Repair the memory and the plan after an implementing run, and add a note if the agent left none.

    Any change of the status is undone, unless the status is now `blocked`.
    """
    if not _restore_memory(editor, run_info):
        run = f"run {run_info.number}" + (f" of {editor.paths.item_key}" if editor.paths.item_key else "")
        add_note(editor, f"{format_timestamp(run_info.now)}, {run}", run_summary_bullets(run_info))
    earlier = _restore_plan(editor, run_info)
    if _has_status(editor, "blocked"):  # the operator may have set it, and stopping is harmless
        set_status(editor, "blocked")
    elif earlier:
        editor.edit(PLAN, lambda text: with_status_restored(text, PLAN, earlier))


def after_verifying(editor: LaneFileEditor, run_info: RunInfo) -> None:
    """Repair the memory and the plan after a verify run, and rewrite its status in the form that run.sh greps for.

    The status stays `done` only if no step is open and the verify run logged no failure.
    """
    _restore_memory(editor, run_info)
    if not _restore_plan(editor, run_info):
        return
    state: PlanState = "blocked" if _has_status(editor, "blocked") else "in_progress"
    with suppress(FileError):  # a plan whose status lines disagree is not done
        plan = plan_parser(editor.paths)(editor.read(PLAN) or "", PLAN)
        verdict = new_verdict(editor, run_info)
        has_no_failure = verdict is None or entry_passed(verdict)
        if plan.failure and has_no_failure:  # an older failure must not be taken for this run's
            _add_log_entry(editor, [f"- {format_timestamp(run_info.now)}, run {run_info.number}: {NO_FAILURE}"])
        if plan.state == "done" and not plan.open_steps and has_no_failure:
            state = "done"
    set_status(editor, state)


def log_verdict(editor: LaneFileEditor, run_info: RunInfo) -> None:
    """Add the engine's verdict to the verify log, unless the verify run has already logged the same result."""
    if editor.read(PLAN) is None:
        return
    logged_verdict = new_verdict(editor, run_info)
    word, why = _engine_verdict(run_info)
    if logged_verdict is None or word != ("PASS" if entry_passed(logged_verdict) else "FAIL"):
        if logged_verdict and not entry_passed(logged_verdict) and word != "FAIL":
            word = "NOTE"  # the failure that the verify run found stays the latest verdict
        _add_log_entry(
            editor, [f"- {format_timestamp(run_info.now)}, run {run_info.number}: {word} - {escape_status(why)}"]
        )
    explain_block(editor, run_info, logged_verdict)


def explain_block(editor: LaneFileEditor, run_info: RunInfo, logged_verdict: DatedEntry | None) -> None:
    """Log why the plan is blocked, unless the verify run's verdict says so. The last entry is shown as the question."""
    if _has_status(editor, "blocked") and (logged_verdict is None or entry_passed(logged_verdict)):
        quoted_message = f". The agent's last words: {run_info.final_message}" if run_info.final_message.strip() else ""
        why = f"the plan was marked blocked during run {run_info.number}{quoted_message}"
        _add_log_entry(editor, [f"- {format_timestamp(run_info.now)}: BLOCKED - {escape_status(why)}"])


def _has_status(editor: LaneFileEditor, state: PlanState) -> bool:
    """Return whether any status line of the plan gives this state."""
    return state in parse_states(editor.read(PLAN) or "", PLAN)


def new_verdict(editor: LaneFileEditor, run_info: RunInfo) -> DatedEntry | None:
    """Return the latest verdict that was added to the verify log during this run. It may be above older entries."""
    known = Counter(
        entry.text
        for entry in read_verify_log(MarkdownDocument(decode(run_info.files_before.get(PLAN, b"")), PLAN)).entries
    )
    new = []
    for entry in read_verify_log(MarkdownDocument(editor.read(PLAN) or "", PLAN)).entries:
        known[entry.text] -= 1
        if known[entry.text] < 0:
            new.append(entry)
    return latest_verdict(new)


def _engine_verdict(run_info: RunInfo) -> tuple[str, str]:
    """Return PASS, FAIL or NOTE for the run's work, and the reason."""

    def format_checks(checks: Sequence[CheckResult]) -> str:
        return ", ".join("`{}`".format(check.line.replace("`", "'")) for check in checks)

    failed_checks = [check for check in run_info.checks if check.state in ("failed", "fails_on_base")]
    passed_checks = [check for check in run_info.checks if check.state in ("passed", "flaky")]
    if failed_checks:
        return "FAIL", f"checks failed: {format_checks(failed_checks)}. {failed_checks[0].summary}"
    if run_info.verdict in ("failed_checks", "conflict", "rejected"):
        return "FAIL", run_info.reason + (f" (checks passed: {format_checks(passed_checks)})" if passed_checks else "")
    if passed_checks and (run_info.verdict == "candidate" or (run_info.outcome == "lost" and run_info.verdict is None)):
        return "NOTE", f"not landed: {run_info.reason} (checks passed: {format_checks(passed_checks)})"
    if passed_checks:
        return "PASS", f"checks passed: {format_checks(passed_checks)}"
    return "NOTE", f"no checks ran: {run_info.reason or run_info.verdict}"


def write_block(editor: LaneFileEditor, request: BlockRequest, at: float) -> None:
    """Log the block's question in the verify log, and set the plan's status to `blocked`."""
    parts = {"Best guess": request.guess, "Tried": request.tried}
    details = [f"  - {label}: {escape_status(words, 2000)}" for label, words in parts.items() if words]
    _add_log_entry(editor, [f"- {format_timestamp(at)}: BLOCKED - {escape_status(request.question)}", *details])
    set_status(editor, "blocked")


def set_status(editor: LaneFileEditor, state: PlanState) -> None:
    editor.edit(PLAN, lambda text: with_exact_status(text, PLAN, state))


def withdraw_done(editor: LaneFileEditor) -> None:
    """Change a `done` status to `in_progress` before a run. If a run is starting, the plan still has open steps."""
    if _has_status(editor, "done"):
        set_status(editor, "in_progress")


def add_note(editor: LaneFileEditor, title: str, note: Sequence[str]) -> None:
    """Append a note under its own heading to the memory file."""
    editor.edit(MEMORY, lambda text: line_edits.append_paragraph(text or NEW_MEMORY, [f"## {title}", "", *note]))


def _add_log_entry(editor: LaneFileEditor, entry: Sequence[str]) -> None:
    editor.edit(PLAN, lambda text: with_log_entry(text, PLAN, entry))


def _restore_plan(editor: LaneFileEditor, run_info: RunInfo) -> str:
    """Restore the plan if the agent deleted or emptied it. Return its text from before the run."""
    earlier = run_info.files_before.get(PLAN, b"")
    if not (editor.read(PLAN) or "").strip():
        editor.write_bytes(PLAN, earlier)
    return decode(earlier)


def _restore_memory(editor: LaneFileEditor, run_info: RunInfo) -> bool:
    """Undo the agent's edits to old notes in the memory file, and move its new lines to the end.

    Return whether the agent added anything.
    """
    earlier = run_info.files_before.get(MEMORY, b"")
    old, new = decode(earlier).rstrip(), editor.read(MEMORY) or ""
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
    editor.write_bytes(MEMORY, earlier)
    if added:
        editor.edit(MEMORY, lambda text: line_edits.append_paragraph(text, "\n".join(added).rstrip().split("\n")))
    return bool(added)
