"""The marker by which `schedule --install` knows that a tick has worked by hand."""

from runners.commands.tick import manual_tick_marker, tick_lock


def test_a_tick_that_another_locked_out_leaves_no_marker(project):
    project.loop()
    repo = project.reader().repo
    repo.make_state_dir()
    lock = tick_lock(repo)
    assert lock.try_acquire()
    try:
        project.cli("tick")
    finally:
        lock.release()
    assert not manual_tick_marker(repo).exists()
