"""Installed as a user would install it, the demo runs and lands work."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from tests.support.project import path_with_stand_ins

CHECKOUT = Path(__file__).resolve().parents[2]
PACKAGES = ("loop_tui", "lanes", "runners", "themes", "tui", "widgets")
# Read before any fixture changes it: pip finds its index and its certificates here, and fetches the build backend.
PIP_ENVIRONMENT = dict(os.environ, PIP_DISABLE_PIP_VERSION_CHECK="1")


def run(*command, **options):
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def pip(python, *args):
    run(sys.executable, "-m", "pip", "--python", python, *args, env=PIP_ENVIRONMENT, cwd=python.parent)


@pytest.fixture
def source(project):
    """A repository of the working tree's files, as they are now."""
    names = run(
        "git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=CHECKOUT, env=PIP_ENVIRONMENT
    )
    project.write({name: (CHECKOUT / name).read_bytes() for name in names.split("\0") if (CHECKOUT / name).is_file()})
    project.git("add", "--all")
    project.git("commit", "--quiet", "-m", "Copy the working tree")
    return project.root


def install(project, source, requirement):
    """Install into a new venv, check that all packages load from it, and return its `loop-tui` and how to start it."""
    home, temp = project.folder / "venv", project.folder / "temp"
    temp.mkdir()
    venv.create(home, symlinks=True)
    python = home / "bin/python"
    pip(python, "install", "--no-deps", "--no-compile", requirement)
    shutil.rmtree(source)

    # Borrow the dependencies. A folder added this way has its own .pth files ignored, the editable install's too.
    (site_packages,) = home.glob("lib/python*/site-packages")
    (site_packages / "dependencies.pth").write_text(sysconfig.get_path("purelib") + "\n")
    path = path_with_stand_ins(os.defpath + os.pathsep + _git_folder())
    options = {"env": project.env | {"PATH": path, "TMPDIR": str(temp)}, "cwd": temp}
    places = run(python, "-c", f"for name in {PACKAGES}: print(__import__(name).__file__)", **options).splitlines()
    assert [Path(place).is_relative_to(site_packages) for place in places] == [True] * len(PACKAGES), places
    return home / "bin/loop-tui", options


@pytest.mark.long
def test_it_installs_from_a_git_url(project, source):
    program, options = install(project, source, f"git+{source.as_uri()}")
    assert re.fullmatch(r"loop-tui [\d.]+\n", run(program, "--version", **options))


@pytest.mark.long
def test_the_demo_lands_work_when_installed_from_a_wheel(project, source):
    pip(Path(sys.executable), "wheel", "--no-deps", "--wheel-dir", project.scratch, source)
    program, options = install(project, source, *project.scratch.glob("*.whl"))
    temp = options["cwd"]

    demo = subprocess.run([program, "demo"], stdin=subprocess.DEVNULL, capture_output=True, text=True, **options)
    assert (demo.returncode, demo.stderr) == (0, "")
    assert "landed on main" in demo.stdout
    assert project.processes() == []
    assert list(temp.iterdir()) == []


def _git_folder():
    return str(Path(shutil.which("git")).parent)
