"""Distinguishes the files that `init` wrote from the operator's own edits, which must not be committed with them."""

from collections.abc import Callable
from functools import partial

from lanes.formats.instructions_block import instruction_files, with_instructions_block
from lanes.layouts import LAYOUTS
from lanes.layouts.shared.goal_text import BRIEFS_FOLDER
from lanes.repo.paths import Repo
from lanes.settings.schema import SETTINGS_FILES
from lanes.util.errors import FileError
from lanes.util.files import decode
from runners.commands.init.ignore import IGNORE_FILE, with_ignore_rule
from runners.hooks.install import CLAUDE_SETTINGS, with_hooks

FileTransform = Callable[[bytes | None], bytes]  # maps a file's old content (None if absent) to what `init` writes


def uncommitted_init_files(repo: Repo) -> list[str]:
    """Return the paths whose only uncommitted changes are those that `init` makes."""
    transforms: list[tuple[str, FileTransform]] = [(CLAUDE_SETTINGS, with_hooks), (IGNORE_FILE, with_ignore_rule)]
    for layout in LAYOUTS.values():
        texts = layout.method_files() | layout.agent_command_files()
        transforms += [(path, partial(_if_missing, text)) for path, text in layout.starter_files().items()]
        if permissions := layout.starter_files().get(CLAUDE_SETTINGS):
            transforms.append((CLAUDE_SETTINGS, partial(_if_missing_with_hooks, permissions)))
        transforms += [(path, partial(_replace_with, text)) for path, text in texts.items()]
        if card := layout.instructions_block():
            transforms += [(path, partial(_with_card, card)) for path in instruction_files(repo.root)]
    # The settings and our files in .ai/ count whatever their content, as long as they are untracked.
    loop_files = [SETTINGS_FILES[0], BRIEFS_FOLDER, *(path for path, _ in transforms if path.startswith(".ai/"))]
    paths = repo.git.list_paths("ls-files", "-z", "--others", "--exclude-standard", "--", *loop_files)
    dirty = set(repo.git.dirty_paths(*(path for path, _ in transforms))) - set(paths)
    return paths + sorted(
        {path for path, transform in transforms if path in dirty and _has_only_init_changes(repo, path, transform)}
    )


def _has_only_init_changes(repo: Repo, path: str, transform: FileTransform) -> bool:
    """Return whether the file is exactly what `init` makes of its committed version, with no other edit staged."""
    committed, staged = repo.git.read_file("HEAD", path), repo.git.read_file("", path)
    try:
        expected, found = decode(transform(committed)), decode((repo.root / path).read_bytes())
    except (FileError, OSError):
        return False
    return found == expected and (staged == committed or decode(staged or b"") == expected)


def _replace_with(text: str, old: bytes | None) -> bytes:
    return text.encode()


def _if_missing(text: str, old: bytes | None) -> bytes:
    return text.encode() if old is None else old


def _if_missing_with_hooks(text: str, old: bytes | None) -> bytes:
    return with_hooks(_if_missing(text, old))


def _with_card(card: str, old: bytes | None) -> bytes:
    return with_instructions_block(old or b"", card)
