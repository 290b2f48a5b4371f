"""Detects a repository's checks and set-up from its files. It runs none of them, because the viewer uses it too."""

import os
import re
import shlex
from collections.abc import Iterable, Mapping
from itertools import islice
from pathlib import Path
from typing import Annotated, TypeVar

import msgspec

from lanes.repo.git import Git
from lanes.util.errors import FileError
from lanes.util.files import write_bytes
from lanes.util.globs import matches

_Manifest = TypeVar("_Manifest")

_TEST_NAMES = ("test", "tests", "testing", "dev")
_TEST_FILE = re.compile(r"(test_.*|.*_test)\.py")
_MAX_SEARCHED_FOLDERS = 2000  # a huge tree must not stall the screen
_PYTEST_SECTIONS = {"setup.cfg": "[tool:pytest]", "tox.ini": "[pytest]"}
_MAKEFILES = ("GNUmakefile", "makefile", "Makefile")  # in the order in which make looks for them
_PYTEST_FILES = ("pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml")
_PIP_INSTALL = (".venv/bin/python", "-m", "pip", "install", "-q")  # by path, so never the operator's pip
_REQUIREMENTS = ("requirements*.txt", "*-requirements.txt", "requirements/*.txt", "tests/requirements.txt")
_NODE_LOCKS = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "package-lock.json": "npm", "npm-shrinkwrap.json": "npm"}
DEPENDENCY_FILES = (
    *("pyproject.toml", "setup.py", "setup.cfg", "uv.lock", "poetry.lock", ".python-version", *_REQUIREMENTS),
    *("package.json", "pnpm-workspace.yaml", ".yarnrc.yml", *_NODE_LOCKS),
    *("Cargo.toml", "Cargo.lock", "go.mod", "go.sum"),
)
# Each of these sends an install or a build to a place outside the workspace.
_REDIRECTING_VARIABLES = (
    *("VIRTUAL_ENV", "PIP_PREFIX", "PIP_PYTHON", "PIP_ROOT", "PIP_TARGET", "PIP_USER"),
    *("UV_PROJECT", "UV_PROJECT_ENVIRONMENT", "UV_SYSTEM_PYTHON", "UV_WORKING_DIR"),
    *("CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR"),
)


class Toolchain(msgspec.Struct, frozen=True):
    """The checks and set-up that a repository needs, and the files that they leave behind."""

    checks: tuple[str, ...] = ()  # shell lines that must pass
    setup: tuple[str, ...] = ()  # shell lines that give a worktree its own environment; safe to run again
    scratch: tuple[str, ...] = ()  # gitignore patterns for what set-up and checks leave behind
    caches: tuple[str, ...] = ()  # top-level folders to keep when the workspace is cleaned


def detect_toolchain(root: Path) -> Toolchain:
    """Detect every toolchain in the repository and merge them. Raises FileError for an unreadable manifest."""
    try:
        found = [
            _detect_submodules(root),
            _detect_python(root),
            _detect_node(root),
            _detect_cargo(root),
            _detect_go(root),
        ]
        checks = tuple(line for each in found for line in each.checks) or _makefile_checks(root)
    except OSError as error:
        raise FileError(os.path.relpath(error.filename or root, root), error.strerror or str(error)) from error
    return Toolchain(
        checks=checks,
        setup=tuple(line for each in found for line in each.setup),
        scratch=tuple(pattern for each in found for pattern in each.scratch),
        caches=tuple(folder for each in found for folder in each.caches),
    )


def detect_toolchain_at(git: Git, commit: str) -> Toolchain:
    """Detect the toolchain of a commit that is not checked out, from a copy of its manifests and some file names."""
    import tempfile

    paths = git.list_paths("ls-tree", "-r", "-z", "--name-only", commit)
    shallow = [path for path in paths if path.count("/") < 2][:_MAX_SEARCHED_FOLDERS]
    tests = [path for path in paths if _TEST_FILE.fullmatch(path.rpartition("/")[2])][:50]
    is_read = (*DEPENDENCY_FILES, *_MAKEFILES, *_PYTEST_SECTIONS)
    with tempfile.TemporaryDirectory() as folder:
        for path in {*shallow, *tests}:
            write_bytes(Path(folder, path), git.read_file(commit, path) or b"" if matches(path, is_read) else b"")
        return detect_toolchain(Path(folder))


def watched_paths(root: Path) -> list[Path]:
    """Return the files and folders in which a change calls for detecting the toolchain again."""
    return [root, *(root / name for name in ("tests", *_MAKEFILES, *_PYTEST_SECTIONS)), *dependency_files(root)]


def dependency_files(root: Path) -> list[Path]:
    """Return the manifests and lock files whose change calls for a new set-up."""
    return _existing_files(root, DEPENDENCY_FILES)


