"""Finds tests that check less than they did, by comparing their source."""

from collections import Counter
from collections.abc import Callable, Iterator
from operator import attrgetter

from lanes.util.text import format_count
from runners.weakening.change import text_diff
from runners.weakening.outlines.definitions import Expectation
from runners.weakening.results import Weakening, weakening
from runners.weakening.successors import SourceTest, Successors


def find_lost_assertions(successors: Successors) -> Iterator[tuple[SourceTest, Weakening]]:
    """Yield each old test or helper that has lost assertions or rows of cases, with its finding."""
    pairs = [(old, new) for old in successors.old_tests if (new := successors.of(old))]
    # A helper that only changed tests call is judged through them. Any other may serve tests in unchanged files.
    called = {name for test in (*successors.old_tests, *successors.new_tests) for name in test.definition.names}
    pairs += [(old, [new]) for old, new in successors.kept_helpers() if old.name not in called]
    for old, new in pairs:
        others = [each for each in successors.edited if each not in new]
        for noun, expectations in (("assertion", attrgetter("assertions")), ("case", attrgetter("rows"))):
            if count := _count_lost(old, new, others, expectations):
                diff = text_diff(old.definition.source, new[0].definition.source, old.path, new[0].path)
                summary = f"{old.name} in {new[0].path} loses {format_count(count, noun)}"
                yield old, weakening(summary, diff, paths=tuple(dict.fromkeys((old.path, new[0].path))))
                break


def _count_lost(
    old: SourceTest,
    new: list[SourceTest],
    others: list[SourceTest],
    expectations: Callable[[SourceTest], list[Expectation]],
) -> int:
    """Return how many of the old test's expectations are gone, and are not checked in another form or another test."""
    before, after = Counter(expectations(old)), Counter(each for test in new for each in expectations(test))
    shortfall = before.total() - after.total()
    if shortfall <= 0:
        return 0
    # Three assertions may have become one that compares a tuple, a loop over a table, or three tests.
    forms = [frozenset(term for each in after - before for term in each.terms)]
    forms += [test.terms for test in new if test.assertions and _became_indirect(old, test)]
    forms += [test.terms for test in others if test.assertions]
    moved = {each.code for test in others for each in expectations(test)}

    def is_still_checked(expectation: Expectation) -> bool:
        terms = old.without_helpers(expectation.terms)
        return expectation.code in moved or (bool(terms) and any(terms <= form for form in forms))

    return min(shortfall, sum(count for each, count in (before - after).items() if not is_still_checked(each)))


def _became_indirect(old: SourceTest, new: SourceTest) -> bool:
    return new.is_indirect and (not old.is_indirect or len(new.rows) > len(old.rows))
