"""Stores versions of uncommitted loop files in a commit, with a folder for each version, for other machines."""

import io
import tempfile
from collections.abc import Mapping
from pathlib import Path

from lanes.model.types import LaneSpec
from lanes.repo.git import Git, GitError
from lanes.settings.schema import SETTINGS_FILES
from lanes.util.files import decode, edit_text
from lanes.util.globs import matches
from lanes.util.masking import mask_added
from lanes.util.secret_patterns import find_secrets, redact_secrets
from runners.git.trees import TreeChanges, TreeEditor, TreeEntry
from runners.remote.refs import deterministic_commit
from runners.workspace.carried.files import written_globs
from runners.workspace.carried.versions import Contents

Versions = dict[str, Contents]  # by the name of the version's folder


def may_share(root: Path, spec: LaneSpec, path: str) -> bool:
    """Return whether the path is a file that the lane's runs write, and that lies in the checkout behind no link."""
    paths = spec.paths
    stays = (*filter(None, (paths.lock, paths.stop)), *paths.blocked, *paths.not_carried, *SETTINGS_FILES)
    is_ours = matches(path, written_globs(spec)) and not matches(path, stays) and ".git" not in path.lower().split("/")
    return is_ours and (root / path).resolve() == root.resolve() / path


def without_secrets(data: bytes | None, committed: bytes | None) -> bytes | None:
    """Return a file with its secrets masked, unless its committed version has them all too."""
    if not data:
        return data
    data = mask_added(committed or b"", data)
    has_new = find_secrets(decode(data)).keys() - find_secrets(decode(committed or b"")).keys()
    return edit_text(data, redact_secrets) if has_new else data


def commit_versions(trees: TreeEditor, versions: Mapping[str, Contents], message: str, *parents: str) -> str:
    """Commit the versions, and return the commit. A file that a version lacks is left out of its folder."""
    files = {f"{name}/{path}": data for name, each in versions.items() for path, data in each.items()}
    contents = list({data for data in files.values() if data is not None})
    with tempfile.TemporaryDirectory() as folder:
        for number, data in enumerate(contents):
            Path(folder, str(number)).write_bytes(data)
        names = "".join(f"{folder}/{number}\n" for number in range(len(contents)))
        ids = trees.git("hash-object", "-w", "--no-filters", "--stdin-paths", stdin=names.encode()).split()
    blobs = dict(zip(contents, ids, strict=True))
    entries: TreeChanges = {path: TreeEntry("100644", blobs[data]) for path, data in files.items() if data is not None}
    return deterministic_commit(trees.git, message, *parents, tree=trees.edit(trees.git("mktree"), entries))


def read_versions(git: Git, commit: str) -> Versions:
    """Return the versions that a commit of `commit_versions` holds."""
    rows = (row.split("\t", 1) for row in git.list_paths("ls-tree", "-r", "-z", commit))
    blobs = {path: details.split()[2] for details, path in rows if details.startswith("100")}
    output = io.BytesIO(git.try_run("cat-file", "--batch", stdin="\n".join([*blobs.values(), ""]).encode()).output)
    versions: Versions = {}
    for name, _, path in (each.partition("/") for each in blobs):
        header = output.readline().split()
        size = int(header[2]) if len(header) == 3 else 0
        if len(data := output.read(size + 1)) != size + 1 or len(header) != 3:
            raise GitError(f"git cannot read {path} in {commit[:12]}")
        versions.setdefault(name, {})[path] = data[:size]
    return versions
