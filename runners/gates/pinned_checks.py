"""Part of the authoritative_blueprint_write gate: finds changes to what the pinned checks run.

Such a change would let the work decide whether it passes.
"""

import json
import posixpath
import re
import shlex
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Literal, NamedTuple

from lanes.layouts import LAYOUTS
from lanes.settings.toolchain.make import MAKEFILES
from runners.gates import pytest_options
from runners.gates.blueprint import GATE
from runners.gates.commit_range import CommitDiff
from runners.gates.file_kinds import file_name, has_test_name
from runners.gates.findings import GateContext, GateFinding
from runners.gates.parsers.makefile import Makefile

_PACKAGE_MANAGERS = ("npm", "pnpm", "yarn", "bun")
_INTERPRETER = re.compile(r"(?:ba|da|z)?sh|source|\.|python[\d.]*|node|tsx|ts-node|ruby|perl|php")
_WRAPPER = re.compile(r"\w+=.*|env|exec|time|timeout|nice|npx|uv|poetry|pipenv|run|if|then|do|!|-.*|\d+[smh]?")
# Only scripts like these are pinned. A check may also run the product (`python cli.py --help`), which may change.
_CHECK_SCRIPT_PATH = re.compile(
    r"(?:^|/)(?:\.?ci|scripts?|tools?|hack)/|(?:check|lint|verif|valid|accept|smoke|test|gate|\bci\b)[^/]*$"
)
_FOLDER_OPTIONS = ("-C", "--prefix", "--dir", "--cwd", "--directory")


class _Part(NamedTuple):
    """A whole file that a check runs, or one named script or recipe in it."""

    path: str
    kind: Literal["file", "script", "recipe"] = "file"
    name: str | None = None

    def describe(self) -> str:
        return self.path if self.kind == "file" else f"{self.kind} `{self.name}` of {self.path}"


def check_pinned_checks(context: GateContext, diff: CommitDiff) -> Iterator[GateFinding]:
    """Yield findings for changes to the scripts and recipes that checks run, and for newly deselected tests."""
    commit_range, worker = context.commit_range, context.worker
    task = commit_range.text_at(commit_range.old, worker.spec.paths.task) or ""
    lines = (*worker.checks, *worker.settings.done_when, *LAYOUTS[worker.spec.layout].contract_commands(task.encode()))
    pinned = _CheckDependencies(partial(commit_range.text_at, commit_range.old), lines)
    touched = {
        path for change in diff.changes for path in change.paths if not commit_range.is_operator_change(diff, path)
    }
    if touched & pinned.paths_read:
        current = _CheckDependencies(partial(commit_range.text_at, diff.commit), lines)
        # Only definitions on the base are pinned: the task may have to write the missing ones.
        for part, definition in pinned.definitions.items():
            if part.path in touched and current.definitions.get(part) != definition:
                yield context.finding(GATE, f"changes {part.describe()}, which a check runs")
    if pinned.runs_pytest:
        for path in sorted(filter(pytest_options.configures_pytest, touched)):
            before, after = (commit_range.text_at(commit, path) or "" for commit in (commit_range.old, diff.commit))
            if option := pytest_options.find_deselecting_option(path, before, after):
                yield context.finding(GATE, f"deselects tests with `{option}` in {path}")


