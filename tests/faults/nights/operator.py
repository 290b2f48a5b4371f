"""What an operator does with git during a night. Each is a kind of fault, a generator as in `tests/faults/kinds.py`."""

import subprocess
from contextlib import contextmanager

from lanes.repo.paths import Repo
from runners.git.fast_forward import fast_forward_lock
from tests.faults.promises import NOTHING_LOST, UNDISTURBED, require_promise
from tests.support.project import barrier
from tests.support.waiting import wait_for

STEPS_TO_A_LANDING = 100  # within which a landing usually comes


@contextmanager
def _at_the_checkout(night, step):
    """Pause the night, and let a git of loop-tui's that is at work in the checkout end."""
    with night.paused_at(step):
        wait_for(lambda: not night.running("--ff-only"), "the merge to end")
        yield


def _note_move(night):
    night.moved_by_people.add(night.git("rev-parse", "main"))


def _open_part(night, rng):
    """Return the file of a worker whose work has not landed, if there is one."""
    parts = [f"parts/{name}" for name in night.workers]
    return rng.choice([name for name in parts if night.read(name) == "to do\n"] or parts)


def _catch_up(night):
    """Pull and push, as the operator is told to when the base here and on the remote have diverged."""
    if night.machines:
        wait_for(lambda: not (night.running("--ff-only") or night.running("push")), "loop-tui's git to end")
        with _edits_set_aside(night):
            night.git("pull", "--quiet", "--rebase", "-X", "theirs")
        night.git("push", "--quiet")
        _note_move(night)


@contextmanager
def _edits_set_aside(night):
    night.git("stash", "--quiet")
    yield
    night.git("stash", "pop", "--quiet", "--index")


def operator_edits(night, step, rng):
    """Edit a file that a worker changes too. Its landing must wait until the edit is taken back."""
    night.steps_to_run_on += STEPS_TO_A_LANDING
    with _at_the_checkout(night, step):
        name = _open_part(night, rng)
        night.write({name: "my edit\n"})
    yield
    require_promise(NOTHING_LOST, night.read(name) == "my edit\n", f"the operator's edit of {name} is gone")
    wait_for(lambda: not night.running("--ff-only"), "the merge to end")
    night.git("checkout", "--", name)


def operator_commits(night, step, rng):
    """Commit on the base: a file of the operator's own, or one with which a worker's change conflicts."""
    with _at_the_checkout(night, step):
        name = rng.choice(["also-mine.txt", "also-mine.txt" if night.team else _open_part(night, rng)])
        night.commit({name: "my commit\n"}, "A commit during the night")
        _note_move(night)
    yield
    _catch_up(night)
    yield
    if "operator_resets" not in night.log_lines("faults"):
        log = night.git("log", "--format=%s", "main")
        require_promise(NOTHING_LOST, "A commit during the night" in log, "the operator's commit has left the base")


def operator_writes_a_message(night, step, rng):
    """Keep `git commit` open in its editor. It must succeed, unless it began while the base was already moving."""
    argv = ["git", "commit", "--quiet", "--allow-empty"]
    index = night.scratch / "index"  # without the operator's staged file
    env = night.env | {"GIT_EDITOR": f"{barrier('editor')}; echo It took long >", "GIT_INDEX_FILE": str(index)}
    night.steps_to_run_on += STEPS_TO_A_LANDING
    with _at_the_checkout(night, step):
        subprocess.run(["git", "read-tree", "HEAD"], cwd=night.root, env=env, check=True)
        commit = subprocess.Popen(argv, cwd=night.root, env=env, stderr=subprocess.PIPE, text=True)
        night.resources.callback(commit.wait)
        wait_for((night.scratch / "at-editor").exists, "the editor")
        is_too_late = fast_forward_lock(Repo(night.root)).is_held()
    yield
    night.open("editor")
    errors = commit.communicate()[1]
    require_promise(UNDISTURBED, not commit.returncode or is_too_late, f"`git commit` failed: {errors}")
    _note_move(night)
    _catch_up(night)


def operator_rebases(night, step, rng):
    """Rewrite the latest commits of the base, and stop half-way for a while."""
    edit_first = ("-c", "sequence.editor=sed -i 1s/pick/edit/")
    with _at_the_checkout(night, step):
        night.git("stash", "--quiet")
        night.git(*edit_first, "rebase", "--quiet", "--interactive", f"HEAD~{rng.choice((1, 2))}")
        night.git("commit", "--quiet", "--amend", "--allow-empty", "--no-edit", "--signoff")
        is_too_late = fast_forward_lock(Repo(night.root)).is_held()
        if is_too_late:  # git cannot keep loop-tui's merge from moving the detached HEAD
            _finish_rebase(night)
    yield
    if not is_too_late:
        _finish_rebase(night)


def _finish_rebase(night):
    for args in (("rebase", "--continue"), ("stash", "pop", "--quiet", "--index")):
        done = subprocess.run(["git", *args], cwd=night.root, env=night.env, capture_output=True, text=True)
        require_promise(UNDISTURBED, not done.returncode, f"`git {args[0]}` failed: {done.stdout}{done.stderr}")
    _note_move(night)


def operator_resets(night, step, rng):
    """Take the latest move of the base back, which may be a landing."""
    with _at_the_checkout(night, step):
        before = night.files_on_base()
        with _edits_set_aside(night):
            night.git("reset", "--quiet", "--hard", "main@{1}")
        night.taken_off |= before - night.files_on_base()
        night.destroyed_by_fault |= before - night.files_on_base()
        _note_move(night)
    yield


def operator_moves_the_repository(night, step, rng):
    with _at_the_checkout(night, step):
        night.root = night.root.rename(night.root.with_name("moved"))
    yield
