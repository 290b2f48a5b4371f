"""Has git ignore the local settings in every clone, and all the files of a private loop in this one."""

from pathlib import PurePosixPath

from lanes.knowledge.read import INDEX_FILE, KNOWLEDGE_DIR
from lanes.layouts.base import Layout
from lanes.layouts.shared import block_file
from lanes.model.local_settings import LOCAL_SETTINGS_FILE
from lanes.model.types import LanePaths
from lanes.repo.paths import Repo
from lanes.util.files import append_lines, list_names, read_bytes
from runners.commands.init.writer import InitWriter

IGNORE_FILE = str(PurePosixPath(LOCAL_SETTINGS_FILE).with_name(".gitignore"))
_HALF_WRITTEN = ".*.[0-9]*.tmp"  # what `write_bytes` renames when it is complete
_RULE = f"# Settings for one machine, which may hold secrets\n/{PurePosixPath(LOCAL_SETTINGS_FILE).name}\n"


def ignore_local_settings(files: InitWriter) -> None:
    """Add the rule to the ignore file beside the settings, unless one of the project's ignore files covers them."""
    if is_ignored_by_the_project(files.repo) or files.write(IGNORE_FILE, _RULE):
        return
    old = read_bytes(files.root, IGNORE_FILE)
    if (new := with_ignore_rule(old)) != old:
        (files.root / IGNORE_FILE).write_bytes(new)
        files.written.append(IGNORE_FILE)


def keep_out_of_git(files: InitWriter, layout: Layout, paths: LanePaths) -> None:
    """Have this clone ignore the files that the lane's runs will write into the checkout.

    A folder `.ai` that has other files is not ignored as a whole, so that the operator's new files there still show.
    """
    folder, local_settings = PurePosixPath(LOCAL_SETTINGS_FILE).parts
    has_others = {*list_names(files.root / folder)} - {local_settings} or files.tracked(folder)
    own = [paths.task, paths.lock, paths.stop, *paths.own_files, *paths.done[:1], *paths.blocked[:1], block_file.FOLDER]
    own += [*paths.journals, *paths.run_state, layout.ledger_folder]
    if INDEX_FILE in layout.persistent_files() and not files.tracked(INDEX_FILE):
        own.append(KNOWLEDGE_DIR)
    if not has_others or f"/{folder}/" in files.repo.excluded():
        own = [f"{folder}/", *(each for each in own if not each.startswith(f"{folder}/"))]
    files.repo.exclude([*(f"/{each}" for each in own if each), _HALF_WRITTEN, LOCAL_SETTINGS_FILE])


def with_ignore_rule(old: bytes | None) -> bytes:
    """Return the ignore file's content with the rule."""
    return old if old and _RULE.split()[-1].encode() in old.split() else append_lines(old or b"", _RULE)


def without_ignore_rule(data: bytes) -> bytes:
    """Return the ignore file's content without the rule, if that is as we wrote it."""
    return data.replace(_RULE.encode(), b"").replace(_RULE.replace("\n", "\r\n").encode(), b"")


def is_ignored_by_the_project(repo: Repo) -> bool:
    """Return whether a `.gitignore` covers the local settings. Other rules, such as `info/exclude`, are not cloned."""
    arguments = ("check-ignore", "--no-index", "--verbose", "-z", "--stdin")
    fields = repo.git.try_run(*arguments, stdin=f"{LOCAL_SETTINGS_FILE}\0".encode()).text.split("\0")
    return fields[0] in (".gitignore", IGNORE_FILE) and not fields[2].startswith("!")
