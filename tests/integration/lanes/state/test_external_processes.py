import os
import signal
import subprocess
from pathlib import Path

import pytest

from lanes.state.external_processes import find_external_processes
from lanes.util.process_id import SUPERVISOR_ID_VARIABLE
from tests.support.waiting import wait_for

HARNESS = '#!/usr/bin/env bash\n{first}\nwhile :; do : > "$SCRATCH/up"; sleep 600; done\n'


@pytest.fixture
def start(project):
    """Starts a command, and by default waits until a harness is asleep."""
    started = []

    def start(*argv, cwd=project.root, env=(), wait=True):
        (project.scratch / "up").unlink(missing_ok=True)
        process = subprocess.Popen(
            argv, cwd=cwd, env=project.env | dict(env), stdout=subprocess.DEVNULL, start_new_session=True
        )
        started.append(process)
        if wait:
            wait_for((project.scratch / "up").exists, "the harness to start")
        return process.pid

    yield start
    for process in started:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def install(root, first=""):
    root.mkdir(exist_ok=True)
    (root / "run.sh").write_text(HARNESS.format(first=first))
    (root / "run.sh").chmod(0o755)
    return str(root / "run.sh")


def harnesses(root, telltale=""):
    return [each.pid for each in find_external_processes(root) if each.runs_script(root, "run.sh", telltale)]


@pytest.mark.parametrize("first", ["", "cd /", "cd .git"])
@pytest.mark.parametrize(
    ("argv", "folder"),
    [
        (["./run.sh", "20"], "shop"),
        (["bash", "run.sh"], "shop"),
        (["sh", "run.sh"], "shop"),
        (["bash", "-euo", "pipefail", "run.sh"], "shop"),
        (["{root}/run.sh"], "scratch"),
        (["bash", "shop/run.sh"], "."),
        (["./linked/run.sh"], "."),
    ],
)
def test_a_sleeping_harness_is_found_however_it_was_started(project, start, argv, folder, first):
    install(project.root, first if folder == "shop" else first.replace(".git", "/tmp"))
    (project.folder / "linked").symlink_to(project.root)
    pid = start(*(word.format(root=project.root) for word in argv), cwd=project.folder / folder)
    assert harnesses(project.root) == [pid]


def test_it_is_found_through_a_link_and_after_its_script_was_replaced(project, start):
    (project.scratch / "go").symlink_to(install(project.root, "cd /"))
    pids = [start(str(project.scratch / "go"), cwd=project.scratch), start("./run.sh")]
    (project.root / "run.sh").unlink()
    install(project.root)
    assert set(harnesses(project.root)) == set(pids)


def test_what_only_reads_the_script_is_no_harness(project, start):
    script = install(project.root)
    (project.scratch / "editor").write_text('#!/bin/sh\nexec 3< "$1"; : > "$SCRATCH/up"; sleep 600\n')
    readers = [
        start("tail", "-f", script, wait=False),
        start("sh", str(project.scratch / "editor"), "run.sh"),
        start("bash", "-c", ': > "$SCRATCH/up"; sleep 600; cat ./run.sh', "run.sh"),
    ]
    assert set(readers) <= {each.pid for each in find_external_processes(project.root)}
    assert harnesses(project.root) == []


def test_a_script_named_by_a_descriptor_is_not_looked_up_among_ours(project, start):
    with Path(install(project.root)).open() as ours:
        script = project.scratch / "piped"
        script.write_text(': > "$SCRATCH/up"; sleep 600; :\n')
        number = ours.fileno()
        start("bash", "-c", f"exec bash /dev/fd/{number} {number}< {script}", cwd=project.scratch)
        assert harnesses(project.root) == []


def test_the_same_script_in_another_repository_is_not_ours(project, start):
    install(project.root)
    sibling, nested = project.folder / "shop-2", project.root / "vendor"
    install(sibling, f"cd {project.root}")
    install(nested)
    (nested / ".git").mkdir()
    visitor, tenant = start("./run.sh", cwd=sibling), start("./run.sh", cwd=nested)
    assert (harnesses(project.root), harnesses(sibling), harnesses(nested)) == ([], [visitor], [tenant])
    assert not next(each for each in find_external_processes(project.root) if each.pid == tenant).works_in(project.root)


def test_sub_shells_count_once(project, start):
    install(project.root, '( (: > "$SCRATCH/sub"; sleep 600; :) | cat; :) &')
    pid = start("./run.sh")
    wait_for((project.scratch / "sub").exists, "the sub-shell")
    assert harnesses(project.root) == [pid]


@pytest.mark.parametrize("line", ["./run.sh; :", 'env -i SCRATCH="$SCRATCH" PATH="$PATH" ./run.sh; :'])
def test_what_our_own_agent_starts_never_counts(project, start, line):
    install(project.root)
    start("sh", "-c", line, env={SUPERVISOR_ID_VARIABLE: "a shift"})
    assert harnesses(project.root) == []


def test_a_common_name_needs_its_telltale_and_a_script_that_calls_us_is_no_rival(project, start):
    install(project.root, "# reads PROMPT.md")
    pid = start("./run.sh", env={"LOOP_WAIT": "a=5"})
    assert (harnesses(project.root, "PROMPT"), harnesses(project.root, "prd.json")) == ([pid], [])
    [harness] = (each for each in find_external_processes(project.root) if each.pid == pid)
    assert harness.variables(["LOOP_WAIT", "LOOP_LOG_DIR"]) == {"LOOP_WAIT": "a=5"}
    with (project.root / "run.sh").open("a") as script:
        script.write("loop-tui run --once\n")
    assert harnesses(project.root) == []
