"""A check's log is a file in the run's folder, whatever the check is for."""

import pytest


@pytest.mark.long
def test_the_log_of_a_check_on_a_base_with_a_slash_stays_in_the_runs_folder(project):
    project.git("checkout", "--quiet", "-b", "release/1.0")
    project.loop().agent("commit broken").cli("run", "--once", code=None)

    folder = project.reader().repo.run_dir(project.runs()[0]["id"])
    logs = [path.relative_to(folder).as_posix() for path in folder.rglob("*.log")]
    assert [name for name in logs if name.endswith("-on-release-1.0.log")]
    assert not [name for name in logs if "/" in name]
