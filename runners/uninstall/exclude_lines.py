"""Takes our lines out of `.git/info/exclude`."""

from collections.abc import Collection

from lanes.layouts import LAYOUTS
from lanes.layouts.shared import block_file
from lanes.model.local_settings import LOCAL_SETTINGS_FILE
from lanes.reader.repo_state import RepoState
from lanes.repo.paths import EXCLUDE_COMMENT
from runners.ledgers.names import ledger_folders


def without_our_lines(text: str, repo_state: RepoState, *, except_for: Collection[str] = ()) -> str:
    """Return the file's text without our comments, and without the patterns that they name.

    Release 0.1 wrote one comment above several patterns, and the operator may have added more below those. There, only
    the patterns that we are known to write go.
    """
    known = {LOCAL_SETTINGS_FILE, f"/{block_file.FOLDER}/", *repo_state.toolchain.scratch}
    known |= {pattern for layout in LAYOUTS.values() for pattern in layout.gitignore_patterns}
    in_ledger_folders = tuple(f"/{folder}/" for folder in ledger_folders(repo_state))
    kept: list[str] = []
    named, is_in_old_block = None, False
    for line in text.splitlines(keepends=True):
        bare = line.rstrip("\r\n")
        if bare.startswith(f"{EXCLUDE_COMMENT}: "):
            named, is_in_old_block = bare.removeprefix(f"{EXCLUDE_COMMENT}: "), False
        elif bare == EXCLUDE_COMMENT:
            is_in_old_block = True
            if kept and not kept[-1].strip():
                kept.pop()
        else:
            is_in_old_block &= bool(bare) and not bare.startswith("#")
            is_ours = bare == named or (is_in_old_block and (bare in known or bare.startswith(in_ledger_folders)))
            named = None if bare == named else named
            if not is_ours or bare in except_for:
                kept.append(line)
    return "".join(kept)
