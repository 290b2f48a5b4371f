import pytest

from lanes.formats.yaml_edit import with_value
from lanes.util.errors import FileError


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", "lanes:\n  api:\n    workers: 4\n"),
        ("# mine", "# mine\nlanes:\n  api:\n    workers: 4\n"),
        ("wait: 1  # why\r\n# end\r\n", "wait: 1  # why\r\nlanes:\r\n  api:\r\n    workers: 4\r\n# end\r\n"),
        ("lanes:\n    api:\n        workers: 1 # few\nwait: 1", "lanes:\n    api:\n        workers: 4 # few\nwait: 1"),
        (
            "lanes:\n api:\n  checks:\n  - |\n   a\n\nx: é\n",
            "lanes:\n api:\n  checks:\n  - |\n   a\n  workers: 4\n\nx: é\n",
        ),
        ("lanes:\n  api: {}  # kept\n", "lanes:\n  api:  # kept\n    workers: 4\n"),
        ("lanes:\nwait: 1\n", 'lanes: {"api": {"workers": 4}}\nwait: 1\n'),
        ('{"lanes": {"web": {}}}', '{"lanes": {"api": {"workers": 4}, "web": {}}}'),
    ],
)
def test_a_value_is_set_and_all_else_stays(before, after):
    assert with_value(before.encode(), "f", ("lanes", "api", "workers"), 4).decode() == after


def test_an_edit_that_would_reach_another_key_is_refused():
    with pytest.raises(FileError, match="`lanes: api: workers` can be set"):
        with_value(b"lanes:\n  web: &all\n    wait: 1\n  api: *all\n", "f", ("lanes", "api", "workers"), 4)
