import pytest

from lanes.layouts import LAYOUTS, possible_layouts
from lanes.layouts.base import UNNAMED_LANE, LayoutContext
from lanes.layouts.markers import MARKERS, marked_layouts
from lanes.layouts.ralph import file_discovery
from lanes.util.files import FileCache, write_text


def names(layouts):
    return [layout.name for layout in layouts]


def test_the_folders_of_an_ordinary_project_mark_no_layout(tmp_path):
    for name in ("docs/index.md", "scripts/build.sh", ".claude/settings.json", "PROMPT.md", ".ai/task.md"):
        write_text(tmp_path / name, "")
    assert names(possible_layouts(tmp_path)) == ["compounding"]
    assert names(possible_layouts(tmp_path, ["ralph", "", "cairn", "gone"])) == ["compounding", "cairn", "ralph"]


@pytest.mark.parametrize("layout", MARKERS)
def test_the_files_of_a_new_task_mark_their_layout(tmp_path, layout):
    paths = LAYOUTS[layout].lane_paths(LayoutContext(tmp_path, FileCache(), {}), UNNAMED_LANE)
    for name, text in LAYOUTS[layout].new_task_files(tmp_path, paths, "Fly", ()).items():
        write_text(tmp_path / name, text)
    assert marked_layouts(tmp_path) == {layout}


@pytest.mark.parametrize("folder", file_discovery.FOLDERS)
def test_a_ralph_task_is_marked_in_every_folder_and_in_any_case(tmp_path, folder):
    write_text(tmp_path / folder / file_discovery.PRD.upper(), "")
    assert marked_layouts(tmp_path) == {"ralph"}
