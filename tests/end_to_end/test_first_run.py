"""From a plain repository to landed work, with a typed goal and Enter."""

import json
import os
import subprocess
import sys

import pytest

from tests.support.programs import require, require_landlock
from tests.support.project import LOOP_TUI, PRELUDE
from tests.support.screen import row
from tests.support.terminal import Terminal

# Found as `claude`, so that the repository needs no settings. Its first run breaks the code and its second mends it.
AGENT = """
if [ $N = 1 ]; then commit {path} '{broken}'; else commit {path} '{mended}'; echo Built. > DONE.md; fi
result 0.25
"""
PYPROJECT = """\
[build-system]
requires = ["setuptools"]
build-backend = "setuptools.build_meta"

[project]
name = "shop"
version = "1"
"""


def first_run(project, detected, **edit):
    require_landlock()  # without it, the screen asks one more question
    agent = project.scratch / "claude"
    agent.write_text(PRELUDE + AGENT.format(**edit))
    agent.chmod(0o755)
    project.env["PATH"] = f"{project.scratch}:{project.env['PATH']}"
    with Terminal([LOOP_TUI], project.env, project.root, (100, 30)) as terminal:
        assert detected in terminal.wait_for("Begin a loop")
        terminal.type("Add a discount")
        terminal.press("Enter")
        terminal.wait_for(lambda screen: "next in" in row(screen, "main"), timeout=200)
        assert [run["verdict"] for run in project.runs()] == ["failed_checks"]
        assert edit["broken"] not in project.read(edit["path"])
        terminal.press("n")
        terminal.wait_for(lambda screen: "✓ done" in row(screen, "main"))
    assert project.read(edit["path"]) == edit["mended"] + "\n"
    assert "Add a discount" in project.prompt(1)
    assert project.git("status", "--porcelain") == project.git("ls-files", ".ai", "DONE.md", "CLAUDE.md") == ""


def test_a_node_repository(project):
    require("npm")
    test = 'require("node:assert").equal(require("./price.js").price, 5)\n'
    package = json.dumps({"name": "shop", "scripts": {"test": "node price.test.js"}})
    project.commit({"package.json": package, "price.js": "exports.price = 5\n", "price.test.js": test})
    project.env["npm_config_update_notifier"] = "false"
    first_run(project, "npm test", path="price.js", broken="exports.price = 6", mended="exports.price = 6 - 1")


@pytest.mark.long
def test_a_python_repository_with_an_editable_install_and_its_venv_active(project):
    project.commit(
        {
            "pyproject.toml": PYPROJECT,
            ".gitignore": ".venv/\n*.egg-info/\n__pycache__/\n",
            "src/shop/__init__.py": "PRICE = 5\n",
            "tests/test_price.py": "import shop\n\n\ndef test_price():\n    assert shop.PRICE == 5\n",
        }
    )
    # How this machine reaches its package index.
    project.env |= {
        name: value for name, value in os.environ.items() if name.upper().startswith(("PIP_", "SSL_", "HTTP"))
    }
    project.env |= {"PIP_COMPILE": "0", "PIP_DISABLE_PIP_VERSION_CHECK": "1"}
    venv = project.root / ".venv"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    install = [sys.executable, "-m", "pip", "--python", venv / "bin/python", "install", "-q", "-e", "."]
    subprocess.run(install, cwd=project.root, env=project.env, check=True)
    project.env |= {"VIRTUAL_ENV": str(venv), "PATH": f"{venv}/bin:{project.env['PATH']}"}

    first_run(project, "pytest", path="src/shop/__init__.py", broken="PRICE = 6", mended="PRICE = 6 - 1")
    where = subprocess.check_output([venv / "bin/python", "-c", "import shop; print(shop.__file__)"], text=True)
    assert where.strip() == str(project.root / "src/shop/__init__.py")
