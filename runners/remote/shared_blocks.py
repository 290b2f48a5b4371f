"""Shares a lane's block, which is a file in one checkout, with other machines through facts."""

from lanes.layouts import LAYOUTS
from lanes.layouts.shared.file_editor import LaneFileEditor
from lanes.model.types import LaneSpec
from lanes.reader.repo_reader import RepoReader
from lanes.record.facts import BlockShared
from lanes.util.masking import mask_fields


def share_block(reader: RepoReader, spec: LaneSpec) -> None:
    """Record a change to this checkout's block, and remove the block if another machine has answered it."""
    repo, record, layout = reader.repo, reader.record, LAYOUTS[spec.layout]
    with record.transaction():
        history = record.history(spec.name).lane_history
        block = mask_fields(layout.read_lane_files(repo.root, spec.paths, reader.cache).block)  # as it is recorded
        if history.shared_block and history.shared_block.elsewhere:
            return
        own_files = spec.paths.blocked[:1] if spec.is_item else spec.paths.blocked
        if block and (block.path not in own_files or repo.git.read_file("HEAD", block.path) is not None):
            block = None  # the other machines get it with the base branch
        if block and block.text == history.answered_block_text:
            layout.remove_block(LaneFileEditor(repo.root, spec.paths), block)
            block = None
        shared_text = history.shared_block and history.shared_block.text
        if history.answered_block_text or (block and block.text) != shared_text:
            record.add(spec.name, BlockShared(block))