def workspace_environment(inherited: Mapping[str, str], checkout: Path, workspace: Path) -> dict[str, str]:
    """Return the operator's environment, changed so that commands run the workspace's code and not the checkout's."""
    venv = workspace / ".venv"
    has_venv = venv.is_dir()
    active_bin = _real_path(Path(inherited["VIRTUAL_ENV"], "bin")) if inherited.get("VIRTUAL_ENV") else None
    environment = {name: value for name, value in inherited.items() if name not in _REDIRECTING_VARIABLES}
    environment |= {"POETRY_VIRTUALENVS_CREATE": "true", "POETRY_VIRTUALENVS_IN_PROJECT": "true", "PWD": str(workspace)}

    real_folders = _real_path(checkout), _real_path(workspace)

    def repoint(entry: str) -> str:
        real = _real_path(entry)
        in_checkout, in_workspace = map(real.is_relative_to, real_folders)
        moves = in_checkout and not in_workspace and Path(entry).is_absolute()
        return str(workspace / real.relative_to(real_folders[0])) if moves else entry

    for name in ("PYTHONPATH", "NODE_PATH", "GOWORK"):
        if name in environment:
            entries = environment[name].split(os.pathsep)
            environment[name] = os.pathsep.join(map(repoint, entries))

    path = [str(venv / "bin")] if has_venv else []
    for entry in inherited.get("PATH", os.defpath).split(os.pathsep):
        if not active_bin or _real_path(entry) != active_bin:
            path.append(repoint(entry))
        elif not has_venv:
            path.append(entry)  # so that the workspace's venv is made with the operator's Python
    environment["PATH"] = os.pathsep.join(dict.fromkeys(path))
    if has_venv:
        environment["VIRTUAL_ENV"] = str(venv)
    return environment


def _real_path(path: str | Path) -> Path:
    return Path(os.path.realpath(path))  # Path.resolve raises on a loop of links


# These become arguments, so one must not look like an option or contain a NUL.
_Requirement = Annotated[str, msgspec.Meta(pattern=r"\A\s*\w[^\x00]*\Z")]


class _IncludedGroup(msgspec.Struct, rename="kebab"):
    include_group: str


class _Project(msgspec.Struct, rename="kebab"):
    dependencies: list[_Requirement] = []
    optional_dependencies: dict[str, object] = {}
    scripts: dict[str, object] = {}
    dynamic: list[str] = []


class _Poetry(msgspec.Struct, rename="kebab"):
    package_mode: bool = True
    extras: dict[str, object] = {}
    group: dict[str, object] = {}


class _Uv(msgspec.Struct):
    package: bool = True
    workspace: dict[str, object] | None = None


class _Tools(msgspec.Struct):
    poetry: _Poetry = msgspec.field(default_factory=_Poetry)
    uv: _Uv = msgspec.field(default_factory=_Uv)
    pytest: dict[str, object] | None = None
    setuptools: dict[str, object] | None = None


class _Pyproject(msgspec.Struct, rename="kebab"):
    project: _Project | None = None
    build_system: dict[str, object] | None = None
    dependency_groups: dict[str, list[_Requirement | _IncludedGroup]] = {}
    tool: _Tools = msgspec.field(default_factory=_Tools)

    @property
    def test_extras(self) -> list[str]:
        return _test_names_among(self.project.optional_dependencies if self.project else (), self.tool.poetry.extras)


def _detect_python(root: Path) -> Toolchain:
    pyproject = _read_manifest(root, "pyproject.toml", _Pyproject) or _Pyproject()
    declared = bool(pyproject.project or pyproject.build_system or _existing_files(root, ("setup.py", "poetry.lock")))
    declared = declared or bool(_requirement_files(root))
    tested = _configures_pytest(root, pyproject) or _has_test_files(root, anywhere=declared)
    if not (declared or tested):
        return Toolchain()
    if (root / "uv.lock").is_file():
        setup = _uv_setup(pyproject)
    elif (root / "poetry.lock").is_file():
        setup = _poetry_setup(pyproject)
    else:
        setup = _pip_setup(root, pyproject)
    return Toolchain(
        checks=("python -m pytest -q",) if tested else (),  # -m puts a flat project's modules on the path
        setup=setup,
        scratch=(".venv/", "__pycache__/", "*.egg-info/", ".pytest_cache/", ".coverage"),
        caches=(".venv",),
    )


def _configures_pytest(root: Path, pyproject: _Pyproject) -> bool:
    in_shared_file = any(section in _read_text(root / name) for name, section in _PYTEST_SECTIONS.items())
    return in_shared_file or pyproject.tool.pytest is not None or bool(_existing_files(root, _PYTEST_FILES))


