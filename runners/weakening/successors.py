"""Follows each test through a change, to where it was moved, renamed, split, merged or parametrised."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property

from runners.test_reports import TestResult
from runners.weakening.change import Change
from runners.weakening.outlines.definitions import ASSERTING_NAME, Definition, Expectation, Kind, Outline

_MIN_SHARED_TERMS = 0.75  # of a test that was both renamed and edited
_MAX_HELPER_DEPTH = 4


class SourceTest:
    """A test or helper in one version of a file, together with what the helpers that it uses do."""

    def __init__(self, path: str, definition: Definition, helpers: Sequence[dict[str, Definition]]) -> None:
        """`helpers` has the helpers by name, in the order in which they are looked up."""
        self.path, self.definition, self.name, self._helpers = path, definition, definition.name, helpers

    @cached_property
    def assertions(self) -> list[Expectation]:
        return self._assertions_of(self.definition, ())

    @cached_property
    def rows(self) -> list[Expectation]:
        return [row for each in self._used for row in each.rows]

    @cached_property
    def terms(self) -> frozenset[str]:
        """Return the values and the product's names that the test uses."""
        return self.without_helpers(term for each in self._used for term in each.terms)

    @property
    def is_indirect(self) -> bool:
        """Return whether the values that the test checks can be elsewhere than in its assertions."""
        return self.definition.has_loop or len(self.assertions) > len(self.definition.assertions)

    def without_helpers(self, terms: Iterable[str]) -> frozenset[str]:
        return frozenset(term for term in terms if not self._helper(term))

    def is_reported_as(self, result: TestResult) -> bool:
        """Return whether the result may be this test's."""
        in_file = result.file in (None, self.path)
        return in_file and bool(re.fullmatch(self.definition.reported_as, result.name, re.DOTALL))

    def _helper(self, name: str) -> Definition | None:
        return next((helpers[name] for helpers in self._helpers if name in helpers), None)

    @cached_property
    def _used(self) -> list[Definition]:
        used, seen = [self.definition], {self.name}
        for each in used:
            names = sorted(each.names - seen)
            seen.update(names)
            used += filter(None, map(self._helper, names))
        return used

    def _assertions_of(self, definition: Definition, callers: tuple[str, ...]) -> list[Expectation]:
        found = list(definition.assertions)
        for name, count in Counter(definition.calls).items():
            if helper := self._helper(name):
                if name not in callers and len(callers) < _MAX_HELPER_DEPTH:
                    found += self._assertions_of(helper, (*callers, name)) * count
            elif ASSERTING_NAME.match(name):
                found += [Expectation(name, frozenset({name}))] * count
        return found


class Successors:
    """The tests of the changed files before and after the change, and what became of each old one."""

    def __init__(self, change: Change) -> None:
        self._change = change
        files = [file for file in change.test_files if file.old_outline is not None and file.new_outline is not None]
        self._moved_to = {file.old_path: file.path for file in files}
        self._old, self._new = (
            self._read([(file.old_path, file.old_outline or ()) for file in files]),
            self._read([(file.path, file.new_outline or ()) for file in files]),
        )
        self.old_tests = [each for each in self._old if each.definition.kind is Kind.TEST]
        self.new_tests = [each for each in self._new if each.definition.kind is Kind.TEST]
        self._new_by_place = {(each.path, each.definition.scope, each.name): each for each in self._new}
        old_code = {(self._moved_to[each.path], each.name, each.definition.code) for each in self.old_tests}
        self.edited = [each for each in self.new_tests if (each.path, each.name, each.definition.code) not in old_code]
        self._found: dict[SourceTest, list[SourceTest]] = {}

    def of(self, old: SourceTest) -> list[SourceTest]:
        """Return the tests that took the old test's place. There are none if it was deleted."""
        if old not in self._found:
            self._found[old] = self._find(old)
        return self._found[old]

    def was_edited(self, result: TestResult) -> bool:
        """Return whether the change edited or deleted the old test that gave this result."""
        sources = (test for test in self.old_tests if test.is_reported_as(result))
        return any([each.definition.code for each in self.of(old)] != [old.definition.code] for old in sources)

    def kept_helpers(self) -> list[tuple[SourceTest, SourceTest]]:
        """Return both versions of each helper that is still where it was."""
        helpers = (each for each in self._old if each.definition.kind is not Kind.TEST and each.name)
        return [(old, new) for old in helpers if (new := self._in_same_place(old))]

    def _in_same_place(self, old: SourceTest) -> SourceTest | None:
        return self._new_by_place.get((self._moved_to[old.path], old.definition.scope, old.name))

    def _find(self, old: SourceTest) -> list[SourceTest]:
        kept = self._in_same_place(old)
        if kept and kept.definition.kind is Kind.TEST:
            # JavaScript allows two tests of one name. In Python the later one replaces the earlier.
            twins = [] if old.path.endswith(".py") or kept.definition.code == old.definition.code else self.new_tests
            same = (each for each in twins if (each.name, each.definition.code) == (old.name, old.definition.code))
            return [next(same, kept)]
        if same_code := [each for each in self.edited if each.definition.code == old.definition.code]:
            return [max(same_code, key=lambda each: each.name == old.name)]
        by_likeness = sorted(self.new_tests, key=lambda each: len(each.terms & old.terms), reverse=True)
        edited = set(self.edited)
        for each in by_likeness:
            if each.name == old.name and (each in edited or each.path == self._moved_to[old.path]):
                return [each]
        related = [each for each in by_likeness if each in edited and each.terms & old.terms]
        if related and len(related[0].terms & old.terms) >= _MIN_SHARED_TERMS * len(old.terms):
            return related[:1]
        return related if old.terms <= {term for each in related for term in each.terms} else []

    def _read(self, outlines: list[tuple[str, Outline]]) -> list[SourceTest]:
        if not any(outline for _, outline in outlines):
            return []
        shared = _helpers_by_name(*self._change.unchanged_helpers, *(outline for _, outline in outlines))
        tests = []
        for path, outline in outlines:
            helpers = (_helpers_by_name(outline), shared)
            tests += [SourceTest(path, each, helpers) for each in outline if each.kind is not Kind.IMPORT]
        return tests


def _helpers_by_name(*outlines: Outline) -> dict[str, Definition]:
    return {each.name: each for outline in outlines for each in outline if each.kind is Kind.HELPER}
