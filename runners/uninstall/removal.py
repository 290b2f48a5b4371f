"""Lists all that loop-tui has put in and beside a repository, and removes it unless something forbids that."""

import os
import re
import shlex
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from msgspec import field

from lanes.model.local_settings import LOCAL_SETTINGS_FILE
from lanes.model.worker_names import clone_name_of, is_item_worker, worker_label
from lanes.reader.repo_reader import RepoReader
from lanes.record.histories.worker import DECISION_SIGNALS, WorkerHistory
from lanes.repo.paths import CHECKOUT_POINTER, REPOSITORY_ID
from lanes.util.errors import LoopError
from lanes.util.files import list_names, read_bytes, read_tail, remove_tree, write_bytes
from lanes.util.text import format_count, format_names
from runners.commands.clean import (
    CleanResult,
    Leftover,
    folders_with_kept_work,
    remove_all,
    take_locks,
    unlanded_work,
    work_in_flight,
    worker_branches,
    worker_names,
)
from runners.git.base_branch import BaseBranch
from runners.notify.notifier import notifier_lock
from runners.remote.refs import MIRROR, SHARED, RefUpdate, push
from runners.uninstall.checkout_files import CheckoutFiles, remove_empty_folders
from runners.uninstall.exclude_lines import without_our_lines
from runners.uninstall.schedules import installed_schedules
from runners.workspace.carried.files import unchanged_carried_paths
from runners.workspace.clones.kept_files import ignored_work
from runners.workspace.clones.nested_repositories import find_nested_work
from runners.workspace.saved_work import SAVED_REF_PREFIX, list_saved_work
from runners.workspace.unused import open_clone, stray_commits

NOTIFIER_WAIT_SECONDS = 5.0  # it ends by itself soon after the last supervisor
_REFS = "refs/loop/"


class UninstallResult(CleanResult):
    """The result of `uninstall`, with the fields of its JSON output."""

    unlanded: list[str] = field(default_factory=list)  # what is lost; without `--force` these are among the causes too
    notes: list[str] = field(default_factory=list)
    failed: bool = False


def uninstall(
    reader: RepoReader, now: float, *, dry_run: bool, force: bool, on_remote: bool, other_files: Sequence[Path] = ()
) -> UninstallResult:
    """Remove everything, or nothing if anything prevents it. With `dry_run`, only report what would be removed.

    `force` gives up unlanded work, and `on_remote` deletes our refs on the remote too. `other_files` are the caller's.
    """
    with ExitStack() as locks:
        starting = [] if dry_run else take_locks(reader, reader.read_repo(), locks)
        found = _Installation(reader)
        result = UninstallResult(list(found.running(now)) or starting)
        if not result.causes:
            result.unlanded = list(found.unlanded())
            result.causes = [] if force else list(result.unlanded)
        if result.causes:
            return result
        if not dry_run and reader.repo.state_dir.is_dir():
            still_sending = LoopError("a notification is still being sent, so nothing was removed; try again soon")
            locks.enter_context(notifier_lock(reader.repo).acquired(NOTIFIER_WAIT_SECONDS, still_sending))
        # No job may start a lane afterwards, and the record goes last, so that a second try knows what is left.
        steps = [
            [*installed_schedules(reader, found.repo_state), *(found.remote_refs() if on_remote else ())],
            [*found.files.leftovers, *found.workspaces(), *found.refs(), *found.exclude_lines()],
            list(found.state(other_files)),
        ]
        result.kept = [f"{name}: {why}" for name, why in found.files.kept.items()]
        result.notes = list(found.notes(on_remote=on_remote))
        result.failed = not all(remove_all(step, result, dry_run=dry_run) for step in steps)
    return result


