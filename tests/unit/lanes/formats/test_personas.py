import json

import pytest

from lanes.formats.personas import default_persona_files, read_personas
from lanes.model.types import Persona
from lanes.util.errors import FileError
from lanes.util.files import FileCache, write_text

LIST = "crew/personas.json"


def read(root, entries, cache=None, encoding="utf-8"):
    (root / "crew").mkdir(exist_ok=True)
    (root / LIST).write_text(entries if isinstance(entries, str) else json.dumps(entries, indent=1), encoding)
    return read_personas(root, cache or FileCache(), LIST)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_both_shapes(tmp_path, encoding):
    write_text(tmp_path / "crew/personas/PERSONA-new.md", "Look.\r\nLeap.\r\n")
    entries = [
        {"id": "old", "name": "Zoë", "description": "First", "instructions": ["Read.", "Write."], "colour": "red"},
        {"id": "new", "showGlobalHistory": 20},
    ]
    assert read(tmp_path, json.dumps(entries, ensure_ascii=False), encoding=encoding) == (
        Persona("old", "Zoë", "First", "- Read.\n- Write."),
        Persona("new", "new", "", "Look.\nLeap.", 20),
    )


def test_an_edit_of_either_file_is_seen(tmp_path):
    cache = FileCache()
    assert read(tmp_path, [{"id": "a", "instructions": "Inline."}], cache)[0].instructions == "Inline."
    write_text(tmp_path / "crew/personas/PERSONA-a.md", "From the file.")
    assert read_personas(tmp_path, cache, LIST)[0].instructions == "From the file."
    assert len(read(tmp_path, [{"id": "a"}, {"id": "b", "instructions": []}], cache)) == 2


@pytest.mark.parametrize(
    ("entries", "message"),
    [
        ([], f"{LIST}: lists no persona"),
        ([{"id": "a"}, {"id": "a"}], f"{LIST}:6: persona 'a' is listed twice"),
        ([{"id": "../../x"}], f"{LIST}:3: persona '../../x' needs an id"),
        ([{"id": "a\nb"}], "needs an id"),
        ([{"id": "a", "showGlobalHistory": -1}], "below 0"),
        ([{"id": "a"}], "crew/personas/PERSONA-a.md: there is no such file"),
        ([{"name": "A"}], f"{LIST}: Object missing required field `id`"),
        ('[\n{"id": }]', f"{LIST}:2: not valid JSON"),
    ],
)
def test_refusals_name_the_file(tmp_path, entries, message):
    with pytest.raises(FileError, match=message):
        read(tmp_path, entries)


def test_the_defaults_read_the_same_from_the_package_and_from_a_copy(tmp_path):
    with pytest.raises(FileError, match="no such file"):
        read_personas(tmp_path, FileCache(), LIST)
    for name, text in default_persona_files("crew").items():
        write_text(tmp_path / name, text)
    personas = read_personas(tmp_path, FileCache(), "default")
    assert personas == read_personas(tmp_path, FileCache(), LIST)
    assert [bool(each.description and each.instructions) for each in personas] == [True] * 4
