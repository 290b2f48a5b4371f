"""A public class name means one thing, so that a reader and a search find the right class."""

import re
from collections import defaultdict

from tests import ROOT


def test_no_public_class_name_is_used_twice():
    files = defaultdict(list)
    for package in ("lanes", "runners", "themes", "tui", "widgets"):
        for path in (ROOT / package).rglob("*.py"):
            for name in re.findall(r"(?m)^class ([A-Z]\w*)", path.read_text()):
                files[name].append(str(path.relative_to(ROOT)))
    assert files
    assert {name: paths for name, paths in files.items() if paths[1:]} == {}
