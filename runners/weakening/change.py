"""Splits a change into its test side and the rest, and makes commits with one version's tests and the other's code.

The test side is all that decides what the tests do: test files, fixtures, snapshots and the runners' settings.
"""

import difflib
import posixpath
import re
import tempfile
from collections.abc import Iterable, Mapping
from functools import cached_property

from msgspec import Struct

from lanes.repo.git import Git
from runners.gates.commit_range import CommitRange, ContentChange, FileVersion, TreeChange, decode_text
from runners.gates.file_kinds import has_test_name, is_test
from runners.weakening import runner_settings
from runners.weakening.outlines import language_of, read_outline
from runners.weakening.outlines.definitions import Outline
from runners.weakening.outlines.rust import split_inline_tests

_SUPPORT = re.compile(
    r"(?:^|/)(?:__snapshots__|__mocks__|snapshots|[^/]*-snapshots)/.*(?<!\.py)$|\.(?:snap|snapshot|ambr|golden)$"
    r"|(?:^|/)tests?\.rs$"
)
_MAX_HELPER_FILES = 40
# With a fixed author and date, the same trees always give the same commit.
_IDENTITY = {
    f"GIT_{role}_{field}": value
    for role in ("AUTHOR", "COMMITTER")
    for field, value in (("NAME", "loop-tui"), ("EMAIL", "loop-tui@localhost"), ("DATE", "2000-01-01T00:00:00Z"))
}


def is_test_side(path: str) -> bool:
    """Return whether the whole file belongs to the test side."""
    return is_test(path) or bool(_SUPPORT.search(path)) or runner_settings.is_runner_file(path)


class ChangedFile(Struct, frozen=True, dict=True):
    """A changed file of the test side. Of a file that has other uses too, the texts hold only the tests' part."""

    change: TreeChange
    old_text: str
    new_text: str
    old_rest: str | None = None  # the other part of such a file
    new_rest: str | None = None

    @property
    def path(self) -> str:
        return self.change.path

    @property
    def old_path(self) -> str:
        return self.change.paths[0]

    @property
    def configures_runner(self) -> bool:
        return runner_settings.is_runner_file(self.path) or runner_settings.may_have_runner_part(self.path)

    @cached_property
    def old_outline(self) -> Outline | None:
        return read_outline(self.old_path, self.old_text)

    @cached_property
    def new_outline(self) -> Outline | None:
        return read_outline(self.path, self.new_text)

    def diff(self) -> str:
        return text_diff(self.old_text, self.new_text, self.old_path, self.path)


def text_diff(old: str, new: str, old_path: str, new_path: str) -> str:
    """Return a unified diff. Of huge texts it compares only the start, because that takes quadratic time."""
    old_lines, new_lines = (text.splitlines()[:5000] for text in (old, new))
    return "\n".join(difflib.unified_diff(old_lines, new_lines, old_path, new_path, lineterm=""))


