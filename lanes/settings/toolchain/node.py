"""Detects a JavaScript or TypeScript project, and whether it uses npm, pnpm, yarn or bun."""

import re
from pathlib import Path

import msgspec

from lanes.settings.toolchain.base import Linter, Toolchain
from lanes.settings.toolchain.files import existing_files, has_test_files, read_manifest, read_text

_LOCKS = {
    "pnpm-lock.yaml": "pnpm",
    "yarn.lock": "yarn",
    "package-lock.json": "npm",
    "npm-shrinkwrap.json": "npm",
    "bun.lock": "bun",
    "bun.lockb": "bun",
}
_RUN_TOOL = {"npm": "npx --no --", "pnpm": "pnpm exec", "yarn": "yarn run", "bun": "bun run"}  # none downloads it
_ESLINT_FILES = ("eslint.config.*", ".eslintrc*")
_BIOME_FILES = ("biome.json", "biome.jsonc")
DEPENDENCY_FILES = ("package.json", "pnpm-workspace.yaml", ".yarnrc.yml", "bunfig.toml", *_LOCKS)
SETTINGS_FILES = ("tsconfig.json",)
TEST_FILE = re.compile(r".*[._](test|spec)\.[jt]sx?")  # those that `bun test` runs


class _Scripts(msgspec.Struct, rename="kebab"):
    test: str = ""
    typecheck: str = ""
    # These are only offered, so one of another type is no error.
    lint: object = None
    type_check: object = None
    check_types: object = None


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


def detect(root: Path) -> Toolchain:
    package = read_manifest(root, "package.json", _Package)
    if package is None:
        return Toolchain()
    locked = [manager for name, manager in _LOCKS.items() if (root / name).is_file()]
    pnpm_workspace = (root / "pnpm-workspace.yaml").is_file()
    has_bunfig = (root / "bunfig.toml").is_file()
    manager = package.package_manager.partition("@")[0]
    if manager not in _LOCKS.values():
        manager = "pnpm" if pnpm_workspace else next(iter(locked), "bun" if has_bunfig else "npm")

    checks = []
    if package.scripts.test.strip() and "no test specified" not in package.scripts.test:
        checks.append("bun run test" if manager == "bun" else f"{manager} test")  # `bun test` ignores the script
    elif manager == "bun" and has_test_files(root, TEST_FILE, anywhere=True):
        checks.append("bun test")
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
        elif manager == "bun":
            setup.append(f"bun install {'--frozen-lockfile' if manager in locked else '--no-save'}")
        else:
            setup.append(f"{manager} install {'--frozen-lockfile' if manager in locked else '--no-lockfile'}")
    return Toolchain(tuple(checks), tuple(setup), tuple(scratch), tuple(caches), _linters(root, package, manager))


def installs_subfolders(root: Path) -> bool:
    """Return whether this is the root of a workspace, whose install serves the packages below it."""
    package = read_manifest(root, "package.json", _Package)
    return package is not None and (bool(package.workspaces) or (root / "pnpm-workspace.yaml").is_file())


def _linters(root: Path, package: _Package, manager: str) -> tuple[Linter, ...]:
    """Return the project's scripts for lint and types, or else the tools that it both installs and configures."""
    scripts, run_tool, lines = package.scripts, _RUN_TOOL[manager], []
    installed = package.dependencies.keys() | package.dev_dependencies.keys()
    if _only_reads(scripts.lint):
        lines.append(f"{manager} run lint")
    elif "eslint" in installed and existing_files(root, _ESLINT_FILES):
        lines.append(f"{run_tool} eslint .")
    elif "@biomejs/biome" in installed and existing_files(root, _BIOME_FILES):
        lines.append(f"{run_tool} biome lint .")

    if scripts.typecheck.strip():
        pass  # it is a check already
    elif _only_reads(scripts.type_check):
        lines.append(f"{manager} run type-check")
    elif _only_reads(scripts.check_types):
        lines.append(f"{manager} run check-types")
    elif "typescript" in installed and (tsconfig := read_text(root / "tsconfig.json")):
        # Only a build follows references, and a file that has them often includes nothing itself.
        tool = "vue-tsc" if "vue-tsc" in installed else "tsc"
        lines.append(f"{run_tool} {tool} {'--build' if 'references' in tsconfig else '--noEmit'}")
    return tuple(map(Linter, lines))


def _only_reads(script: object) -> bool:
    """Return whether the script exists, and neither fixes files nor watches them."""
    return isinstance(script, str) and bool(script.strip()) and not re.search(r"--(fix|write|apply|watch)", script)


def _is_modern_yarn(root: Path, package: _Package) -> bool:
    if package.package_manager.startswith("yarn@"):
        return not package.package_manager.startswith("yarn@1.")
    return (root / ".yarnrc.yml").is_file() or "\n__metadata:" in read_text(root / "yarn.lock")
