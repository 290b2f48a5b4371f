"""Reads lessons: the knowledge index, and one entry file for each lesson."""

import re
from pathlib import Path

from msgspec import structs

from lanes.formats.yaml_tree import YamlNode, parse_yaml
from lanes.model.types import Lesson
from lanes.util.errors import FileError
from lanes.util.files import FileCache, list_names
from lanes.util.text import first_line

INDEX_FILE = ".ai/index.md"
KNOWLEDGE_DIR = ".ai/knowledge"
LOG_FILE = ".ai/log.md"
MAX_QUICK_ENTRIES = 200

_INDEX_LINE = re.compile(
    r"^(?:[-*+][ \xa0]+)?[*`]{0,2}(K-\d{1,9})[*`]{0,2}[^\S\n]*·(.*)$", re.MULTILINE | re.IGNORECASE
)
_ENTRY_NAME = re.compile(r"(K-\d{1,9})(?:-[^/]*)?\.md", re.IGNORECASE)
_COMMENT = re.compile(r"^ *<!--.*?(?:-->|\Z)", re.DOTALL | re.MULTILINE)  # `<!--` mid-line is a lesson's text
_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.*?)^---[ \t]*$(.*)", re.DOTALL | re.MULTILINE)


def read_lessons(root: Path, cache: FileCache, *, quick: bool = False) -> tuple[list[Lesson], list[str]]:
    """Return every lesson in the index or the folder, ordered by id, and the problems found.

    With `quick`, a large folder is skipped and only the index is read.
    """
    problems = []
    try:
        in_index = cache.read(root, INDEX_FILE, parse_index) or {}
    except FileError as error:
        in_index = {}
        problems.append(str(error))
    lines = {number_from_id(key): line for key, line in in_index.items()}  # the index may write K-7 for K-0007
    lessons = {}
    names = list_names(root / KNOWLEDGE_DIR)
    for name in () if quick and len(names) > MAX_QUICK_ENTRIES else names:
        if match := _ENTRY_NAME.fullmatch(name):
            key, path = match[1].upper(), f"{KNOWLEDGE_DIR}/{name}"
            try:
                entry = cache.read(root, path, parse_lesson)
            except FileError as error:
                entry = Lesson(key, path=path, problem=str(error))
                problems.append(str(error))
            if entry:
                line = lines.get(number_from_id(key), entry)
                lessons[key] = structs.replace(
                    entry, id=key, summary=line.summary or entry.summary, trigger=line.trigger or entry.trigger
                )
    with_file = set(map(number_from_id, lessons))
    only_in_index = (line for number, line in lines.items() if number not in with_file)
    return sorted([*lessons.values(), *only_in_index], key=lambda lesson: int(lesson.id[2:])), problems


def format_lesson_id(number: int) -> str:
    """Format a lesson's number as its id, such as `K-0007`."""
    return f"K-{number:04}"


def number_from_id(key: str) -> int | None:
    """Return the number in a lesson id, or None if it is not one."""
    return int(key[2:]) if re.fullmatch(r"[Kk]-\d{1,9}", key) else None


def number_from_path(path: str) -> int | None:
    """Return the number of the lesson whose file this is, or None for any other path."""
    folder, _, name = path.rpartition("/")
    match = _ENTRY_NAME.fullmatch(name) if folder == KNOWLEDGE_DIR else None
    return number_from_id(match[1]) if match else None


def number_from_index_line(line: str) -> int | None:
    """Return the number of the lesson that this index line lists, or None for any other line."""
    match = _INDEX_LINE.match(line)
    return number_from_id(match[1]) if match else None


def index_lines(text: str) -> list[tuple[int, str]]:
    """Return the lesson number and the text of each index line outside comments."""
    return [(int(match[1][2:]), match[0]) for match in _INDEX_LINE.finditer(_COMMENT.sub("", text))]


def parse_index(text: str, name: str) -> dict[str, Lesson]:
    """Return the lessons that the index lists, by id."""
    lessons = {}
    for key, rest in _INDEX_LINE.findall(_COMMENT.sub("", text)):
        trigger, separator, summary = rest.partition("·")
        if not separator:
            trigger, summary = "", trigger
        lessons[key.upper()] = Lesson(key.upper(), summary.strip(), trigger.strip())
    return lessons


def parse_lesson(text: str, name: str) -> Lesson:
    """Parse a lesson's file. Raises FileError if its front matter is missing or invalid."""
    match = _FRONT_MATTER.match(text)
    if match is None:
        raise FileError(name, "has no front matter between two `---` lines", 1)
    fields = _fields(parse_yaml(match[1], name, first_line=text.count("\n", 0, match.start(1)) + 1))
    kinds = _fields(fields.get("triggers")) or {"topics": fields.get("triggers", YamlNode(0, None))}
    triggers = {kind: _words(node) for kind, node in kinds.items() if _words(node)}

    def word(key: str) -> str:
        return "; ".join(_words(fields.get(key)))

    def number(key: str) -> int:
        return int(word(key)) if re.fullmatch(r"\d{1,9}", word(key)) else 0

    return Lesson(
        id=word("id"),
        summary=re.sub(r"^#+ ", "", first_line(match[2])),
        trigger=next((words[0] for words in triggers.values()), ""),
        text=match[2].strip(),
        type=word("type").lower(),
        status=word("status").lower(),
        evidence=word("evidence"),
        created=word("created"),
        fired=number("fired"),
        helped=number("helped"),
        triggers=triggers,
        path=name,
    )


def _fields(node: YamlNode | None) -> dict[str, YamlNode]:
    return {key.lower(): child for key, child in node.value.items()} if node and isinstance(node.value, dict) else {}


def _words(node: YamlNode | None) -> tuple[str, ...]:
    nodes = [] if node is None else node.value if isinstance(node.value, list) else [node]
    return tuple(child.value for child in nodes if isinstance(child.value, str))


NEW_INDEX = """\
# Knowledge index

Each entry in `.ai/knowledge/` has a line here: its id, its trigger and its lesson, parted by ` · `.

"""
