"""Detects a Rust project."""

from pathlib import Path

import msgspec

from lanes.settings.toolchain.base import Linter, Toolchain
from lanes.settings.toolchain.files import existing_files, read_manifest, read_text

DEPENDENCY_FILES = ("Cargo.toml", "Cargo.lock")
SETTINGS_FILES = ("clippy.toml", ".clippy.toml")


class _Cargo(msgspec.Struct):
    workspace: dict[str, object] | None = None


def detect(root: Path) -> Toolchain:
    cargo = read_manifest(root, "Cargo.toml", _Cargo)
    if cargo is None:
        return Toolchain()
    scope = "" if cargo.workspace is None else " --workspace"
    has_clippy = existing_files(root, SETTINGS_FILES) or "lints.clippy" in read_text(root / "Cargo.toml")
    return Toolchain(
        checks=(f"cargo test{scope}",),
        scratch=("/target/",) if (root / "Cargo.lock").is_file() else ("/target/", "/Cargo.lock"),
        caches=("target",),
        linters=(Linter(f"cargo clippy{scope} -- -D warnings"),) if has_clippy else (),
    )
