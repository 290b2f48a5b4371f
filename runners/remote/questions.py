"""Shares a lane's block, which is a file in one checkout, with other machines through facts."""

from lanes.facts import Asking
from lanes.layouts import LAYOUTS
from lanes.layouts.desk import Desk
from lanes.model import LaneSpec
from lanes.survey import Survey


def share_block(survey: Survey, spec: LaneSpec) -> None:
    """Record a change to this checkout's block, and remove the block if another machine has answered it."""
    repo, record, layout = survey.repo, survey.record, LAYOUTS[spec.layout]
    with record.transaction():
        history, block = record.history(spec.lane), layout.read(repo.root, spec.paths, survey.cache).block
        if history.asking and history.asking.elsewhere:
            return
        if block and (block.path not in spec.paths.blocked or repo.git.file("HEAD", block.path) is not None):
            block = None  # the other machines get it with the base branch
        if block and block.text == history.answered:
            layout.lift_block(Desk(repo.root, spec.paths), block)
            block = None
        if history.answered or (block and block.text) != (history.asking and history.asking.text):
            record.add(spec.lane, Asking(block))
