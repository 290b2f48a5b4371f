"""Builds the lines that give a Python project its `.venv`, with uv, Poetry, PDM, Pipenv or pip."""

import shlex
from collections.abc import Sequence
from pathlib import Path

from lanes.settings.toolchain.files import TEST_NAMES, test_names_among
from lanes.settings.toolchain.python.hatch_and_tox import hatch_environment, tox_environment
from lanes.settings.toolchain.python.manifest import Pyproject, group_requirements, requirement_files

_PIP_INSTALL = (".venv/bin/python", "-m", "pip", "install", "-q")  # by path, so never the operator's pip
_UV_INSTALL = ("uv", "pip", "install", "-q", "--python", ".venv")


def setup_lines(root: Path, pyproject: Pyproject, tools: Sequence[str]) -> tuple[str, ...]:
    """Return the lines that install the project's dependencies, and the `tools` that the checks need."""
    if (root / "uv.lock").is_file():
        own = _uv_setup(pyproject)
    elif (root / "poetry.lock").is_file():
        own = _poetry_setup(pyproject)
    elif (root / "pdm.lock").is_file():
        own = ("pdm install --frozen-lockfile",)  # a lock file that is out of date is resolved anew, but not written
    elif (root / "Pipfile").is_file() and (root / "Pipfile.lock").is_file():
        own = ("pipenv install --dev --deploy",)
    elif (root / "Pipfile").is_file() and not requirement_files(root):
        own = ("pipenv install --dev --skip-lock",)
    else:
        return _pip_setup(root, pyproject, tools)
    return *own, install_line(root, tools)


def install_line(root: Path, requirements: Sequence[str]) -> str:
    """Return the line that adds packages to the `.venv`. One that is there keeps its version."""
    return shlex.join([*(_UV_INSTALL if (root / "uv.lock").is_file() else _PIP_INSTALL), *requirements])


def _uv_setup(pyproject: Pyproject) -> tuple[str, ...]:
    sync = ["uv sync --locked"]
    sync += ["--all-packages"] if pyproject.tool.uv.workspace is not None else []
    sync += [f"--extra {name}" for name in pyproject.test_extras]
    sync += [f"--group {name}" for name in test_names_among(pyproject.dependency_groups)]
    return (" ".join(sync),)


def _poetry_setup(pyproject: Pyproject) -> tuple[str, ...]:
    install = ["env -u CONDA_PREFIX poetry install --no-interaction"]  # poetry would take an active conda environment
    install += [f"--extras {name}" for name in pyproject.test_extras]
    install += [f"--with {name}" for name in test_names_among(pyproject.tool.poetry.group, pyproject.dependency_groups)]
    return (" ".join(install),)


def _pip_setup(root: Path, pyproject: Pyproject, tools: Sequence[str]) -> tuple[str, ...]:
    project = pyproject.project
    hatch, tox = hatch_environment(root, pyproject), tox_environment(root, pyproject)
    if _is_installable(root, pyproject):
        # Extras that only a build can reveal are requested by their usual names. pip only warns of an unknown one.
        known = project and "optional-dependencies" not in project.dynamic
        extras = ",".join(
            dict.fromkeys([*(pyproject.test_extras if known else TEST_NAMES), *hatch.extras, *tox.extras])
        )
        # Without PEP 517 an older pip keeps the metadata in the source tree, where cleaning removes it.
        own = ["--use-pep517", "-e", f".[{extras}]" if extras else "."]
    else:
        own = project.dependencies if project else []
    # One line a file: a file with hashes cannot share a command with anything unhashed.
    installs = [["-r", name] for name in dict.fromkeys([*requirement_files(root), *tox.files])]
    grouped = group_requirements(pyproject, [*TEST_NAMES, *hatch.groups, *tox.groups])
    installs.append([*own, *dict.fromkeys([*grouped, *(hatch.requirements or tox.requirements), *tools])])
    return "python3 -m venv .venv", *(shlex.join([*_PIP_INSTALL, *arguments]) for arguments in installs)


def _is_installable(root: Path, pyproject: Pyproject) -> bool:
    project, tool = pyproject.project, pyproject.tool
    if not (tool.uv.package and tool.poetry.package_mode):
        return False
    if pyproject.build_system or (root / "setup.py").is_file():
        return True
    # A bare [project] is often a folder of scripts, which setuptools refuses to build.
    return project is not None and any(
        (project.scripts, project.dynamic, project.optional_dependencies, tool.setuptools, (root / "src").is_dir())
    )
