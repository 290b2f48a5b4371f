"""Tells the files that `init` wrote from the operator's own edits, so that only the former are committed for them."""

from collections.abc import Callable
from functools import partial

from lanes.card import instruction_files, with_card
from lanes.errors import FileError
from lanes.files import decode
from lanes.layouts import LAYOUTS
from lanes.repo import Repo
from lanes.settings import SETTINGS_FILES
from runners.hook_settings import CLAUDE_SETTINGS, with_hooks

Writer = Callable[[bytes | None], bytes]  # what `init` makes of a file, or of its absence


def uncommitted_init_files(repo: Repo) -> list[str]:
    writers: dict[str, Writer] = {CLAUDE_SETTINGS: with_hooks}
    loop_files = [SETTINGS_FILES[0]]
    for layout in LAYOUTS.values():
        loop_files += layout.method_files()
        writers |= {path: partial(_created, text) for path, text in layout.agent_commands().items()}
        writers |= dict.fromkeys(instruction_files(repo.root), partial(_with_card, layout.card()))
    # The loop's own files are taken as they stand, as long as git has yet to see them.
    paths = repo.git.names("ls-files", "-z", "--others", "--exclude-standard", "--", *loop_files)
    dirty = repo.git.dirty_paths(*writers)
    return paths + [path for path in dirty if path in writers and _is_all_ours(repo, path, writers[path])]


def _is_all_ours(repo: Repo, path: str, write: Writer) -> bool:
    committed, staged = repo.git.file("HEAD", path), repo.git.file("", path)
    try:
        expected, found = decode(write(committed)), decode((repo.root / path).read_bytes())
    except (FileError, OSError):
        return False
    return found == expected and (staged == committed or decode(staged or b"") == expected)


def _created(text: str, old: bytes | None) -> bytes:
    return text.encode() if old is None else old


def _with_card(card: str, old: bytes | None) -> bytes:
    return with_card(old or b"", card)
