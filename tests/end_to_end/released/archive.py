"""Saves a repository that a release has worked on as a few text files, and restores it in another folder.

    record.sql    the record, as an SQL dump
    commits.txt   every commit, reachable or not, as a `git fast-import` stream
    files.yaml    every other file, with its time: refs, run folders, settings, uncommitted files, the home folder

Paths and the host name are stored as placeholders. The checksums and the folder names that depend on them are
computed here as release 354d0a8 computed them. This module must never import the product, or it would change with it.
"""

import hashlib
import json
import os
import re
import shutil
import sqlite3
import subprocess
import zlib
from contextlib import closing

import yaml

RECORD = "shop/.git/loop-tui/record.db"
BACKUP = "shop/.git/loop-tui/record.copy"
TOP_FOLDERS = ("shop", "state", "home")  # the checkout, XDG_STATE_HOME and HOME
NO_SUCH_PID = 5_000_000  # Linux hands out no process id above 2**22, and macOS none above 99,999

_REBUILT = re.compile(r"shop/\.git/(objects/.*|(worktrees/[^/]+/)?index|loop-tui/record\.(db.*|copy))")
_EXPORT_REFS = "refs/export"
_GIT_ENV = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1", "GIT_OPTIONAL_LOCKS": "0"}


class Placeholders:
    """Swaps what differs between machines for names such as `@FOLDER@`, and back."""

    def __init__(self, folder, agent, program="/uninstalled"):
        """`program` is where the release was installed. Nothing is there after an upgrade."""
        git_dir_hash = hashlib.sha256(os.fsencode(folder / "shop/.git")).hexdigest()
        self._values = {
            "@AGENT@": str(agent),
            "@FOLDER@": str(folder),
            "@PROGRAM@": str(program),
            "@HASH16@": git_dir_hash[:16],
            "@HASH8@": git_dir_hash[:8],
            # With its quotes, because a host name may be an ordinary word.
            '"@HOST@"': f'"{os.uname().nodename}"',
            "'@HOST@'": f"'{os.uname().nodename}'",
            '@@HOST@"': f'@{os.uname().nodename}"',  # the owner of a lease, such as "api@host"
        }

    def insert(self, text):
        """Replace this machine's values with placeholders, and process ids with ones that no process can have."""
        for name, value in self._values.items():
            text = text.replace(value, name)
        text = re.sub(r'"started":"\w{8}/\d+"', '"started":"00000000/1"', text)  # the boot, and the time since it
        return re.sub(
            r'("pid":|pid )(\d+)', lambda found: f"{found[1]}{NO_SUCH_PID + int(found[2]) % NO_SUCH_PID}", text
        )

    def fill(self, text):
        """Replace the placeholders with this machine's values."""
        for name, value in self._values.items():
            text = text.replace(name, value)
        return text


def save(folder, archive, placeholders):
    """Write the three files into the folder `archive`."""
    transaction_ends = [int(line.rpartition("\t")[2].split()[0]) for line in (folder / BACKUP).read_text().splitlines()]
    with closing(sqlite3.connect(folder / RECORD)) as record:
        assert _backup_text(record, transaction_ends) == (folder / BACKUP).read_text()
        assert all(body[:8] == _checksum(body[8:]) for (body,) in record.execute("SELECT body FROM histories"))
        version = record.execute("PRAGMA user_version").fetchone()[0]
        dump = ["PRAGMA journal_mode = WAL;", f"PRAGMA user_version = {version};", *record.iterdump(), ""]
    (archive / "record.sql").write_text(placeholders.insert("\n".join(dump)))

    committed = {path for tree in _working_trees(folder) for path in _unchanged_files(tree)}
    files = {
        placeholders.insert(str(path.relative_to(folder))): _describe(path, placeholders)
        for path in sorted(path for top in TOP_FOLDERS for path in (folder / top).rglob("*"))
        if not (path.is_dir() or path in committed or _REBUILT.fullmatch(str(path.relative_to(folder))))
    }
    checkout_times = {
        str(path.relative_to(folder)): path.stat().st_mtime for path in sorted(_unchanged_files(folder / "shop"))
    }
    contents = {"files": files, "times of committed files": checkout_times, "backup lines end at": transaction_ends}
    text = yaml.dump(contents, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=120, default_flow_style=None)
    (archive / "files.yaml").write_text(text)
    (archive / "commits.txt").write_text(_export_commits(folder / "shop"))


