import pytest

from tests.support.project import Project

AWKWARD = """a 'b' "c" 100%h $HOME \\d&<é>"""


@pytest.fixture
def awkward(tmp_path, monkeypatch):
    """A project in a folder, and with a folder on its PATH, whose names every scheduler needs quoted."""
    project = Project(tmp_path / AWKWARD)
    (project.folder / "bin").mkdir()
    project.env["PATH"] = project.env["PATH"].split(":")[0] + f":{project.folder}/bin:/usr/bin:/bin:relative:/absent"
    for name, value in project.env.items():
        monkeypatch.setenv(name, value)
    yield project
    project.close()
