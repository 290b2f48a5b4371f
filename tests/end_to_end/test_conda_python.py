"""Installed from a wheel on conda-forge's Python, whose `os` lacks calls that Debian's has, a real agent lands work."""

import subprocess

from tests.end_to_end.test_install import CHECKOUT, PIP_ENVIRONMENT, run
from tests.support.programs import TOOLS, unavailable
from tests.support.project import OWNER
from tests.support.real_agents.claude import ScriptedClaude

PYTHON = TOOLS / "conda-python/bin/python"


def test_claude_code_lands_work_and_doctor_agrees(project):
    if not PYTHON.exists():
        unavailable("conda-forge's Python is not in .tools/; .ci/run installs it")
    venv = project.folder / "venv"
    run(PYTHON, "-m", "venv", "--without-pip", venv, env=PIP_ENVIRONMENT)
    run(PYTHON, "-m", "pip", "--python", venv / "bin/python", "install", "--no-compile", CHECKOUT, env=PIP_ENVIRONMENT)
    project.loop().configure(checks=["test ! -e broken"])
    command = "echo hello > greeting.txt && git add greeting.txt && git commit -m Greet"
    turns = [{"tools": [{"name": "Bash", "input": {"command": command}}]}, {"text": "Done."}]

    with ScriptedClaude(project.folder, turns) as claude:
        env = claude.env | {name: project.env[name] for name in ("XDG_STATE_HOME", "GIT_CONFIG_NOSYSTEM", OWNER)}
        for words in (["doctor"], ["run", "--once"]):
            argv = claude.inside([str(venv / "bin/loop-tui"), *words])
            done = subprocess.run(argv, cwd=project.root, env=env, stdin=subprocess.DEVNULL, capture_output=True)
            assert done.returncode == 0, done.stdout + done.stderr

    assert project.verdicts() == ["accepted"]
    assert project.git("show", "main:greeting.txt") == "hello"