def restore(archive, folder, placeholders):
    """Make the checkout, the workspaces and the home folder inside `folder`, which must have no checkout yet."""
    contents = yaml.load((archive / "files.yaml").read_text(), Loader=getattr(yaml, "CSafeLoader", yaml.SafeLoader))
    files = {folder / placeholders.fill(name): entry for name, entry in contents["files"].items()}
    git_files = {path: entry for path, entry in files.items() if ".git" in path.relative_to(folder).parts}

    (folder / "shop/.git/objects").mkdir(parents=True)
    _write_files(git_files, placeholders)
    _git(folder / "shop", "fast-import", "--quiet", stdin=(archive / "commits.txt").read_text())
    shutil.rmtree(folder / "shop/.git" / _EXPORT_REFS)
    for tree in _working_trees(folder):
        _git(tree, "read-tree", "--reset", "-u", "HEAD")
    _write_files({path: entry for path, entry in files.items() if path not in git_files}, placeholders)
    for name, modified in contents["times of committed files"].items():
        os.utime(folder / name, (modified, modified))
    _git(folder / "shop", "update-index", "-q", "--refresh")

    with closing(sqlite3.connect(folder / RECORD, isolation_level=None)) as record:
        record.executescript(placeholders.fill((archive / "record.sql").read_text()))
        record.create_function("checksum", 1, _checksum)
        record.execute("UPDATE histories SET body = checksum(substr(body, 9)) || substr(body, 9)")
        (folder / BACKUP).write_text(_backup_text(record, contents["backup lines end at"]))


def _git(tree, *args, stdin=""):
    done = subprocess.run(["git", *args], cwd=tree, env=_GIT_ENV, input=stdin, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    return done.stdout


def _working_trees(folder):
    return [folder / "shop", *folder.glob("state/loop-tui/worktrees/*/*")]


def _unchanged_files(tree):
    """Return the files that a checkout of HEAD brings back. The archive cannot hold staged changes or deletions."""
    assert not _git(tree, "diff", "--cached", "--name-only") + _git(tree, "ls-files", "--deleted")
    names = set(_git(tree, "ls-files").splitlines()) - set(_git(tree, "ls-files", "--modified").splitlines())
    return [tree / name for name in names]


def _export_commits(checkout):
    """Return a stream of all commits. The record also names commits that no ref reaches, so each gets one."""
    objects = _git(checkout, "cat-file", "--batch-all-objects", "--batch-check=%(objecttype) %(objectname)")
    commits = re.findall(r"(?m)^commit (\w+)$", objects)
    refs = {f"{_EXPORT_REFS}/{tip[:7]}": tip for tip in _git(checkout, "merge-base", "--independent", *commits).split()}
    _git(checkout, "update-ref", "--stdin", stdin="".join(f"create {ref} {tip}\n" for ref, tip in refs.items()))
    stream = _git(checkout, "fast-export", "--show-original-ids", *refs)
    shutil.rmtree(checkout / ".git" / _EXPORT_REFS)
    return stream


def _describe(path, placeholders):
    assert not path.is_symlink(), path
    entry = {"modified": path.stat().st_mtime}
    if path.is_fifo():
        return entry | {"pipe": True}
    if os.access(path, os.X_OK):
        entry["executable"] = True
    return entry | {"text": placeholders.insert(path.read_bytes().decode())}


def _write_files(files, placeholders):
    for path, entry in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        if entry.get("pipe"):
            os.mkfifo(path)
        else:
            path.write_bytes(placeholders.fill(entry["text"]).encode())
        if entry.get("executable"):
            path.chmod(0o755)
        os.utime(path, (entry["modified"], entry["modified"]))


def _checksum(text):
    return f"{zlib.crc32(text.encode()):08x}"


def _backup_text(record, transaction_ends):
    """Return the record's backup file, which has one line for each transaction. `save` checks it byte for byte."""
    rows = record.execute("SELECT seq, id, host, at, lane, body FROM facts ORDER BY seq").fetchall()
    lines = (
        json.dumps(rows[start:end], separators=(",", ":"), ensure_ascii=False) + f"\t{end}"
        for start, end in zip([0, *transaction_ends], transaction_ends, strict=False)
    )
    return "".join(f"{line} {_checksum(line)}\n" for line in lines)


class _Dumper(yaml.SafeDumper):
    """Writes a text of several lines as a block, so that it reads as the file did."""

    def represent_str(self, text):
        return self.represent_scalar("tag:yaml.org,2002:str", text, style="|" if "\n" in text else None)


_Dumper.add_representer(str, _Dumper.represent_str)