class _Installation:
    """All that loop-tui has in and beside one repository, at one moment."""

    def __init__(self, reader: RepoReader) -> None:
        self._reader, self._repo = reader, reader.repo
        self.repo_state = reader.read_repo()
        self.repo_state.raise_if_errors()
        self.files = CheckoutFiles(reader, self.repo_state)
        self._branches = worker_branches(self._repo, self.repo_state)
        rows = self._repo.git("for-each-ref", "--format=%(refname) %(objectname)", _REFS).splitlines()
        self._refs = dict(row.split() for row in rows)
        local = read_bytes(self._repo.root, LOCAL_SETTINGS_FILE) if LOCAL_SETTINGS_FILE in self.files.kept else None
        self._may_expose_secrets = bool(re.search(rb"\b(?:env|notify)\b", local or b""))

    def running(self, now: float) -> Iterator[str]:
        """Yield the causes that nothing overrides."""
        repo_state = self.repo_state
        for name, history in repo_state.histories.items():
            if not self._is_abandoned(name, history):
                yield from (f"{worker_label(name)}: {text}" for text in work_in_flight(self._reader, name, history))
        for spec in repo_state.specs.values():
            if runner := self._reader.read_worker(repo_state, spec).external_runner(now):
                yield f"{spec.name}: {runner.reason}"
        for branch in self._branches:
            folder = BaseBranch(self._repo, branch).checkout_path()
            if folder and not folder.is_relative_to(self._repo.workspaces_dir):
                yield f"{branch} is checked out in {folder}; switch to a branch of yours"

    def _is_abandoned(self, name: str, history: WorkerHistory) -> bool:
        """Return whether the worker's supervisor was on another machine, and has stopped renewing its lock."""
        is_elsewhere = history.supervisor is not None and bool(history.supervisor.host)
        return is_elsewhere and not self.repo_state.is_supervised_remotely(name, history)

    def unlanded(self) -> Iterator[str]:
        """Describe each piece of work that nothing but our workspaces, branches and folders has."""
        for name in worker_names(self.repo_state):
            history = self.repo_state.histories.get(name) or WorkerHistory()
            found = [*work_in_flight(self._reader, name, history), *unlanded_work(self._reader, self.repo_state, name)]
            found += [
                f"`{each.signal.name}` is still to be done" for each in history.pending_signals(*DECISION_SIGNALS)
            ]
            if clone := open_clone(self._repo, self.repo_state, name, clone_name_of(name)):
                paths = ignored_work(clone, unchanged_carried_paths(self._repo, name, clone.path))
                if paths := paths + [each.path for each in find_nested_work(clone, self.repo_state.base)]:
                    found.append(f"{clone.path} has {format_names(paths)}, which a run made and git does not hold")
                if stray := stray_commits(clone) - {*self._refs.values()}:
                    found.append(
                        f"{clone.path} has {format_count(len(stray), 'commit')} in a stash or on another branch"
                    )
            who = worker_label(name, history.item) if is_item_worker(name) else name
            yield from (f"{who}: {text}" for text in found)
        for saved in list_saved_work(self._reader, self.repo_state):
            if not self._is_on_operators_branch(saved.commit):
                yield f"{saved.ref}: the base lacks this work; `git branch NAME {saved.commit[:12]}` keeps it"
        for home in self._workspace_homes():
            yield from (f"{folder}: {why}" for folder, why in folders_with_kept_work(home))
        yield from (f"{file}: it is your version of a file that was replaced" for file in self.files.lone_backups)

    def _is_on_operators_branch(self, commit: str) -> bool:
        branches = self._repo.git("for-each-ref", "--format=%(refname:lstrip=2)", f"--contains={commit}", "refs/heads")
        return bool({*branches.split()} - {*self._branches})

    def _workspace_homes(self) -> list[Path]:
        """Return the folder of workspaces of each of the repository's checkouts."""
        parent = self._repo.workspaces_dir.parent
        return [parent / name for name in list_names(parent) if name.endswith(f"-{self._repo.digest}")]

    def workspaces(self) -> Iterator[Leftover]:
        """Yield the folders of workspaces, and release 0.1's linked worktrees."""
        repo = self._repo
        for home in self._workspace_homes():
            yield Leftover(f"the workspaces in {home}", partial(_remove, home, home.parents[2]))
        for folder in sorted(repo.common_dir.glob("worktrees/*")):
            if (folder / CHECKOUT_POINTER).exists():
                what = f"git's entry for {Path(read_tail(folder / 'gitdir', 4096).strip()).parent}"
                yield Leftover(what, partial(_remove, folder, repo.common_dir))

    def refs(self) -> Iterator[Leftover]:
        """Yield our branches and refs. Those that may hold work are named with their commit, which outlives them."""
        git = self._repo.git
        for branch in self._branches:
            what = f"branch {branch} (at {(git.resolve(f'refs/heads/{branch}') or '')[:12]})"
            yield Leftover(what, partial(self._delete_branch, branch))
        for ref, commit in self._refs.items():
            if ref.startswith(SAVED_REF_PREFIX):
                yield Leftover(f"saved work {ref} (at {commit[:12]})", partial(self._delete_refs, [ref]))
        if others := [ref for ref in self._refs if not ref.startswith(SAVED_REF_PREFIX)]:
            yield Leftover(f"{format_count(len(others), 'ref')} under {_REFS}", partial(self._delete_refs, others))

    def _delete_branch(self, branch: str) -> None:
        self._repo.git("branch", "--quiet", "-D", branch)

    def _delete_refs(self, refs: list[str]) -> None:
        self._repo.git("update-ref", "--stdin", stdin=os.fsencode("".join(f"delete {ref}\n" for ref in refs)))
        remove_empty_folders(self._repo.common_dir / _REFS, self._repo.common_dir / "refs")

    def _shared_refs(self) -> list[str]:
        """Return our refs on the remote, as of the last fetch."""
        mirror = f"{MIRROR}/shared/"
        return [f"{SHARED}/{ref.removeprefix(mirror)}" for ref in self._refs if ref.startswith(mirror)]

    def remote_refs(self) -> Iterator[Leftover]:
        def delete(remote: str) -> None:
            if error := push(self._repo.git, remote, [RefUpdate(ref, "") for ref in refs]):
                raise LoopError(error.text)

        if (remote := self.repo_state.settings.remote) and (refs := self._shared_refs()):
            yield Leftover(f"{format_count(len(refs), 'ref')} under {SHARED}/ on {remote}", partial(delete, remote))

    def exclude_lines(self) -> Iterator[Leftover]:
        file = self._repo.common_dir / "info/exclude"
        old = os.fsdecode(read_bytes(file.parent, file.name) or b"")
        stays = [LOCAL_SETTINGS_FILE] if self._may_expose_secrets else []
        if (new := without_our_lines(old, self.repo_state, except_for=stays)) != old:
            rewrite = partial(write_bytes, file.resolve(), os.fsencode(new))
            yield Leftover(f"our lines in {file}", rewrite)

    def state(self, other_files: Sequence[Path]) -> Iterator[Leftover]:
        repo = self._repo
        for file in filter(Path.exists, other_files):
            yield Leftover(f"file {file}", partial(_remove, file, repo.workspaces_dir.parents[2]))
        if (repo.common_dir / REPOSITORY_ID).exists():
            yield Leftover(f"file {repo.common_dir / REPOSITORY_ID}", (repo.common_dir / REPOSITORY_ID).unlink)
        if repo.state_dir.exists():
            yield Leftover(f"the record and the logs in {repo.state_dir}", self._remove_state)

    def _remove_state(self) -> None:
        self._reader.record.close()
        remove_tree(self._repo.state_dir)

    def notes(self, *, on_remote: bool) -> Iterator[str]:
        for spec in self.repo_state.specs.values():
            if spec.paths.task in self.files.deleted - {*self.files.committed}:
                files = self._reader.read_worker(self.repo_state, spec).files
                if files.task and not (files.claim or files.task.unfilled):
                    yield f"the task in {spec.paths.task} is not finished, and git has no copy of it"
        if committed := self.files.committed:
            yield f"git tracks {format_names(committed)}; that change is left for you to commit"
        if any(ref.startswith(SAVED_REF_PREFIX) for ref in self._refs):
            yield "until git prunes it, `git branch NAME COMMIT` brings saved work back"
        if self._may_expose_secrets:
            yield f"{LOCAL_SETTINGS_FILE} may hold secrets, so its line in .git/info/exclude stays"
        if (remote := self.repo_state.settings.remote) and self._shared_refs() and not on_remote:
            command = shlex.join(["git", "push", "--prune", remote, f"{SHARED}/*:{SHARED}/*"])
            yield (
                f"our refs on {remote} stay, as other machines may use them. --remote deletes them, "
                f"and so does `{command}` afterwards"
            )


def _remove(path: Path, above: Path) -> None:
    """Remove a file or a folder, and the folders below `above` that held nothing else."""
    remove_tree(path)
    remove_empty_folders(path.parent, above)
