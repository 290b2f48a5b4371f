"""Detects a Python project: its test runner, its package manager and its linters."""

import re
from pathlib import Path

from lanes.settings.toolchain.base import Linter, Toolchain, in_folder
from lanes.settings.toolchain.files import existing_files, has_test_files, read_manifest, read_text
from lanes.settings.toolchain.python import hatch_and_tox, linters
from lanes.settings.toolchain.python.install import setup_lines
from lanes.settings.toolchain.python.manifest import REQUIREMENTS, Pyproject, requirement_files

_PYTEST_SECTIONS = {"setup.cfg": "[tool:pytest]", "tox.ini": "[pytest]"}
_PYTEST_FILES = ("pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml")
_LOCKS = ("uv.lock", "poetry.lock", "pdm.lock", "Pipfile.lock")
_NEEDS_TOX = re.compile(r"runtests|django|manage\.py|stestr|\btrial\b", re.IGNORECASE)  # bare pytest cannot do these
_SCRATCH = (".venv/", "__pycache__/", "*.egg-info/", ".pytest_cache/", ".coverage")
DEPENDENCY_FILES = ("pyproject.toml", "setup.py", "setup.cfg", "Pipfile", ".python-version", *_LOCKS, *REQUIREMENTS)
SETTINGS_FILES = ("manage.py", *hatch_and_tox.FILES, *linters.FILES)
USE_OWN_VENV = 'export PATH="$PWD/.venv/bin:$PATH" && '  # only the `.venv` at the root is on the PATH by itself
TEST_FILE = re.compile(r"(test_.*|.*_test)\.py")


def detect(root: Path) -> Toolchain:
    pyproject = read_manifest(root, "pyproject.toml", Pyproject) or Pyproject()
    has_manifest = existing_files(root, ("setup.py", "poetry.lock", "Pipfile")) or requirement_files(root)
    declared = bool(pyproject.project or pyproject.build_system or has_manifest)
    check, runner = _test_runner(root, pyproject, declared=declared)
    if not (declared or check):
        return Toolchain()
    scratch, caches = [*_SCRATCH], [".venv"]
    if (root / "pdm.lock").is_file():
        scratch += [".pdm-python", ".pdm-build/"]
        caches.append(".pdm-python")
    if runner == "tox":
        scratch.append(".tox/")
    return Toolchain(
        checks=(check,) if check else (),
        setup=setup_lines(root, pyproject, [runner]),
        scratch=tuple(scratch),
        caches=tuple(caches),
        linters=linters.find_linters(root, pyproject),
    )


def detect_in_subfolder(folder: Path) -> Toolchain:
    """Detect a project whose `.venv` is not the workspace's, so that its checks have to put that on the PATH."""
    found = detect(folder)
    return Toolchain(
        checks=tuple(USE_OWN_VENV + line for line in found.checks),
        setup=found.setup,
        scratch=found.scratch,
        caches=found.caches,
        linters=tuple(Linter(USE_OWN_VENV + each.check, each.setup) for each in found.linters),
    )


def _test_runner(root: Path, pyproject: Pyproject, *, declared: bool) -> tuple[str | None, str]:
    """Return the check, or None if there are no tests, and the package that it needs."""
    configured = _configures_pytest(root, pyproject)
    tested = configured or has_test_files(root, TEST_FILE, anywhere=declared)
    prefers_pytest = configured or existing_files(root, ("conftest.py", "*/conftest.py"))
    if not prefers_pytest and (folder := _django_folder(root, pyproject, declared=declared)):
        return in_folder(folder, "python manage.py test --noinput"), "django"
    commands = "" if configured else hatch_and_tox.tox_environment(root, pyproject).commands
    if _NEEDS_TOX.search(commands) or (commands and declared and not tested and "pytest" not in commands):
        return "python -m tox -e py", "tox"
    return "python -m pytest -q" if tested else None, "pytest"  # -m puts a flat project's modules on the path


def _configures_pytest(root: Path, pyproject: Pyproject) -> bool:
    in_shared_file = any(section in read_text(root / name) for name, section in _PYTEST_SECTIONS.items())
    return in_shared_file or pyproject.tool.pytest is not None or bool(existing_files(root, _PYTEST_FILES))


def _django_folder(root: Path, pyproject: Pyproject, *, declared: bool) -> str | None:
    """Return the folder with Django's `manage.py`. In a library, one below the root is only an example site's."""
    is_site = declared and not (pyproject.build_system or (root / "setup.py").is_file())
    scripts = existing_files(root, ["manage.py"]) or existing_files(root, ["*/manage.py"] if is_site else [])
    folders = (script.parent.relative_to(root).as_posix() for script in scripts if "django" in read_text(script))
    return next((folder for folder in folders if re.fullmatch(r"\.|\w[\w.-]*", folder)), None)
