"""Works out what `uninstall` does to each file in the checkout: delete it, take our lines out, or leave it."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain
from pathlib import Path

from lanes.formats.instructions_block import instruction_files, with_instructions_block, with_instructions_block_removed
from lanes.knowledge.read import INDEX_FILE, KNOWLEDGE_DIR
from lanes.layouts import LAYOUTS
from lanes.reader.repo_reader import RepoReader
from lanes.reader.repo_state import RepoState
from lanes.repo.own_writes import blob_id, version_of
from lanes.settings.schema import SETTINGS_FILES
from lanes.util.errors import FileError
from lanes.util.files import list_names, read_bytes, read_text, write_bytes
from runners.commands.clean import Leftover
from runners.commands.init.ignore import IGNORE_FILE, with_ignore_rule, without_ignore_rule
from runners.commands.init.writer import BACKUP_FOLDER
from runners.hooks.install import CLAUDE_SETTINGS, with_hooks, without_hooks
from runners.ledgers.writing import own_ledger_files
from runners.uninstall.authorship import Authorship
from runners.workspace.carried.files import REPLACED_FOLDER

_Transform = Callable[[bytes], bytes]


class CheckoutFiles:
    """The changes to the checkout. Nothing is committed, so git's history keeps whatever was."""

    def __init__(self, reader: RepoReader, repo_state: RepoState) -> None:
        self._repo, self._root, self._repo_state = reader.repo, reader.repo.root, repo_state
        self._authorship = Authorship(reader, repo_state)
        git = self._repo.git
        self._committed = set(git.list_paths("ls-tree", "-rz", "--name-only", "HEAD") if git.resolve("HEAD") else ())
        rows = (row.partition("\t") for row in git.list_paths("ls-files", "-z", "--stage"))
        self._staged = {path: entry.split()[1] for entry, _, path in rows}
        self._dirty = set(git.dirty_paths())
        self.leftovers: list[Leftover] = []
        self.kept: dict[str, str] = {}  # why, by path
        self.committed: list[str] = []  # those that change, and that git tracks
        self.lone_backups: list[Path] = []  # versions of the operator's files that only our state folder has
        self.deleted: set[str] = set()
        self._handled: set[str] = set()
        self._find_shared_files()
        self._find_own_files()

    def _find_shared_files(self) -> None:
        """Find the files to which we only added something."""
        cards = list(filter(None, (layout.instructions_block() for layout in LAYOUTS.values())))
        add_cards = [partial(with_instructions_block, content=card) for card in cards]
        for name in instruction_files(self._root):
            self._take_out("the loop's instructions for agents", name, with_instructions_block_removed, add_cards)
        self._take_out("our hooks", CLAUDE_SETTINGS, without_hooks, [with_hooks])
        self._take_out("our rule", IGNORE_FILE, without_ignore_rule, [with_ignore_rule])

    def _take_out(self, what: str, name: str, remove: _Transform, additions: Sequence[_Transform]) -> None:
        try:
            data = read_bytes(self._root, name)
            if data is None or (rest := remove(data)) == data:
                return
        except FileError as error:
            self.kept[name] = f"it could not be searched for {what}: {error}"
            return
        # Taking lines out may not give the very bytes that were there, so look for those.
        committed, first = self._repo.git.read_file("HEAD", name), self._first_versions(name)
        for original in (each for each in (committed, *first) if each is not None):
            with suppress(FileError):
                if remove(original) == original and any(add(original) == data for add in additions):
                    rest = original
                    break
        is_empty = rest.strip() in (b"", b"{}") and rest != committed
        if (is_empty or self._authorship.is_ours(name, blob_id(self._repo, rest))) and self._is_plain_file(name):
            self._delete(name)
        else:
            self._add(name, f"{what} from {name}", partial(write_bytes, (self._root / name).resolve(), rest), rest)

    @staticmethod
    def _first_versions(name: str) -> list[bytes]:
        """Return the file as `init` writes it for each layout that has it."""
        return [files[name].encode() for layout in LAYOUTS.values() if name in (files := layout.starter_files())]

    def _find_own_files(self) -> None:
        repo_state = self._repo_state
        known = {path for path, _ in self._authorship.versions} | {*SETTINGS_FILES}
        known |= {spec.paths.task for spec in repo_state.specs.values()}
        if self._is_ours(INDEX_FILE):  # it may list lessons that the operator added with `knowledge add`
            known |= {f"{KNOWLEDGE_DIR}/{name}" for name in list_names(self._root / KNOWLEDGE_DIR)}
        present = sorted(name for name in known - self._handled if os.path.lexists(self._root / name))
        own = [name for name in present if self._is_ours(name)]
        knowledge = {name for name in present if name == INDEX_FILE or name.startswith(f"{KNOWLEDGE_DIR}/")}
        has_their_lessons = (self._root / INDEX_FILE).exists() and INDEX_FILE not in own
        with_theirs = knowledge & {*own} if has_their_lessons or knowledge - {*own} else set()
        own = [name for name in own if name not in with_theirs]
        backups = self._backups()
        for name in own:
            if backups.get(name):
                data = backups[name].pop().read_bytes()
                what = f"our version of {name}; yours from before `init` comes back"
                self._add(name, what, partial(write_bytes, self._root / name, data), data)
            else:
                self._delete(name)
        left = (*chain.from_iterable(backups.values()), *self._shortened_files())
        self.lone_backups = [each for each in left if each.read_bytes().strip()]
        for name in (*own_ledger_files(self._repo), *self._markers()):
            if name not in self._handled:
                self._delete(name)
        self.kept |= {name: "you wrote or edited it" for name in present if name not in self._handled}
        self.kept |= dict.fromkeys(sorted(with_theirs), "it belongs with lessons that you wrote or edited")

    def _is_ours(self, name: str) -> bool:
        """Return whether the file is ours. Git's own id for it counts too, since a filter may change its bytes."""
        versions = [
            version_of(self._repo, self._root / name),
            "" if name in self._dirty else self._staged.get(name, ""),
        ]
        return self._is_plain_file(name) and any(self._authorship.is_ours(name, each) for each in versions)

    def _is_plain_file(self, name: str) -> bool:
        path = self._root / name
        return not path.is_symlink() and path.resolve().is_relative_to(self._root.resolve())

    def _backups(self) -> dict[str, list[Path]]:
        """Return the backups of each file of the operator's that `init --force` replaced, oldest first."""
        found: dict[str, list[Path]] = {}
        folders = (self._repo.state_dir / BACKUP_FOLDER).glob("init-*")
        for folder in sorted(folders, key=lambda each: each.stat().st_mtime_ns):
            for name, file in self._their_files_in(folder):
                found.setdefault(name, []).append(file)
        return found

    def _shortened_files(self) -> Iterator[Path]:
        """Yield the copies of the operator's files from which a run removed uncommitted lines."""
        for folder in sorted(self._repo.state_dir.glob(f"lanes/*/{REPLACED_FOLDER}/[0-9]*")):
            yield from (file for _, file in self._their_files_in(folder))

    def _their_files_in(self, folder: Path) -> Iterator[tuple[str, Path]]:
        """Yield the copies in a folder that are no version of ours, each after its path in the checkout."""
        for file in filter(Path.is_file, folder.rglob("*")):
            name = str(file.relative_to(folder))
            if (name, version_of(self._repo, file)) not in self._authorship.versions:
                yield name, file

    def _markers(self) -> Iterator[str]:
        """Yield the links to our runs' logs, and the stop files that we wrote, unless they have been changed."""
        for folder in {spec.paths.logs for spec in self._repo_state.specs.values() if spec.paths.logs}:
            for name in list_names(self._root / folder):
                link = self._root / folder / name
                if link.is_symlink() and link.resolve().is_relative_to(self._repo.state_dir):
                    yield f"{folder}/{name}"
        for written in self._repo_state.history.stop_files.values():
            with suppress(FileError):
                if read_text(self._root, written.path) == written.text:
                    yield written.path

    def _delete(self, name: str) -> None:
        self.deleted.add(name)
        self._add(name, f"file {name}", partial(self._unlink, name), None)

    def _add(self, name: str, what: str, remove: Callable[[], object], result: bytes | None) -> None:
        self._handled.add(name)
        if name in self._committed and (result is None or result != self._repo.git.read_file("HEAD", name)):
            self.committed.append(name)
        self.leftovers.append(Leftover(what, remove))

    def _unlink(self, name: str) -> None:
        if name in self._staged and name not in self._committed and self._authorship.is_ours(name, self._staged[name]):
            self._repo.git("update-index", "--force-remove", "--", name)
        (self._root / name).unlink()
        remove_empty_folders((self._root / name).parent, self._root)


def remove_empty_folders(folder: Path, above: Path) -> None:
    """Remove the folder and those that hold it, as far as they are empty and lie below `above`."""
    with suppress(OSError):
        for each in (folder, *folder.parents):
            if each == above or not each.is_relative_to(above):
                break
            if each.exists():
                each.rmdir()
