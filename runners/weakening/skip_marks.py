"""Finds tests that a change turns off, by their source. It serves where no report says which tests ran."""

import re
from collections.abc import Iterable, Iterator

from runners.gates.file_kinds import has_test_name
from runners.weakening.change import Change, ChangedFile
from runners.weakening.outlines.definitions import Definition, Kind, Outline
from runners.weakening.results import Weakening, weakening
from runners.weakening.successors import SourceTest, Successors

_MARK = re.compile(
    r"\b(?:mark|pytest|unittest)\.(?:skip|xfail|importorskip|expectedFailure)|\b[sS]kipTest\b|\b__test__ = False"
    r"|\b(?:t|b|tb|this|ctx|context)\.[sS]kip(?:f|Now)?\(|#\[ignore\b"
)
_BARE_DECORATOR = re.compile(r"(?:^| )(?:skip(?:If|Unless)?|expectedFailure)\b(?![,:=])")
_LEAVES_OUT = re.compile(rf"--deselect|--ignore(?:-glob)?[= ]|\bcollect_ignore|\bnorecursedirs|{_MARK.pattern}")


def is_turned_off(change: Change, successors: Successors, old: SourceTest) -> bool:
    """Return whether nothing that may run has taken the old test's place, because it is deleted, skipped or moved."""
    before = _count_marks(old, next(file.old_outline or () for file in change.test_files if file.old_path == old.path))
    outlines = {file.path: file.new_outline or () for file in change.test_files}
    return all(
        _count_marks(new, outlines[new.path]) > before or _is_out_of_reach(old.path, new.path)
        for new in successors.of(old)
    )


def find_new_exclusions(files: Iterable[ChangedFile]) -> Iterator[Weakening]:
    """Yield a finding for each of the runner's settings files that leaves out more tests than before."""
    for file in files:
        before, after = (len(_LEAVES_OUT.findall(text)) for text in (file.old_text, file.new_text))
        if file.configures_runner and after > before:
            yield weakening(f"{file.path} now leaves tests out", file.diff(), paths=file.change.paths)


def _is_out_of_reach(old_path: str, new_path: str) -> bool:
    """Return whether a test has moved to a file that its runner does not collect. Some runners go by the name."""
    return new_path.endswith((".py", ".go")) and has_test_name(old_path) and not has_test_name(new_path)


def _code(definition: Definition) -> str:
    """Return the normalised code, without the spaces that some outlines put between tokens."""
    code = " ".join((definition.header, *definition.steps, *(row.code for row in definition.rows)))
    return re.sub(r" ?([.(\[]) ?", r"\1", code)


def _count_marks(test: SourceTest, outline: Outline) -> int:
    """Count the marks on the test, on its classes, and in the hooks and statements that act on it."""
    scope = test.definition.scope
    around = (
        each
        for each in outline
        if scope[: len(each.scope)] == each.scope and (each.kind is Kind.EFFECT or each.name in scope)
    )
    # A mark may have been given a name, as in `slow = pytest.mark.skip`.
    named = (each for each in outline if each.kind is Kind.HELPER and each.name in test.definition.header.split())
    return sum(
        len(_MARK.findall(_code(each))) + len(_BARE_DECORATOR.findall(each.header.partition("FunctionDef")[0]))
        for each in (test.definition, *around, *named)
    )
