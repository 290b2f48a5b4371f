"""Says what a sandbox confines, for the operator."""

import os
from collections.abc import Iterable
from pathlib import Path

from msgspec import Struct

from lanes.util.shell_paths import real_path
from runners.sandbox import landlock
from runners.sandbox.environment import withheld_variables
from runners.sandbox.policy import Sandbox, is_inside

_MAX_NAMED_FILES = 8


class SandboxDescription(Struct, frozen=True):
    """What a sandbox confines. Paths in the home folder begin with `~`."""

    is_wanted: bool
    is_available: bool  # the kernel has Landlock
    confines_signals: bool
    confines_truncation: bool
    writable: tuple[str, ...]  # besides the workspace and devices
    hidden: tuple[str, ...]
    readable_credentials: tuple[str, ...]  # package settings that stay readable although `read` does not name them
    withheld: tuple[str, ...]  # the names of variables in our own environment
    never_passed: tuple[str, ...]  # those of them that `pass_env` cannot pass


def describe(sandbox: Sandbox) -> SandboxDescription:
    """Describe the sandbox, and change nothing. For an agent's, pass the result of `Sandbox.for_agent`."""
    abi = landlock.abi_version() if sandbox.is_enabled else 0
    writable = [path for path in sandbox.write if path in (*sandbox.make, sandbox.temp) or os.path.isdir(path)]  # noqa: PTH112
    withheld = tuple(withheld_variables(os.environ, sandbox))
    chosen = (*sandbox.read, *sandbox.hide)
    return SandboxDescription(
        sandbox.is_enabled,
        landlock.is_available(),
        abi >= landlock.SIGNALS_ABI,
        abi >= landlock.TRUNCATE_ABI,
        _outermost(path for path in writable if path.parent != Path("/dev")),
        _hidden_names(sandbox),
        _outermost(path for path in sandbox.needed_with_credentials if not is_inside(path, chosen)),
        withheld,
        tuple(name for name in withheld if name in sandbox.never_passed),
    )


def _hidden_names(sandbox: Sandbox) -> tuple[str, ...]:
    """Name the hidden paths. A checkout may have hundreds of secret-shaped files, so the first few stand for them."""
    hidden = sandbox.hidden
    unnamed = set(sandbox.secret_files[_MAX_NAMED_FILES:]).intersection(hidden)
    more = [f"{len(unnamed)} more of the checkout's secret files"] if unnamed else []
    return *_outermost(path for path in hidden if path not in unnamed), *more


def _outermost(paths: Iterable[Path]) -> tuple[str, ...]:
    unique = list(dict.fromkeys(paths))
    return tuple(with_tilde(path) for path in unique if not is_inside(path.parent, unique))


def with_tilde(path: Path) -> str:
    """Return the path as the operator would write it in the settings."""
    home = real_path(Path.home())
    return str("~" / path.relative_to(home)) if is_inside(path, [home]) else str(path)
