"""Performs the verify run: a second agent that judges each run, and may write only the lane's plan and notes."""

from lanes.record.facts import CheckedCommit
from lanes.util.files import FileCache, read_bytes, write_bytes
from runners.execution.prompts.review import build_verify_prompt
from runners.execution.review import ReviewResult, ReviewRun, parse_review
from runners.git.merging.line_merge import merge_lines
from runners.settlement.base import Settlement
from runners.settlement.write_back import LayoutWriter


def perform_verify_run(settlement: Settlement, layout_writer: LayoutWriter) -> ReviewResult:
    """Run the verify agent on the work, copy its plan and notes into the workspace, and return its findings.

    It works on a copy from which only those files are taken, so even an agent without hooks cannot change the work.
    """
    context, workspace, paths = settlement.context, settlement.workspace, settlement.context.spec.paths
    work = CheckedCommit(settlement.queue.starting_commit(), workspace.head())
    review_run = ReviewRun(settlement.services, layout_writer.run_info.run, work)
    copy = review_run.clone.path
    for name in (*paths.inputs, *paths.reviewer_writes):
        if (workspace.path / name).is_file():  # the commit may lack it, or have an older version
            write_bytes(copy / name, (workspace.path / name).read_bytes())
    layout_writer.remember_files()
    before = context.layout.read_lane_files(workspace.path, paths, FileCache()).task

    guidance = context.guidance()
    report = review_run.perform(build_verify_prompt(context.worker, guidance, review_run.diff()), guidance)
    with workspace.edit_files("Record the verify run") as editor:
        for name in paths.reviewer_writes:
            original, written = layout_writer.run_info.files_before.get(name, b""), read_bytes(copy, name)
            if written is not None and written != original:
                current = read_bytes(workspace.path, name) or b""  # the operator's edits since then win a conflict
                editor.write_bytes(name, merge_lines(original, written, current, adds_anywhere=True).data)
    layout_writer.write_verify_end()

    review = parse_review(report)
    after = context.layout.read_lane_files(workspace.path, paths, FileCache()).task
    logged_failure = after.failure if after and after != before else ""
    # If it has files to write, they hold its findings, so an unclear final message is not an error.
    error = review.error if report.outcome != "success" or not paths.reviewer_writes else ""
    return review_run.close(ReviewResult(review.blockers or tuple(filter(None, [logged_failure])), review.notes, error))