class _CheckDependencies:
    """The package scripts, make recipes and script files that some shell lines run, directly or indirectly."""

    def __init__(self, read: Callable[[str], str | None], lines: Iterable[str]) -> None:
        self.definitions: dict[_Part, object] = {}
        self.paths_read: set[str] = set()
        self.runs_pytest = False
        self._read = read
        for line in lines:
            self._follow_line(line, "")

    def _follow_line(self, line: str, folder: str) -> None:
        self._detect_pytest(line)
        for words in _split_commands(line):
            while words and _WRAPPER.fullmatch(words[0]):
                words.pop(0)
            if not words:
                continue
            program, arguments = file_name(words[0]), words[1:]
            if program == "cd" and arguments:
                folder = _join(folder, arguments[0])
            elif program in _PACKAGE_MANAGERS:
                package_folder, names = _folder_and_operands(folder, arguments)
                name = next((name for name in names if name not in ("run", "run-script")), "")
                self._follow_package_script(package_folder, name)
            elif program in ("make", "gmake", "$(MAKE)"):
                self._follow_make(*_folder_and_operands(folder, arguments))
            elif not _INTERPRETER.fullmatch(program):
                self._follow_script(_join(folder, words[0]) if "/" in words[0] else "")
            elif program.endswith("sh") and "-c" in arguments[:-1]:
                self._follow_line(arguments[arguments.index("-c") + 1], folder)
            elif not {"-m", "-c", "--test"} & set(arguments[:1]):
                self._follow_script(next((_join(folder, word) for word in arguments if not word.startswith("-")), ""))

    def _follow_script(self, path: str) -> None:
        wanted = _CHECK_SCRIPT_PATH.search(path) and not has_test_name(path) and _Part(path) not in self.definitions
        if wanted and (text := self._read_file(path)) is not None:
            self.definitions[_Part(path)] = text
            self._detect_pytest(text)
            if path.endswith("sh") or re.match(r"#!.*sh\b", text):
                self._follow_line(text, "")

    def _follow_package_script(self, folder: str, name: str) -> None:
        path, name = _join(folder, "package.json"), "test" if name == "t" else name
        scripts, key = package_scripts(self._read_file(path) or ""), _Part(path, "script", name)
        if name in scripts and key not in self.definitions and "no test specified" not in scripts[name]:
            self.definitions[key] = bodies = [scripts.get(f"{when}{name}", "").strip() for when in ("pre", "", "post")]
            for body in bodies:
                self._follow_line(body, folder)

    def _follow_make(self, folder: str, operands: list[str]) -> None:
        named = [word for word in operands if word.endswith((".mk", *MAKEFILES))]
        paths = [_join(folder, name) for name in named or MAKEFILES]
        path = next((path for path in paths if self._read_file(path) is not None), None)
        if path is None:
            return
        makefile = Makefile(self._read_file(path) or "")
        goals = [word for word in operands if word not in named and "=" not in word and not word.isdigit()]
        targets = goals or [makefile.default_goal]
        while targets:
            target = targets.pop()
            key = _Part(path, "recipe", target)
            if target in makefile.recipes and key not in self.definitions:
                recipe = [makefile.expand(line) for line in makefile.recipes[target]]
                prerequisites = [word for word in makefile.prerequisites(target) if word in makefile.recipes]
                # A rule that builds a file changes with the product. A phony rule defines the check.
                if target in goals or not re.search(r"[./%]", target):
                    self.definitions[key] = (recipe, [word for word in prerequisites if not re.search(r"[./%]", word)])
                    targets += prerequisites
                    for line in recipe:
                        self._follow_line(line.lstrip("@+-"), folder)

    def _read_file(self, path: str) -> str | None:
        if path.startswith(("/", "../")):
            return None
        self.paths_read.add(path)
        return self._read(path)

    def _detect_pytest(self, text: str) -> None:
        self.runs_pytest |= bool(re.search(r"\b(?:pytest|tox|nox)\b", text))


def package_scripts(text: str) -> dict[str, str]:
    """Return the `scripts` of a package.json by name, or an empty dict if the file is invalid."""
    try:
        return {name: body for name, body in json.loads(text)["scripts"].items() if isinstance(body, str)}
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return {}


def _split_commands(line: str) -> Iterator[list[str]]:
    for part in line.replace("\\\n", " ").replace("$(MAKE)", "make").split("\n"):
        lexer = shlex.shlex(part, posix=True, punctuation_chars=";&|()")
        lexer.whitespace_split = True
        try:
            tokens = list(lexer)
        except ValueError:
            tokens = part.split()
        words: list[str] = []
        for token in [*tokens, ";"]:
            if token.strip(";&|()"):
                words.append(token)
            else:
                yield words
                words = []


def _folder_and_operands(folder: str, arguments: list[str]) -> tuple[str, list[str]]:
    """Return the folder that a tool's options tell it to work in, and its arguments other than options."""
    operands = []
    words = iter(arguments)
    for word in words:
        option, _, value = word.partition("=")
        if option in _FOLDER_OPTIONS:
            folder = _join(folder, value or next(words, ""))
        elif not word.startswith("-"):
            operands.append(word)
    return folder, operands


def _join(folder: str, path: str) -> str:
    return posixpath.normpath(posixpath.join(folder, path))
