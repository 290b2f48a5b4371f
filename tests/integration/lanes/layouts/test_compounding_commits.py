"""The compounding layout's mail and run log, where they depend on git."""

import re
import time

from lanes.layouts import DEFAULT_LAYOUT as LAYOUT
from lanes.layouts.base import UNNAMED_LANE
from lanes.layouts.shared.file_editor import LaneFileEditor
from tests.support.samples.compounding import CompoundingLane


def test_a_commit_answers_but_one_of_our_runs_only_what_it_was_given(project):
    lane = CompoundingLane(project.loop("api", "web").root)
    outbox = "2020-01-01 12:00 UTC · to api · {}\n".format
    lane.write({".ai/lanes/web/outbox.md": outbox("early")})
    project.commit({"a": "1"}, "Work\n\nLane: web")
    run_info = lane.run_info()
    assert "early" in run_info.pending_messages

    LAYOUT.on_run_start(lane.editor, run_info)
    lane.write({".ai/lanes/web/outbox.md": outbox("second") + outbox("early")})
    LAYOUT.on_run_end(lane.editor, run_info)
    project.commit({"a": "2"}, "Work\n\nLane: api")
    LAYOUT.clear_run_markers(lane.editor)
    assert re.findall("early|second", lane.guidance.pending_messages) == ["second"]

    project.env["GIT_COMMITTER_DATE"] = f"{int(time.time()) + 3600} +0000"
    project.commit({"a": "3"}, "Work by its own runner\n\nLane: api")
    assert lane.guidance.pending_messages == ""


def test_no_run_log_is_begun_and_an_ignored_one_is_kept_in_the_checkout(project, tmp_path):
    lane = CompoundingLane(project.loop().root, UNNAMED_LANE)
    worktree = LaneFileEditor(tmp_path / "worktree", lane.paths, project.root)
    LAYOUT.on_run_end(worktree, lane.run_info())
    assert lane.past_runs == []
    LAYOUT.on_run_end(worktree, lane.write({".ai/runs.jsonl": ""}).run_info())
    assert (len(lane.past_runs), worktree.changed_paths) == (1, [])
