"""Updates the counter, the state files and the changelogs before and after an iteration."""

from contextlib import suppress
from pathlib import Path

from lanes.errors import FileError
from lanes.layouts.desk import Desk, Turn
from lanes.layouts.improvement import changelogs, logs, names, progress
from lanes.layouts.improvement.changelogs import Iteration
from lanes.layouts.improvement.progress import State
from lanes.layouts.inert import inert
from lanes.layouts.minutes import minute
from lanes.layouts.verdict_words import verdict_words
from lanes.model import Persona
from lanes.text import clip, first_line

_NOBODY = Persona("none", "No persona")


def kept_by_scripts(root: Path) -> bool:
    """Return whether the repository has start.sh and finish.sh, which then keep the state and the changelogs."""
    return all((root / name).is_file() for name in names.BOOKKEEPERS)


def begin(desk: Desk, turn: Turn) -> None:
    """Mark an iteration as started, link its log, and update the counter and the state files."""
    local = desk.local
    local.remove(names.WRAP_UP_FIRED)
    local.write(names.MARKER, f"{int(turn.started)}\n")
    logs.link(local.root / desk.paths.logs, turn.log, turn.started)
    if kept_by_scripts(desk.root):
        # finish.sh drops an entry whose number is already used, which happens in a fresh clone.
        # A separate editor keeps the counter out of the engine's commit.
        _raise_counter(Desk(desk.root, desk.paths), turn.number)
        return
    left = _state(local)
    if left is None or left.iteration != turn.number:
        state = State.begun(turn.number, turn.persona or _NOBODY, turn.started)
        local.write(names.STATE, state.as_json())
        local.write(names.IN_PROGRESS, state.as_markdown())
    _raise_counter(local, turn.number + 1)


def close(desk: Desk, turn: Turn) -> None:
    """Add the iteration to both changelogs and clear its state.

    Do nothing if the repository's scripts do this, or if the run was lost without a commit.
    """
    is_lost = turn.outcome == "lost"
    if kept_by_scripts(desk.root) or (is_lost and not turn.commits):
        return
    persona = turn.persona or _persona_in_flight(desk.local, turn.number)
    # A crash may be found days later, so a lost run ends at its last commit.
    ended = max(turn.started, turn.commits[-1].at) if is_lost else turn.now
    iteration = Iteration(
        number=turn.number, persona=persona.name, started=turn.started, ended=ended, summary=_summary(turn)
    )
    if not _lists(desk, names.SUCCINCT, turn.number):
        desk.edit(names.SUCCINCT, lambda text: changelogs.with_row(text, iteration))
    if not _lists(desk, names.VERBOSE, turn.number):
        files = [file for file in turn.files if file not in (names.SUCCINCT, names.VERBOSE)]
        desk.edit(names.VERBOSE, lambda text: changelogs.with_entry(text, iteration, persona.id, files, _details(turn)))
    _clear_state(desk.local)


def tidy(desk: Desk) -> None:
    """Remove the in-progress markers, and roll back the counter and the state of an iteration that was never
    closed.
    """
    local = desk.local
    with suppress(FileError):
        state, marker = _state(local), progress.parse_marker(local.read(names.MARKER) or "", names.MARKER)
        # loop-tui's own state is left only if the agent was refused, or the run was lost without a commit.
        # That iteration is repeated.
        if state and state.started_at == minute(marker) and not kept_by_scripts(desk.root):
            _set_counter(local, state.iteration)
            _clear_state(local)
    local.remove(names.MARKER)
    local.remove(names.WRAP_UP_FIRED)


def _lists(desk: Desk, changelog: str, number: int) -> bool:
    """Return whether the changelog has an entry for this iteration."""
    return any(each.number == number for each in changelogs.READERS[changelog](desk.read(changelog) or "", changelog))


def _state(desk: Desk) -> State | None:
    return progress.parse_state(desk.read(names.STATE) or "", names.STATE)


def _persona_in_flight(desk: Desk, number: int) -> Persona:
    state = _state(desk)
    if state is None or state.iteration != number:
        return _NOBODY
    return Persona(inert(state.persona_id), state.persona_name)


def _clear_state(desk: Desk) -> None:
    desk.write(names.IN_PROGRESS, progress.AT_REST)
    desk.remove(names.STATE)


def _raise_counter(desk: Desk, number: int) -> None:
    """Set the counter to `number` if it is lower."""
    if progress.parse_counter(desk.read(names.COUNTER) or "", names.COUNTER) < number:
        _set_counter(desk, number)


def _set_counter(desk: Desk, number: int) -> None:
    desk.edit(names.COUNTER, lambda text: text.replace(text.strip(), str(number)) if text.strip() else f"{number}\n")


def _summary(turn: Turn) -> str:
    """Return the changelog's one-line summary of the run.

    Unless the work landed, the verdict comes first, so that the agent's text cannot be mistaken for it.
    """
    # Use the last commit: earlier ones that land with it may be another iteration's. The details list them all.
    what = first_line(turn.commits[-1].subject if turn.commits else turn.words, 180)
    if turn.verdict == "accepted":
        return what or "Landed"
    return " — ".join(filter(None, (verdict_words(turn.verdict, turn.outcome), what)))


def _details(turn: Turn) -> str:
    reason = f" ({turn.reason})" if turn.reason and turn.verdict != "accepted" else ""
    facts = [f"Verdict: {verdict_words(turn.verdict, turn.outcome)}{reason}"]
    facts += [f"Check `{check.line}`: {check.state.replace('_', ' ')}" for check in turn.checks]
    facts += [f"Commit `{commit.sha[:7]}`: {commit.subject}" for commit in turn.commits]
    said = [f"> {inert(line, 1000)}".rstrip() for line in clip(turn.words.strip(), 4000).splitlines()]
    return "\n".join([*(f"- {inert(fact)}" for fact in facts), *([""] if said else []), *said])
