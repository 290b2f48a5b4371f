"""Recognises the scripts and programs that run a Ralph loop."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath

from lanes.layouts.shared.shell_script import read_script
from lanes.state.external_processes import ExternalProcess

_LOOP_FILES = r"(?i:\bprompt\w*\.md|prd\.json|fix_plan\.md|implementation_plan\.md)"
# The usual script names. Where the name is not enough, the value is a pattern that the script must contain.
_SCRIPTS = {"ralph.sh": "", "ralph_loop.sh": "", "ralph-loop.sh": "", "afk-ralph.sh": "", "loop.sh": _LOOP_FILES}
# A script with any other name must mention the loop's files, and either loop or start an agent.
# loopkit's runner does that too, so it is excluded.
_LOOP_SCRIPT_PATTERN = (
    rf"(?s)\A(?!.*\.claude/IMPLEMENTATION_PLAN)(?=.*{_LOOP_FILES})"
    r".*(?:\b(?:while|until|for)\b[^\n]{0,500}\s*\bdo\b|(?<![\w.-])(?:claude|codex|opencode|gemini|amp)(?![\w./-]))"
)
_READ_ONLY_ARGUMENTS = {"status", "dashboard", "logs", "help", "init", "--status", "--help", "-h", "--version"}

LAUNCH_LINE_PATTERN = (
    rf"(?<![\w.-])(?:{'|'.join(map(re.escape, _SCRIPTS))}|ralph-tui +(?:run|resume))\b"
    r"|(?:[;&|:] *|/bin/|\* +)ralph(?: |$)|\bwhile\b.*\bPROMPT\.md"
)


def read_loop_scripts(root: Path, folders: Iterable[str]) -> Iterator[str]:
    """Yield the source of each loop script in these folders that has one of the usual names."""
    codes = ((read_script(root, f"{folder}/{name}".lstrip("/")), name) for folder in folders for name in _SCRIPTS)
    return (code for code, name in codes if code.strip() and re.search(_SCRIPTS[name], code))


def runs_a_loop(root: Path, process: ExternalProcess) -> bool:
    """Return whether the process runs a Ralph loop in this repository: a script, a shell one-liner or a program."""
    program, (first, *arguments) = process.program, process.script_argv
    if _READ_ONLY_ARGUMENTS.intersection(arguments[:1]):
        return False
    if (program in _SCRIPTS or process.is_shell_script) and process.script and process.script.is_relative_to(root):
        if process.runs_script(
            root, str(process.script.relative_to(root)), _SCRIPTS.get(program, _LOOP_SCRIPT_PATTERN)
        ):
            return True
        if program in _SCRIPTS:
            return False
    if program.endswith("sh") and any(re.fullmatch(r"-[a-zA-Z]*c[a-zA-Z]*", word) for word in arguments):
        line = " ".join(arguments)
        is_loop = re.search(r"\b(?:while|until|for)\b", line) and re.search(r"\bdone\b", line)
        is_external = re.search(_LOOP_FILES, line) and not re.search(r"\bloop-tui +(?:-C +\S+ +)?run\b", line)
        return bool(is_loop and is_external) and process.works_in(root)
    if "ralph-tui" in PurePosixPath(first).parts and arguments[:1] in (["run"], ["resume"]):
        return process.works_in(root)
    # A runner that is installed outside the repository.
    return (program == "ralph" or _SCRIPTS.get(program) == "") and process.works_in(root)
