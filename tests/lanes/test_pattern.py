import gc
import pkgutil
import re
from importlib import import_module

import lanes
import runners
from lanes.pattern import Pattern


def test_every_pattern_compiles():
    for package in (lanes, runners):
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            import_module(module.name)
    gc.unfreeze()  # a command that ran in this process has hidden what was there
    patterns = [each for each in gc.get_objects() if type(each) is Pattern]
    assert len(patterns) > 100
    assert all(isinstance(each.compiled, re.Pattern) for each in patterns)