def _has_test_files(root: Path, *, anywhere: bool) -> bool:
    for folder, subfolders, files in islice(os.walk(root), _MAX_SEARCHED_FOLDERS):
        if "pyvenv.cfg" in files:
            subfolders.clear()
        elif any(_TEST_FILE.fullmatch(name) for name in files):
            return True
        elif Path(folder) == root and not anywhere:
            subfolders[:] = _test_names_among(subfolders)
        else:
            searched = (name for name in subfolders if name[0] != "." and name not in ("node_modules", "build", "dist"))
            subfolders[:] = sorted(searched, key=lambda name: name not in _TEST_NAMES)
    return False


def _uv_setup(pyproject: _Pyproject) -> tuple[str, ...]:
    sync = ["uv sync --locked"]
    sync += ["--all-packages"] if pyproject.tool.uv.workspace is not None else []
    sync += [f"--extra {name}" for name in pyproject.test_extras]
    sync += [f"--group {name}" for name in _test_names_among(pyproject.dependency_groups)]
    return " ".join(sync), "uv pip install -q --python .venv pytest"


def _poetry_setup(pyproject: _Pyproject) -> tuple[str, ...]:
    install = ["env -u CONDA_PREFIX poetry install --no-interaction"]  # poetry would take an active conda environment
    install += [f"--extras {name}" for name in pyproject.test_extras]
    install += [
        f"--with {name}" for name in _test_names_among(pyproject.tool.poetry.group, pyproject.dependency_groups)
    ]
    return " ".join(install), shlex.join([*_PIP_INSTALL, "pytest"])


def _pip_setup(root: Path, pyproject: _Pyproject) -> tuple[str, ...]:
    project = pyproject.project
    if _is_installable(root, pyproject):
        # Extras that only a build can reveal are asked for blindly: pip merely warns of an unknown one.
        known = project and "optional-dependencies" not in project.dynamic
        extras = ",".join(pyproject.test_extras if known else _TEST_NAMES)
        # Without PEP 517 an older pip keeps the metadata in the source tree, where cleaning removes it.
        own = ["--use-pep517", "-e", f".[{extras}]" if extras else "."]
    else:
        own = project.dependencies if project else []
    # One line a file: a file with hashes cannot share a command with anything unhashed.
    installs = [["-r", name] for name in _requirement_files(root)]
    installs.append([*own, *dict.fromkeys([*_group_requirements(pyproject), "pytest"])])
    return "python3 -m venv .venv", *(shlex.join([*_PIP_INSTALL, *arguments]) for arguments in installs)


def _is_installable(root: Path, pyproject: _Pyproject) -> bool:
    project, tool = pyproject.project, pyproject.tool
    if not (tool.uv.package and tool.poetry.package_mode):
        return False
    if pyproject.build_system or (root / "setup.py").is_file():
        return True
    # A bare [project] is often a folder of scripts, which setuptools refuses to build.
    return project is not None and any(
        (project.scripts, project.dynamic, project.optional_dependencies, tool.setuptools, (root / "src").is_dir())
    )


def _group_requirements(pyproject: _Pyproject) -> list[str]:
    """Return the requirements of the test dependency groups. The pip in a new venv may be too old for --group."""
    groups = {_normalise_group(name): entries for name, entries in pyproject.dependency_groups.items()}
    wanted, requirements = _test_names_among(groups), []
    while wanted:
        for entry in groups.pop(wanted.pop(0), []):  # each is taken once, so a cycle ends
            if isinstance(entry, str):
                requirements.append(entry)
            else:
                wanted.append(_normalise_group(entry.include_group))
    return requirements


def _normalise_group(group: str) -> str:
    return re.sub(r"[-_.]+", "-", group).lower()


def _requirement_files(root: Path) -> list[str]:
    """Return the main requirements file and those for tests. Others (docs, gpu) are often heavy or conflict."""
    names = [path.relative_to(root).as_posix() for path in _existing_files(root, _REQUIREMENTS)]
    usual = {"requirements", "txt", "base", "common", *_TEST_NAMES}
    return [name for name in names if usual.issuperset(re.split(r"[-_./]", name))]


def _test_names_among(*groups: Iterable[str]) -> list[str]:
    """Return those of the names that are conventionally used for tests, such as `test` and `dev`."""
    names = set[str]().union(*groups)
    return [name for name in _TEST_NAMES if name in names]


class _Scripts(msgspec.Struct):
    test: str = ""
    typecheck: str = ""


