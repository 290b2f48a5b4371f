"""Updates the counter, the state files and the changelogs before and after an iteration."""

from contextlib import suppress
from pathlib import Path

from lanes.layouts.improvement import changelogs, file_names, iteration_state, logs
from lanes.layouts.improvement.changelogs import ChangelogIteration
from lanes.layouts.improvement.iteration_state import IterationState
from lanes.layouts.shared.env_paths import paths_in_repository
from lanes.layouts.shared.escaping import escape_line
from lanes.layouts.shared.file_editor import LaneFileEditor, RunInfo
from lanes.layouts.shared.time_format import format_minute
from lanes.layouts.shared.verdict_text import describe_verdict
from lanes.model.types import Persona
from lanes.util.errors import FileError
from lanes.util.text import clip, first_line

_NO_PERSONA = Persona("none", "No persona")


def has_bookkeeping_scripts(root: Path) -> bool:
    """Return whether the repository has start.sh and finish.sh, which then keep the state and the changelogs."""
    return all((root / name).is_file() for name in file_names.BOOKKEEPING_SCRIPTS)


def begin_iteration(editor: LaneFileEditor, run_info: RunInfo) -> None:
    """Mark an iteration as started, link its log, and update the counter and the state files."""
    checkout_editor = editor.in_checkout
    checkout_editor.remove(file_names.WRAP_UP_FIRED)
    checkout_editor.write(file_names.MARKER, f"{int(run_info.started)}\n")
    logs.link_log(checkout_editor.root / editor.paths.logs, run_info.log_path, run_info.started)
    if has_bookkeeping_scripts(editor.root):
        # finish.sh drops an entry whose number is already used, which happens in a fresh clone.
        # A separate editor keeps the counter out of the engine's commit.
        _advance_counter_to(LaneFileEditor(editor.root, editor.paths), run_info.number)
        return
    existing_state = _read_state(checkout_editor)
    if existing_state is None or existing_state.iteration != run_info.number:
        state = IterationState.at_start(run_info.number, run_info.persona or _NO_PERSONA, run_info.started)
        checkout_editor.write(file_names.STATE, state.as_json())
        checkout_editor.write(file_names.IN_PROGRESS, state.as_markdown())
    _advance_counter_to(checkout_editor, run_info.number + 1)


def close_iteration(editor: LaneFileEditor, run_info: RunInfo) -> None:
    """Add the iteration to both changelogs and clear its state.

    Do nothing if the repository's scripts do this, or if the run was lost without a commit.
    """
    is_lost = run_info.outcome == "lost"
    if has_bookkeeping_scripts(editor.root) or (is_lost and not run_info.commits):
        return
    persona = run_info.persona or _persona_from_state(editor.in_checkout, run_info.number)
    # A crash may be found days later, so a lost run ends at its last commit.
    ended = max(run_info.started, run_info.commits[-1].at) if is_lost else run_info.now
    iteration = ChangelogIteration(
        number=run_info.number, persona=persona.name, started=run_info.started, ended=ended, summary=_summary(run_info)
    )
    if not _has_entry(editor, file_names.SUCCINCT, run_info.number):
        editor.edit(file_names.SUCCINCT, lambda text: changelogs.with_row(text, iteration))
    if not _has_entry(editor, file_names.VERBOSE, run_info.number):
        files = [file for file in run_info.changed_files if file not in (file_names.SUCCINCT, file_names.VERBOSE)]
        editor.edit(
            file_names.VERBOSE,
            lambda text: changelogs.with_entry(text, iteration, persona.id, files, _details(run_info)),
        )
    _clear_state(editor.in_checkout)


def clear_run_markers(editor: LaneFileEditor) -> None:
    """Remove the in-progress markers, and roll back the counter and the state of an unclosed iteration."""
    checkout_editor = editor.in_checkout
    with suppress(FileError):
        state = _read_state(checkout_editor)
        marker = iteration_state.parse_marker(checkout_editor.read(file_names.MARKER) or "", file_names.MARKER)
        # loop-tui's own state is left only if the agent was refused, or the run was lost without a commit.
        # That iteration is repeated.
        if state and state.started_at == format_minute(marker) and not has_bookkeeping_scripts(editor.root):
            _set_counter(checkout_editor, state.iteration)
            _clear_state(checkout_editor)
    checkout_editor.remove(file_names.MARKER)
    checkout_editor.remove(file_names.WRAP_UP_FIRED)


def move_stop_files_to_checkout(editor: LaneFileEditor) -> None:
    """Move a stop file or a quit request that the agent has left in its clone to the checkout, where they count."""
    names = paths_in_repository(editor.paths.stop, f"{editor.paths.logs}/{file_names.QUIT}")
    for name in names if editor.root != editor.in_checkout.root else ():
        with suppress(FileError):
            if (text := editor.read(name)) is not None:
                if editor.in_checkout.read(name) is None:
                    editor.in_checkout.write(name, text or "\n")
                editor.remove(name)


def _has_entry(editor: LaneFileEditor, changelog: str, number: int) -> bool:
    """Return whether the changelog has an entry for this iteration."""
    return any(each.number == number for each in changelogs.PARSERS[changelog](editor.read(changelog) or "", changelog))


def _read_state(editor: LaneFileEditor) -> IterationState | None:
    return iteration_state.parse_state(editor.read(file_names.STATE) or "", file_names.STATE)


def _persona_from_state(editor: LaneFileEditor, number: int) -> Persona:
    state = _read_state(editor)
    if state is None or state.iteration != number:
        return _NO_PERSONA
    return Persona(escape_line(state.persona_id), state.persona_name)


def _clear_state(editor: LaneFileEditor) -> None:
    editor.write(file_names.IN_PROGRESS, iteration_state.IDLE_TEXT)
    editor.remove(file_names.STATE)


def _advance_counter_to(editor: LaneFileEditor, number: int) -> None:
    """Set the counter to `number` if it is lower."""
    if iteration_state.parse_counter(editor.read(file_names.COUNTER) or "", file_names.COUNTER) < number:
        _set_counter(editor, number)


def _set_counter(editor: LaneFileEditor, number: int) -> None:
    editor.edit(
        file_names.COUNTER, lambda text: text.replace(text.strip(), str(number)) if text.strip() else f"{number}\n"
    )


def _summary(run_info: RunInfo) -> str:
    """Return the changelog's one-line summary of the run.

    Unless the work landed, the verdict comes first, so that the agent's text cannot be mistaken for it.
    """
    # Use the last commit: earlier ones that land with it may be another iteration's. The details list them all.
    what = first_line(run_info.commits[-1].subject if run_info.commits else run_info.final_message, 180)
    if run_info.verdict == "accepted":
        return what or "Landed"
    return " — ".join(filter(None, (describe_verdict(run_info.verdict, run_info.outcome), what)))


def _details(run_info: RunInfo) -> str:
    reason = f" ({run_info.reason})" if run_info.reason and run_info.verdict != "accepted" else ""
    bullets = [f"Verdict: {describe_verdict(run_info.verdict, run_info.outcome)}{reason}"]
    bullets += [f"Check `{check.line}`: {check.state.replace('_', ' ')}" for check in run_info.checks]
    bullets += [f"Commit `{commit.sha[:7]}`: {commit.subject}" for commit in run_info.commits]
    quoted_message = [
        f"> {escape_line(line, 1000)}".rstrip() for line in clip(run_info.final_message.strip(), 4000).splitlines()
    ]
    return "\n".join(
        [*(f"- {escape_line(bullet)}" for bullet in bullets), *([""] if quoted_message else []), *quoted_message]
    )
