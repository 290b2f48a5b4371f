"""Packs a worker's unlanded changes to the carried files, as the second parent of the commit that holds its work."""

import os

from lanes.model.types import LaneSpec
from lanes.repo.git import Git
from lanes.repo.paths import Repo
from runners.git.trees import TreeEditor
from runners.remote.file_versions import commit_versions, may_share, read_versions, without_secrets
from runners.workspace.carried.files import CarriedChanges

_CHECKOUT, _WORKSPACE, _RUN = "checkout", "workspace", "run-"


def pack_files(repo: Repo, spec: LaneSpec, changes: CarriedChanges) -> str:
    """Commit the changes, and return the commit. Files that git ignores stay on this machine, and so do secrets."""
    git, names = repo.git, os.fsencode("\0".join(changes.checkout))
    ignored = git.try_run("check-ignore", "-z", "--stdin", stdin=names).text.split("\0")
    paths = [path for path in changes.checkout if path not in ignored and may_share(repo.root, spec, path)]
    committed = {path: git.read_file("HEAD", path) for path in paths}
    versions = {_CHECKOUT: changes.checkout, _WORKSPACE: changes.workspace}
    versions |= {_RUN + run: files for run, files in changes.by_run.items()}
    masked = {
        name: {path: without_secrets(files[path], committed[path]) for path in paths}
        for name, files in versions.items()
    }
    return commit_versions(TreeEditor(git, spec.paths), masked, f"Loop files of lane {spec.name}\n")


def read_packed_files(git: Git, packed: str) -> CarriedChanges:
    """Return the changes that come with the packed work, which are none if it has only one parent."""
    commit = git.resolve(f"{packed}^2") if packed else None
    found = read_versions(git, commit) if commit else {}
    paths = {path for files in found.values() for path in files}
    versions = {
        name: {path: found.get(name, {}).get(path) for path in paths} for name in {_CHECKOUT, _WORKSPACE, *found}
    }
    by_run = {name.removeprefix(_RUN): files for name, files in versions.items() if name.startswith(_RUN)}
    return CarriedChanges(versions[_CHECKOUT], versions[_WORKSPACE], by_run)
