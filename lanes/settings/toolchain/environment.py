"""Builds the environment in which commands run a workspace's code and use its dependencies."""

import os
from collections.abc import Mapping
from pathlib import Path

from lanes.util.shell_paths import real_path

# Each of these sends an install or a build to a place outside the workspace.
_REDIRECTING_VARIABLES = (
    *("VIRTUAL_ENV", "PIP_PREFIX", "PIP_PYTHON", "PIP_ROOT", "PIP_TARGET", "PIP_USER"),
    *("UV_PROJECT", "UV_PROJECT_ENVIRONMENT", "UV_SYSTEM_PYTHON", "UV_WORKING_DIR"),
    *("PDM_PROJECT", "PDM_PYTHON", "PIPENV_PIPFILE", "PIPENV_CUSTOM_VENV_NAME"),
    *("CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR"),
)
# These make each package manager use the workspace's `.venv`.
_IN_PROJECT_VARIABLES = {
    **dict.fromkeys(("POETRY_VIRTUALENVS_CREATE", "POETRY_VIRTUALENVS_IN_PROJECT"), "true"),
    **dict.fromkeys(("PDM_USE_VENV", "PDM_VENV_IN_PROJECT", "PDM_VENV_WITH_PIP", "PDM_IGNORE_ACTIVE_VENV"), "1"),
    **dict.fromkeys(("PIPENV_VENV_IN_PROJECT", "PIPENV_IGNORE_VIRTUALENVS"), "1"),
}


def workspace_environment(inherited: Mapping[str, str], checkout: Path, workspace: Path) -> dict[str, str]:
    """Return the operator's environment, changed so that commands run the workspace's code and not the checkout's."""
    venv = workspace / ".venv"
    has_venv = venv.is_dir()
    active_bin = real_path(Path(inherited["VIRTUAL_ENV"], "bin")) if inherited.get("VIRTUAL_ENV") else None
    environment = {name: value for name, value in inherited.items() if name not in _REDIRECTING_VARIABLES}
    environment |= {**_IN_PROJECT_VARIABLES, "PWD": str(workspace)}

    real_folders = real_path(checkout), real_path(workspace)

    def repoint(entry: str) -> str:
        real = real_path(entry)
        in_checkout, in_workspace = map(real.is_relative_to, real_folders)
        moves = in_checkout and not in_workspace and Path(entry).is_absolute()
        return str(workspace / real.relative_to(real_folders[0])) if moves else entry

    for name in ("PYTHONPATH", "NODE_PATH", "GOWORK"):
        if name in environment:
            entries = environment[name].split(os.pathsep)
            environment[name] = os.pathsep.join(map(repoint, entries))

    path = [str(venv / "bin")] if has_venv else []
    for entry in inherited.get("PATH", os.defpath).split(os.pathsep):
        if not active_bin or real_path(entry) != active_bin:
            path.append(repoint(entry))
        elif not has_venv:
            path.append(entry)  # so that the workspace's venv is made with the operator's Python
    environment["PATH"] = os.pathsep.join(dict.fromkeys(path))
    if has_venv:
        environment["VIRTUAL_ENV"] = str(venv)
    return environment
