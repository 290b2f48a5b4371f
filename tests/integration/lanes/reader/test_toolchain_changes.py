"""A reader that stays open notices edits to the files from which the checks are detected."""

import pytest

from lanes.repo.git import Git
from lanes.settings.toolchain import detection


@pytest.mark.parametrize("name", ["GNUmakefile", "makefile", "Makefile"])
def test_a_makefile_that_is_edited_in_place_is_read_again(project, name):
    project.write({name: "all:\n\ttrue\n"})
    reader = project.reader()
    assert reader.read_repo().toolchain.checks == ()

    project.write({name: "all:\n\ttrue\ntest:\n\ttrue\n"})
    assert reader.read_repo().toolchain.checks == ("make test",)


def test_a_commits_manifest_is_found_behind_a_folder_with_many_files(project, monkeypatch):
    monkeypatch.setattr(detection, "MAX_SEARCHED_FOLDERS", 10)
    project.commit({f"assets/{n}.svg": "" for n in range(20)} | {"web/package.json": '{"scripts": {"test": "jest"}}'})
    assert detection.detect_toolchain_at(Git(project.root), "HEAD").checks == ("(cd web && npm test)",)
