import subprocess
import sys

# In a process of its own, so that every module is imported anew.
SCRIPT = """
import gc, importlib, pkgutil, lanes, runners
from lanes.pattern import Pattern
for package in (lanes, runners):
    for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
        importlib.import_module(module.name)
print(len([each.compiled for each in gc.get_objects() if type(each) is Pattern]))
"""


def test_every_pattern_compiles():
    assert int(subprocess.check_output([sys.executable, "-c", SCRIPT])) > 100
