"""The compounding layout's mail and run log, where they depend on git."""

import re
import time

from msgspec import structs

from lanes.layouts import DEFAULT_LAYOUT as LAYOUT
from lanes.layouts.base import UNNAMED_LANE
from lanes.layouts.shared.file_editor import LaneFileEditor
from lanes.layouts.shared.time_format import format_minute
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

    project.env["GIT_AUTHOR_DATE"] = f"{int(time.time()) + 3600} +0000"
    project.commit({"a": "3"}, "Work by its own runner\n\nLane: api")
    assert lane.guidance.pending_messages == ""


def test_work_that_lands_long_after_its_run_answers_no_later_message(project):
    lane = CompoundingLane(project.loop("api", "web").root)
    LAYOUT.on_run_start(lane.editor, lane.run_info())
    LAYOUT.clear_run_markers(lane.editor)
    now = int(time.time())
    lane.write({".ai/lanes/web/outbox.md": f"{format_minute(now + 600)} · to api · unseen\n"})
    project.env |= {"GIT_AUTHOR_DATE": f"{now - 60} +0000", "GIT_COMMITTER_DATE": f"{now + 3600} +0000"}
    project.commit({"a": "1"}, "Held work, accepted and rebased\n\nLane: api")
    assert "unseen" in lane.guidance.pending_messages


def test_an_item_that_outlasts_another_answers_no_message_that_it_was_not_given(project):
    lane = CompoundingLane(project.loop("api", "web").root)
    quick, slow = (LaneFileEditor(lane.root, structs.replace(lane.paths, item_key=key)) for key in ("W-1", "W-2"))
    run_info = lane.run_info()
    LAYOUT.on_run_start(quick, run_info)
    LAYOUT.on_run_start(slow, run_info)
    LAYOUT.on_run_end(quick, run_info)
    LAYOUT.clear_run_markers(quick)
    lane.write({".ai/lanes/web/outbox.md": "2020-01-01 12:00 UTC · to api · unseen\n"})
    project.env |= dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), f"{int(time.time()) + 3600} +0000")
    project.commit({"a": "1"}, "The slow item's work\n\nLane: api")
    assert "unseen" in lane.guidance.pending_messages


def test_no_run_log_is_begun_and_an_ignored_one_is_kept_in_the_checkout(project, tmp_path):
    lane = CompoundingLane(project.loop().root, UNNAMED_LANE)
    worktree = LaneFileEditor(tmp_path / "worktree", lane.paths, project.root)
    LAYOUT.on_run_end(worktree, lane.run_info())
    assert lane.past_runs == []
    LAYOUT.on_run_end(worktree, lane.write({".ai/runs.jsonl": ""}).run_info())
    assert (len(lane.past_runs), worktree.changed_paths) == (1, [])
