"""A reader that stays open notices edits to the files from which the checks are detected."""

import pytest


@pytest.mark.parametrize("name", ["GNUmakefile", "makefile", "Makefile"])
def test_a_makefile_that_is_edited_in_place_is_read_again(project, name):
    project.write({name: "all:\n\ttrue\n"})
    reader = project.reader()
    assert reader.read_repo().toolchain.checks == ()

    project.write({name: "all:\n\ttrue\ntest:\n\ttrue\n"})
    assert reader.read_repo().toolchain.checks == ("make test",)
