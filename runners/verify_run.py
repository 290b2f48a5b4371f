"""Performs the verify run: a second agent that judges each run, and may write only the lane's plan and notes."""

import tempfile
from pathlib import Path

from lanes.facts import Checked
from lanes.files import FileCache, read_bytes, write_bytes
from lanes.git import Git
from runners.chronicle import Chronicle
from runners.review import Review, ReviewRun, read_review
from runners.review_prompt import write_verify_prompt
from runners.settlement import Settlement


def verify_run(settlement: Settlement, chronicle: Chronicle) -> Review:
    """Run the verify agent on the work, copy its plan and notes into the workspace, and return its findings.

    It works on a copy from which only those files are taken, so even an agent without hooks cannot change the work.
    """
    duty, workspace, paths = settlement.duty, settlement.workspace, settlement.duty.spec.paths
    work = Checked(settlement.queue.start(), workspace.head())
    reviewing = ReviewRun(duty, chronicle.turn.run, work)
    copy = reviewing.worktree.path
    for name in (*paths.inputs, *paths.reviewer_writes):
        if (workspace.path / name).is_file():  # the commit may lack it, or have an older version
            write_bytes(copy / name, (workspace.path / name).read_bytes())
    chronicle.look_again()
    before = duty.layout.read(workspace.path, paths, FileCache()).task

    guidance = duty.guidance()
    report = reviewing.perform(write_verify_prompt(duty.lane, guidance, reviewing.diff()), guidance)
    with workspace.desk("Record the verify run") as desk:
        for name in paths.reviewer_writes:
            given, written = chronicle.turn.earlier.get(name, b""), read_bytes(copy, name)
            if written not in (None, given):
                assert written is not None
                desk.put(name, _merged(workspace.git, given, read_bytes(workspace.path, name) or b"", written))
    chronicle.end_of_verify_run()

    found = read_review(report)
    after = duty.layout.read(workspace.path, paths, FileCache()).task
    logged = after.failure if after and after != before else ""
    # If it has files to write, they hold its findings, so an unclear final message is not an error.
    trouble = found.trouble if report.outcome != "success" or not paths.reviewer_writes else ""
    return reviewing.close(Review(found.blockers or tuple(filter(None, [logged])), found.notes, trouble))


def _merged(git: Git, given: bytes, present: bytes, written: bytes) -> bytes:
    """Merge the verify run's version of a file with the current one, which wins any conflict.

    The operator may have edited the file during the verify run.
    """
    if present == given:
        return written
    with tempfile.TemporaryDirectory() as folder:
        sides = [Path(folder, name) for name in ("present", "given", "written")]
        for side, data in zip(sides, (present, given, written), strict=True):
            side.write_bytes(data)
        done = git.attempt("merge-file", "--stdout", "--ours", *map(str, sides))
    return present if done.status else done.output