class Change:
    """The net change from one commit to another."""

    def __init__(self, git: Git, old: str, new: str) -> None:
        self.git, self.old, self.new = git, old, new
        # As one commit, so that it does not matter how the two are related.
        self._range = CommitRange(git, old, self._commit(f"{new}^{{tree}}", old))
        self.changes = self._range.net_diff.changes

    def contents(self, changes: Iterable[TreeChange]) -> Iterable[ContentChange]:
        return self._range.with_contents(changes)

    @cached_property
    def test_files(self) -> list[ChangedFile]:
        """Return the files whose test side has changed."""
        whole: list[TreeChange] = []
        shared: list[TreeChange] = []
        for change in self.changes:
            sides = [change]
            if len({is_test_side(path) for path in change.paths}) > 1:
                sides = [TreeChange(change.before, None), TreeChange(None, change.after)]
            for side in sides:
                if is_test_side(side.path):
                    whole.append(side)
                elif side.path.endswith(".rs") or runner_settings.may_have_runner_part(side.path):
                    shared.append(side)
        files = [ChangedFile(each.change, each.old_text, each.new_text) for each in self.contents(whole)]
        for each in self.contents(shared):
            (old_rest, old), (new_rest, new) = (
                _split(each.change.path, text) for text in (each.old_text, each.new_text)
            )
            if old != new:
                files.append(ChangedFile(each.change, old, new, old_rest, new_rest))
        return files

    @cached_property
    def unchanged_helpers(self) -> list[Outline]:
        """Return the outlines of the unchanged files whose helpers the changed tests may use, the nearest first."""
        changed = {path for file in self.test_files for path in file.change.paths}
        folders = {posixpath.dirname(path) for path in changed}
        words = set(re.findall(r"[\w-]+", " ".join(file.old_text + file.new_text for file in self.test_files)))

        def may_be_used(path: str) -> bool:
            folder, name = posixpath.split(path)
            if name.endswith(".go"):
                return folder in folders
            stem = name.partition(".")[0]
            module = posixpath.basename(folder) if stem in ("__init__", "index", "mod") else stem
            return module in words

        paths = self.git.list_paths("ls-tree", "-r", "-z", "--name-only", self.new)
        wanted = [path for path in paths if language_of(path) and is_test_side(path) and path not in changed]
        nearest = sorted(
            filter(may_be_used, wanted), key=lambda p: (posixpath.dirname(p) not in folders, has_test_name(p))
        )
        texts = ((path, self.git.read_file(self.new, path) or b"") for path in nearest[:_MAX_HELPER_FILES])
        return [read_outline(path, decode_text(text)) or () for path, text in texts]

    def old_tests_on_new_code(self, files: list[ChangedFile], also: Iterable[TreeChange] = ()) -> str:
        """Return a commit like the new one, but with the old test side of `files` and the old version of `also`."""
        edits = _replacements((change.after, change.before) for change in also)
        whole = [(file.change.after, file.change.before) for file in files if file.new_rest is None]
        edits |= _replacements(whole)
        for file in files:
            if file.new_rest is not None and (kept := file.change.after) and kept.path not in edits:
                edits[kept.path] = self._write(kept, file.new_rest, file.old_text)
        return self._edit(self.new, edits)

    def new_tests_on_old_code(self) -> str:
        """Return a commit like the old one, but with the new test side."""
        edits = _replacements((f.change.before, f.change.after) for f in self.test_files if f.old_rest is None)
        for file in self.test_files:
            if file.old_rest is not None and (kept := file.change.before):
                edits[kept.path] = self._write(kept, file.old_rest, file.new_text)
        return self._edit(self.old, edits)

    def _write(self, version: FileVersion, rest: str, tests: str) -> FileVersion:
        path = version.path
        text = rest + tests if path.endswith(".rs") else runner_settings.join_runner_part(path, rest, tests)
        return version._replace(blob=self.git("hash-object", "-w", "--stdin", stdin=text.encode(errors="replace")))

    def _edit(self, commit: str, edits: Mapping[str, FileVersion | None]) -> str:
        """Return a commit with the edits applied. If that gives the files of the old or new commit, return that one."""
        rows = "".join(
            f"{version.mode} {version.blob}\t{path}\0" if version else f"0 {'0' * len(self._tree(commit))}\t{path}\0"
            for path, version in sorted(edits.items(), key=lambda edit: edit[1] is not None)
        )
        with tempfile.TemporaryDirectory() as folder:
            index = {"GIT_INDEX_FILE": f"{folder}/index"}
            self.git("read-tree", commit, env=index)
            self.git("update-index", "-z", "--index-info", stdin=rows.encode(errors="surrogateescape"), env=index)
            tree = self.git("write-tree", env=index)
        return next((each for each in (self.old, self.new) if self._tree(each) == tree), None) or self._commit(
            tree, commit
        )

    def _tree(self, commit: str) -> str:
        return self.git.run_cached([commit], "rev-parse", f"{commit}^{{tree}}")

    def _commit(self, tree: str, parent: str) -> str:
        return self.git("commit-tree", "--no-gpg-sign", "-p", parent, "-m", "Compare tests", tree, env=_IDENTITY)


def has_same_tests(git: Git, old: str, new: str) -> bool:
    """Return whether the two commits have the same test side."""
    return not Change(git, old, new).test_files


def _split(path: str, text: str) -> tuple[str, str]:
    return split_inline_tests(text) if path.endswith(".rs") else runner_settings.split_runner_part(path, text)


def _replacements(pairs: Iterable[tuple[FileVersion | None, FileVersion | None]]) -> dict[str, FileVersion | None]:
    """Return the edits that replace the first version of each pair with the second. None removes a path."""
    pairs = list(pairs)
    removed: dict[str, FileVersion | None] = {current.path: None for current, _ in pairs if current}
    return removed | {wanted.path: wanted for _, wanted in pairs if wanted}
