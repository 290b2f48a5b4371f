"""Detects a Makefile's target for tests."""

import re
from pathlib import Path

from lanes.settings.toolchain.files import read_text

MAKEFILES = ("GNUmakefile", "makefile", "Makefile")  # in the order in which make looks for them


def makefile_checks(root: Path) -> tuple[str, ...]:
    makefile = next(filter(None, (read_text(root / name) for name in MAKEFILES)), "")
    rules = re.findall(r"^([^\s#:=][^#:=\n]*):(?!:*=)", makefile, re.MULTILINE)
    targets = {target for rule in rules for target in rule.split()}
    return next(((f"make {target}",) for target in ("test", "check") if target in targets), ())
