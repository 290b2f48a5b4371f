"""Extracts the shell code from scripts, Makefiles, Dockerfiles, CI files and package.json."""

import json
import re
import shlex
from collections.abc import Iterator

import yaml

from lanes.settings.toolchain.make import MAKEFILES
from lanes.util.globs import matches
from runners.gates.commit_range import FileVersion
from runners.gates.file_kinds import CI_FILES, file_name, in_any_folder
from runners.gates.parsers.makefile import Makefile
from runners.gates.parsers.shell_statements import HEREDOC, ShellStatement, split_statements
from runners.gates.pinned_checks import package_scripts

_HOOK_SETTINGS = (".pre-commit-config.yaml", "lefthook.yml", ".lefthook.yml")
_DOCKERFILES = in_any_folder("Dockerfile", "Dockerfile.*", "*.Dockerfile", "*.dockerfile", "Containerfile")
_SCRIPTS = (*in_any_folder("*.sh", "*.bash", "*.zsh", "*.ksh", ".envrc"), ".husky/*", ".githooks/*")
_SHELL_KEYS = ("run", "script", "before_script", "after_script", "command", "commands", "bash", "entry")
_SHEBANG = re.compile(r"#!.*\b(?:ba|da|z|k|a)?sh\b")


def is_ci(path: str) -> bool:
    return matches(path, CI_FILES)


def is_dockerfile(path: str) -> bool:
    return matches(path, _DOCKERFILES)


def extract_statements(version: FileVersion, text: str) -> list[ShellStatement]:
    """Return the shell statements in a file, or an empty list if it is not a kind of file that runs shell code."""
    path, name = version.path, file_name(version.path)
    if name == "package.json":
        scripts = list(package_scripts(text).values())
    elif name in MAKEFILES or name.endswith(".mk"):
        makefile = Makefile(text)
        lines = (line for recipe in makefile.recipes.values() for line in recipe)
        scripts = [_recipe_to_shell(makefile.expand(line)) for line in lines]
    elif is_dockerfile(path):
        scripts = list(_docker_run_commands(text))
    elif is_ci(path) or path in _HOOK_SETTINGS:
        scripts = [re.sub(r"\$\{\{.*?\}\}", "${VALUE}", script) for script in yaml_values(text, _SHELL_KEYS)]
    elif _SHEBANG.match(text) or (
        not text.startswith("#!") and (matches(path, _SCRIPTS) or _is_bare_executable(version))
    ):
        scripts = [text]
    else:
        scripts = []
    return [each for script in scripts for each in split_statements(script)]


def yaml_values(text: str, keys: tuple[str, ...]) -> Iterator[str]:
    """Yield the scalar values under these keys, at any depth.

    The YAML is read as parser events, so tags and aliases are never evaluated.
    """
    # For each open collection: whether it is a mapping, its parent key, and the key whose value comes next.
    levels: list[tuple[bool, str, list[str]]] = [(False, "", [])]
    try:
        for event in yaml.parse(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader)):
            if isinstance(event, yaml.CollectionEndEvent):
                levels.pop()
            elif isinstance(event, yaml.NodeEvent):
                is_mapping, key, pending_key = levels[-1]
                value = event.value if isinstance(event, yaml.ScalarEvent) else ""
                if is_mapping and not pending_key:
                    pending_key.append(value)
                elif (key := pending_key.pop() if is_mapping else key) in keys and value:
                    yield value
                if isinstance(event, yaml.CollectionStartEvent):
                    levels.append((isinstance(event, yaml.MappingStartEvent), key, []))
    except yaml.YAMLError:
        return


def _is_bare_executable(version: FileVersion) -> bool:
    """Return whether this is an executable without an extension, which the shell runs if it has no shebang."""
    return version.is_executable and "." not in file_name(version.path) and not file_name(version.path).isupper()


def _recipe_to_shell(line: str) -> str:
    return re.sub(r"(?<!\$)\$\((\w+)\)", r"${\1}", line.lstrip("@+- ")).replace("$$", "$")


def _docker_run_commands(text: str) -> Iterator[str]:
    joined = re.sub(r"\\[ \t]*\n", " ", re.sub(r"(?m)^[ \t]*#.*\n", "", text))
    for run in re.finditer(r"(?im)^[ \t]*(?:ONBUILD +)?RUN\s+(?:--\S+\s+)*(.*)", joined):
        if heredoc := HEREDOC.match(run[1]):
            yield joined[run.end() :].partition(f"\n{heredoc[1]}")[0]
            continue
        try:
            yield shlex.join(json.loads(run[1])) if run[1].startswith("[") else run[1]
        except (ValueError, TypeError):
            yield run[1]
