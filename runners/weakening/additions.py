"""Tells changes that only add tests, and so need no extra run, from changes that could affect the existing tests."""

import re
from collections import Counter

from runners.gates.file_kinds import file_name, has_test_name
from runners.weakening.change import Change, ChangedFile
from runners.weakening.outlines import language_of
from runners.weakening.outlines.definitions import Definition, Kind, Outline

_SET_UP = re.compile(r"set_?up|tear_?down|pytestmark|(?:before|after)(?:Each|All)?\(", re.IGNORECASE)
_SNAPSHOT_ENTRY = re.compile(r"(?m)^(?=exports\[|# name: )")


def only_adds_tests(change: Change, file: ChangedFile) -> bool:
    """Return whether every existing test does the same after the change to this file as before."""
    before, after = file.change
    if not after or file.old_path != file.path or "__mocks__/" in file.path:
        return False
    if file.configures_runner and not (before and file_name(file.path) == "conftest.py"):
        return False
    if not language_of(file.path):
        return not before or file_name(file.path).startswith("README") or _only_adds_snapshots(file)
    old, new = file.old_outline, file.new_outline
    if old is None or new is None or (added := _added_definitions(old, new)) is None:
        return False
    if file.configures_runner:
        # A fixture here replaces any other of its name, for every test below.
        names = [word for each in added if each.kind is not Kind.IMPORT for word in ("-e", each.name)]
        if names and not change.git.try_run("grep", "-qwF", *names, change.old, "--", "*.py").status:
            return False
    return all(_is_harmless(each, old, is_new_test_file=not before and has_test_name(file.path)) for each in added)


def _only_adds_snapshots(file: ChangedFile) -> bool:
    old, new = ([each.strip() for each in _SNAPSHOT_ENTRY.split(text)] for text in (file.old_text, file.new_text))
    titles = [entry.partition("\n")[0].partition("] = ")[0] for entry in new]
    return len(old) > 1 and set(old) <= set(new) and len(set(titles)) == len(titles)


def _added_definitions(old: Outline, new: Outline) -> list[Definition] | None:
    """Return the definitions that are new, or None if an old one is gone, or changed other than by extension."""
    remaining: dict[tuple[object, ...], list[Definition]] = {}
    for each in new:
        remaining.setdefault((each.scope, each.name), []).append(each)
    for each in old:
        candidates = remaining.get((each.scope, each.name), [])
        if not (kept := next((candidate for candidate in candidates if _extends(each, candidate)), None)):
            return None
        candidates.remove(kept)
    return [each for candidates in remaining.values() for each in candidates]


def _extends(old: Definition, new: Definition) -> bool:
    """Return whether `new` is `old` with at most more rows, or more assertions at its end."""
    if (old.kind, old.header, old.side_effects) != (new.kind, new.header, new.side_effects):
        return False
    appended = new.steps[len(old.steps) :]
    # JavaScript and Rust put a function in force from the start of its block, wherever it is declared.
    declares = any(re.match(r"(?:async )?(?:function|var|fn|use|const [A-Z]|macro_rules)\b", step) for step in appended)
    keeps_steps = new.steps[: len(old.steps)] == old.steps and (
        not appended or (old.kind is Kind.TEST and not declares)
    )
    return keeps_steps and Counter(old.rows) <= Counter(new.rows)


def _is_harmless(added: Definition, old: Outline, *, is_new_test_file: bool) -> bool:
    """Return whether a new definition leaves the old ones of its file, and the tests of other files, as they were."""
    if added.side_effects:
        return False
    in_reach = [each for each in old if each.scope[: len(added.scope)] == added.scope]
    if added.kind is Kind.EFFECT:
        # A hook in a new class or `describe` block acts only there, and so does a module's own set-up.
        is_own_set_up = _SET_UP.match(added.name or added.source)
        return added.header != "only" and not in_reach and bool(added.scope or (is_new_test_file and is_own_set_up))
    if any((each.scope, each.name) == (added.scope, added.name) for each in old):
        return False
    if added.kind is Kind.TEST:
        return True
    return not any(added.name in each.names for each in in_reach)
