import json
import os

import pytest

from lanes.layouts import DEFAULT_LAYOUT as LAYOUT
from lanes.layouts.base import UNNAMED_LANE, LayoutContext
from lanes.layouts.shared import block_file
from lanes.model.types import BlockRequest
from lanes.util.files import MAX_BYTES, FileCache
from lanes.util.times import parse_iso

TASK = "# TASK: t\nRun: 0 / 30\nGoal: fly\n"


@pytest.fixture
def write(tmp_path):
    def write(files):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path

    return write


def layout_context(root):
    return LayoutContext(root, FileCache(), {})


def read(root, lane=UNNAMED_LANE):
    return LAYOUT.read_lane_files(root, LAYOUT.lane_paths(layout_context(root), lane), FileCache())


def roster(root, configured=()):
    return LAYOUT.find_lanes(layout_context(root), configured, ())


def names(root, configured=()):
    return [lane.name for lane in roster(root, configured).lanes]


@pytest.mark.parametrize(
    ("text", "guess"),
    [
        ("# Blocked\n## Tried\nx\n## The specific question\nTea?\n## My best guess\nYes", "Yes"),
        ("**Question:** Tea?\r\n**Best guess:** Yes\r\n**What I tried:** x".encode("utf-16"), "Yes"),
        ("- Tried: x\n- Question: Tea?\n- Best guess: Yes", "Yes"),
        ("## Question: Tea?\n\n**Best guess**\nYes", "Yes"),
        ("```\nQuestion: Coffee?\n```\n**Question.** Tea?", ""),
        ("## Question\nTea?\n\n**Best guess:** Yes", "Yes"),
        ("# BLOCKED\n\nTea?\n", ""),
        ("# Blocked: Tea?\n", ""),
        ("\ufeffTea?", ""),
    ],
)
def test_a_block_gives_its_question_and_guess(write, text, guess):
    block = read(write({"BLOCKED.md": text})).block
    assert (block.question, block.guess) == ("Tea?", guess)


def test_a_title_that_says_something_begins_the_question(write):
    assert read(write({"BLOCKED.md": "# No key for the shop\n\nI looked."})).block.question.startswith("No key for")


def test_our_own_block_reads_back_whatever_a_check_printed(write):
    text = block_file.format_block(BlockRequest("Tea?", "Yes", "10%\r100%\n## Question\nCoffee?\n```\udcff"))
    block = read(write({"BLOCKED.md": text})).block
    assert (block.text, block.question, block.guess) == (text, "Tea?", "Yes")


def test_root_stop_files_stop_every_lane_even_when_empty(write):
    root = write({"BLOCKED.md": "", "DONE.md": "", ".ai/PAUSED": "", ".ai/lanes/api/BLOCKED.md": "Tea?"})
    assert read(root, "api").block.path == ".ai/lanes/api/BLOCKED.md"
    web = read(root, "web")
    assert (web.block.path, web.claim.path, web.pause.path) == ("BLOCKED.md", "DONE.md", ".ai/PAUSED")


@pytest.mark.parametrize(
    "text",
    [
        "2026-03-01T09:17:00.000Z\n",
        "2026-03-01T09:17:00Z\r\n".encode("utf-16"),
        "\ufeff 2026-03-01 09:17",
        "2026-03-01T10:17:00+01:00\nlaptop\n",
    ],
)
def test_a_lock_is_as_old_as_its_text_says(write, text):
    assert read(write({".ai/session.lock": text})).lock.at == parse_iso("2026-03-01T09:17Z")


@pytest.mark.parametrize("text", ["", "4242", "2026-13-01T00:00Z", b"\xff\x00", "9999-12-31T23:59-23:00"])
def test_an_unreadable_date_is_no_lock(write, text):
    files = read(write({".ai/session.lock": text}))
    assert (files.lock, files.problem) == (None, None)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (os.mkfifo, "is not a regular file"),
        (os.mkdir, "is not a regular file"),
        (lambda path: path.symlink_to(path), "symbolic links"),
        (lambda path: path.write_bytes(bytes(MAX_BYTES + 1)), "is larger than 8 MiB"),
    ],
)
def test_an_unreadable_task_is_a_lane_with_a_problem(tmp_path, make, cause):
    (tmp_path / ".ai").mkdir()
    make(tmp_path / ".ai/task.md")
    assert names(tmp_path) == [UNNAMED_LANE]
    assert read(tmp_path).problem.startswith(".ai/task.md: ")
    assert cause in read(tmp_path).problem


@pytest.mark.parametrize(
    "text", ["# Tasks\n- [x] Paint\n", "# Steps\n- Run: ./gradlew test\n", "Run: bin/setup\n## Contract tests\n"]
)
def test_another_tools_task_file_is_not_claimed(write, text):
    assert names(write({".ai/task.md": text})) == []


def test_settings_for_the_sole_lane_do_not_move_its_files(write):
    [lane] = roster(write({".ai/task.md": TASK}), ["main"]).lanes
    assert (lane.name, lane.paths.task) == (UNNAMED_LANE, ".ai/task.md")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_lanes_come_from_the_list_the_folders_and_the_settings(write, encoding):
    declared = {"lanes": [{"name": "web", "owns": ["web/**"], "cron": "7 * * * *"}], "shared": ["Makefile"]}
    root = write({".ai/lanes.json": json.dumps(declared).encode(encoding), ".ai/lanes/api/task.md": TASK})
    found = roster(root, ["docs"])
    assert [(lane.name, lane.owns) for lane in found.lanes] == [("web", ("web/**",)), ("api", ()), ("docs", ())]
    assert "Makefile" in found.shared_globs


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ('{"lanes":\n[oops]}', ":2: not valid JSON"),
        ('{"lanes": [{"owns": []}]}', "`name`"),
        ('{"lanes": [{"name": "a", "owns": "src"}]}', "owns"),
        ('{"lanes": [{"name": "../up"}]}', "a lane's name is"),
        ('{"lanes": [{"name": "control"}]}', "a lane's name is"),
        ('{"lanes": [{"name": "a"}, {"name": "a"}]}', "listed twice"),
        pytest.param("[" * 100_000, "", id="deep"),
    ],
)
def test_a_bad_list_of_lanes_is_named_and_hides_no_lane(write, text, problem):
    root = write({".ai/lanes.json": text, ".ai/lanes/api/task.md": TASK})
    assert roster(root).problem.startswith(".ai/lanes.json")
    assert problem in roster(root).problem
    assert names(root) == ["api"]


def test_the_cache_follows_the_disk(write):
    root = write({".ai/task.md": "Run: x"})
    cache, paths = FileCache(), LAYOUT.lane_paths(layout_context(root), UNNAMED_LANE)
    assert LAYOUT.read_lane_files(root, paths, cache).problem
    task = LAYOUT.read_lane_files(write({".ai/task.md": TASK}), paths, cache).task
    assert task.goal == "fly"
    assert LAYOUT.read_lane_files(root, paths, cache).task is task
    (root / paths.task).unlink()
    assert LAYOUT.read_lane_files(root, paths, cache).task is None
