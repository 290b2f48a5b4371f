"""The faults that only a night has: damage to a private clone, and trouble with the remote or the forge."""

import shutil
from pathlib import Path

from tests.faults.kinds import kill
from tests.faults.nights.settings import LOCK_EXPIRY
from tests.faults.outside import Outside
from tests.faults.repository import add_operators_files


def _workspace_of_paused_agent(night):
    """Return the worker whose agent is paused, its clone's folder and that clone's git folder."""
    variables = Path(f"/proc/{night.paused_pid}/environ").read_text().split("\0")
    variables = dict(each.split("=", 1) for each in variables if each)
    folder = Path(f"/proc/{night.paused_pid}/cwd").resolve()
    return variables.get("LOOP_ITEM") or variables["LOOP_LANE"], folder, folder.parent / "_git" / folder.name


def delete_clone(night, step, rng):
    """Delete an agent's files under it, with or without its git folder. What is only there is lost."""
    with night.paused_at(step):
        worker, folder, git_dir = _workspace_of_paused_agent(night)
        shutil.rmtree(folder)
        if rng.randrange(2):
            shutil.rmtree(git_dir)
        kept = night.git("log", "--format=", "--name-only", "--branches").split()
        if git_dir.exists():
            kept += night.git("ls-tree", "-r", "--name-only", "HEAD", cwd=git_dir).split()
        night.destroyed_by_fault |= night.written_by(worker) - {*kept}
    yield


def damage_clone(night, step, rng):
    """Take a part of a clone's git folder away under its agent. The files stay, so nothing may be lost."""
    with night.paused_at(step):
        _, folder, git_dir = _workspace_of_paused_agent(night)
        part = rng.choice([git_dir, git_dir / "HEAD", git_dir / "index", folder / ".git"])
        shutil.rmtree(part) if part.is_dir() else part.unlink()
    yield


def delete_queue_clone(night, step, rng):
    """Delete the clone in which a check is running."""
    with night.paused_at(step):
        shutil.rmtree(Path(f"/proc/{night.paused_pid}/cwd").resolve())
    yield


def cut_off_remote(night, step, rng):
    with night.paused_at(step):
        link = Path(night.git("remote", "get-url", "origin"))
        link.unlink()
    yield
    link.symlink_to(night.shared_git_dir)


def colleague_pushes(night, step, rng):
    """Put a commit on the base of the remote or the forge, which this clone has not heard of."""
    with night.paused_at(step):
        clone, identity = night.scratch / "colleague", ("user.name=Maintainer", "user.email=maintainer@example.com")
        night.git("clone", "--quiet", *(f"--config={each}" for each in identity), night.shared_git_dir, clone)
        (clone / "theirs.txt").write_text("theirs\n")
        for args in (("add", "."), ("commit", "-qm", "Change by a colleague"), ("push", "--quiet")):
            night.git(*args, cwd=clone)
        night.moved_by_people.add(night.git("rev-parse", "HEAD", cwd=clone))
    yield


def lose_machine(night, step, rng):
    """Kill all that runs, for good. Once the locks have lapsed, another machine carries on from the remote."""
    with night.paused_at(step):
        kill(night, *night.running("_supervise"), *night.running("keeper.py"))
        night.end_processes()
    yield
    night.destroyed_by_fault |= set(night.log_lines("written")) - night.files_on_base()
    night.forgotten_runs |= set(night.log_lines("calls-main"))
    night.outside.check(with_checkout=False)
    other = night.machines.clone()
    other.git("fetch", "--quiet", night.root, "wip:wip")
    other.git("fetch", "--quiet", "origin")
    other.git("branch", "--quiet", "--set-upstream-to=origin/main")
    night.root = other.root
    night.env |= {name: other.env[name] for name in ("HOME", "XDG_STATE_HOME")}
    add_operators_files(night)
    night.outside = Outside(night)
    night.skip_time(LOCK_EXPIRY + 60)


def forge_outage(night, step, rng):
    """Have the forge refuse each request, or carry each out and lose its reply."""
    server = night.team.server
    with night.paused_at(step):
        usual = server.hook
        server.hook = rng.choice([lambda request, carry_out: None, lambda request, carry_out: carry_out() and None])
    yield
    server.hook = usual