class _Package(msgspec.Struct, rename="camel"):
    scripts: _Scripts = msgspec.field(default_factory=_Scripts)
    package_manager: str = ""
    dependencies: dict[str, object] = {}
    dev_dependencies: dict[str, object] = {}
    optional_dependencies: dict[str, object] = {}
    peer_dependencies: dict[str, object] = {}
    workspaces: list[object] | dict[str, object] = []

    @property
    def has_dependencies(self) -> bool:
        own = (self.dependencies, self.dev_dependencies, self.optional_dependencies, self.peer_dependencies)
        return any(own) or bool(self.workspaces)


def _detect_node(root: Path) -> Toolchain:
    package = _read_manifest(root, "package.json", _Package)
    if package is None:
        return Toolchain()
    locked = [manager for name, manager in _NODE_LOCKS.items() if (root / name).is_file()]
    pnpm_workspace = (root / "pnpm-workspace.yaml").is_file()
    manager = package.package_manager.partition("@")[0]
    if manager not in _NODE_LOCKS.values():
        manager = "pnpm" if pnpm_workspace else next(iter(locked), "npm")

    checks = []
    if package.scripts.test.strip() and "no test specified" not in package.scripts.test:
        checks.append(f"{manager} test")
    if package.scripts.typecheck.strip():
        checks.append(f"{manager} run typecheck")

    setup, scratch, caches = [], ["node_modules/", "*.tsbuildinfo"], ["node_modules"]
    if manager == "yarn" and _is_modern_yarn(root, package):
        # Modern yarn runs no script before an install, and cannot install without writing a lock file.
        setup.append("yarn install --immutable" if manager in locked else "yarn install --no-immutable")
        scratch += ["/.pnp.*", "/.yarn/install-state.gz", "/.yarn/unplugged/"]
        scratch += [] if manager in locked else ["/yarn.lock"]
        caches += [".yarn", ".pnp.cjs", ".pnp.loader.mjs"] + ([] if manager in locked else ["yarn.lock"])
    elif package.has_dependencies or pnpm_workspace:
        if manager == "npm":
            setup.append("npm ci" if manager in locked else "npm install --no-package-lock")
        else:
            setup.append(f"{manager} install {'--frozen-lockfile' if manager in locked else '--no-lockfile'}")
    return Toolchain(tuple(checks), tuple(setup), tuple(scratch), tuple(caches))


def _is_modern_yarn(root: Path, package: _Package) -> bool:
    if package.package_manager.startswith("yarn@"):
        return not package.package_manager.startswith("yarn@1.")
    return (root / ".yarnrc.yml").is_file() or "\n__metadata:" in _read_text(root / "yarn.lock")


class _Cargo(msgspec.Struct):
    workspace: dict[str, object] | None = None


def _detect_cargo(root: Path) -> Toolchain:
    cargo = _read_manifest(root, "Cargo.toml", _Cargo)
    if cargo is None:
        return Toolchain()
    return Toolchain(
        checks=("cargo test" if cargo.workspace is None else "cargo test --workspace",),
        scratch=("/target/",) if (root / "Cargo.lock").is_file() else ("/target/", "/Cargo.lock"),
        caches=("target",),
    )


def _detect_submodules(root: Path) -> Toolchain:
    return Toolchain(setup=("git submodule update --init --recursive",) if (root / ".gitmodules").is_file() else ())


def _detect_go(root: Path) -> Toolchain:
    return Toolchain(checks=("go test ./...",) if (root / "go.mod").is_file() else ())


def _makefile_checks(root: Path) -> tuple[str, ...]:
    makefile = next(filter(None, (_read_text(root / name) for name in _MAKEFILES)), "")
    rules = re.findall(r"^([^\s#:=][^#:=\n]*):(?!:*=)", makefile, re.MULTILINE)
    targets = {target for rule in rules for target in rule.split()}
    return next(((f"make {target}",) for target in ("test", "check") if target in targets), ())


def _existing_files(root: Path, patterns: Iterable[str]) -> list[Path]:
    found = (path for pattern in patterns for path in (root.glob(pattern) if "*" in pattern else [root / pattern]))
    return sorted({path for path in found if os.path.isfile(path)})  # noqa: PTH113 (Path.is_file raises on EACCES)


def _read_text(path: Path) -> str:
    return path.read_text("utf-8-sig", errors="replace") if path.is_file() else ""


def _read_manifest(root: Path, name: str, shape: type[_Manifest]) -> _Manifest | None:
    if not (root / name).is_file():
        return None
    try:
        text = (root / name).read_text("utf-8-sig")
        if name.endswith(".json"):
            return msgspec.json.decode(text, type=shape)
        import tomllib

        return msgspec.convert(tomllib.loads(text), shape)
    except (ValueError, msgspec.DecodeError, RecursionError) as error:
        raise FileError(name, str(error)) from error
