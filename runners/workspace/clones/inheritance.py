"""Gives a private clone what git needs there: the repository's objects, settings, hooks, filters' keys and refs."""

import os
import re
import shutil
import threading
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from lanes.repo.git import Git
from lanes.repo.paths import CHECKOUT_POINTER, Repo
from lanes.util.files import list_names, read_bytes, remove_tree, write_bytes

# In the clone's git folder.
_CONFIG, _REFS, _HOOKS = "loop-tui-config", "loop-tui-refs", "loop-tui-hooks"
_OUR_PATTERNS = re.compile(rb"(?s)# loop-tui rewrites these lines\n.*?# up to here\n")

# Settings that describe the repository's own folder, hold a login, or start background work.
_NOT_INHERITED = re.compile(
    r"core\.(bare|worktree|repositoryformatversion|sharedrepository|fsmonitor|askpass)$"
    r"|(extensions|include|includeif|credential|maintenance|safe)\.|http\.(.*\.)?extraheader$|lfs\.storage$"
    r"|remote\..*\.mirror$"
)
_SPARSE = re.compile(r"core\.sparsecheckout|index\.sparse$")
_PROMISOR = re.compile(r"remote\..*\.promisor$")
_REMOTE_URL = re.compile(r"remote\..*\.(push)?url$")
_URL_LOGIN = re.compile(r"(?i)(https?://)[^/\s]*@")
_FETCH_ALL = "+refs/heads/*:refs/remotes/origin/*"
# Commits are signed when they land. Every object that a clone owns is copied out, so it needs no upkeep.
_OVERRIDES = (("commit.gpgsign", "false"), ("tag.gpgsign", "false"), ("gc.auto", "0"), ("maintenance.auto", "false"))


class Inheritance:
    """Copies the repository's state into one clone. What the agent or a set-up command added there is left alone."""

    def __init__(self, repo: Repo, git: Git, git_dir: Path, *, is_sparse: bool) -> None:
        self._repo, self._git, self._git_dir, self._is_sparse = repo, git, git_dir, is_sparse
        self._is_current = False
        self.is_partial = False  # the repository downloads files only when they are needed

    def update(self, *, is_new: bool = False) -> None:
        """Bring all but the refs up to date. Only the ignore patterns are copied more than once by one instance."""
        self.update_ignore_patterns()
        if self._is_current and not is_new:
            return
        source, target = self._repo.common_dir, self._git_dir
        write_bytes(target / "objects/info/alternates", os.fsencode(source / "objects") + b"\n")
        if not is_new:  # the repository may have moved
            write_bytes(target / CHECKOUT_POINTER, os.fsencode(self._repo.root))
        for name in ("shallow", "info/attributes"):
            _copy_or_remove(source / name, target / name)
        if self._is_sparse:
            _copy_or_remove(self._repo.git_dir / "info/sparse-checkout", target / "info/sparse-checkout")
        for folder in dict.fromkeys((source, self._repo.git_dir)):  # a linked worktree has git-crypt keys of its own
            if (folder / "git-crypt").is_dir():
                shutil.copytree(folder / "git-crypt", target / "git-crypt", dirs_exist_ok=True)
        self._update_config()
        self._update_hooks()
        self._update_submodules(source / "modules", target / "modules")
        self._is_current = True

    def update_ignore_patterns(self, extra: Iterable[str] | None = None) -> None:
        """Copy the repository's `info/exclude`. `extra` replaces the patterns that an earlier call added to it."""
        if extra is not None:
            write_bytes(self._git_dir / "loop-tui-ignore", b"".join(os.fsencode(each) + b"\n" for each in extra))
        parts = (read_bytes(self._repo.common_dir, "info/exclude"), read_bytes(self._git_dir, "loop-tui-ignore"))
        ours = b"\n".join([b"# loop-tui rewrites these lines", *filter(None, parts), b"# up to here\n"])
        others = _OUR_PATTERNS.sub(b"", read_bytes(self._git_dir, "info/exclude") or b"")
        write_bytes(self._git_dir / "info/exclude", ours + others)

    def mirrored_refs(self) -> dict[str, str]:
        """Return the repository's refs as they were last copied, with their object ids."""
        rows = os.fsdecode((self._git_dir / _REFS).read_bytes()) if (self._git_dir / _REFS).exists() else ""
        return _parse_refs(rows)

    def update_refs(self, always: Mapping[str, str] = {}) -> None:
        """Copy the branches, tags and remote-tracking branches that have changed, and set the refs in `always`."""
        patterns = ("refs/heads", "refs/tags", "refs/remotes")
        rows = self._repo.git("for-each-ref", "--format=%(objectname) %(refname)", *patterns)
        before = self.mirrored_refs()
        after = {name: commit for name, commit in _parse_refs(rows).items() if not name.startswith("refs/heads/loop/")}
        after |= always
        deletions = [f"delete {name}\n" for name in before.keys() - after.keys()]
        updates = [
            f"update {name} {commit}\n"
            for name, commit in after.items()
            if commit != (self._git.resolve(name) if name in always else before.get(name))
        ]
        for commands in filter(None, (deletions, updates)):  # apart, because a ref may replace a folder of refs
            if self._git.try_run("update-ref", "--no-deref", "--stdin", stdin=os.fsencode("".join(commands))).status:
                for command in commands:  # one of the agent's own refs is in the way
                    self._git.try_run("update-ref", "--no-deref", "--stdin", stdin=os.fsencode(command))
        if before != after:
            write_bytes(
                self._git_dir / _REFS, os.fsencode("".join(f"{commit} {name}\n" for name, commit in after.items()))
            )

    def _update_config(self) -> None:
        settings = list(self._inherited_settings())
        self.is_partial = any(_PROMISOR.match(key) for key, _ in settings)
        if not any(key == "remote.origin.url" for key, _ in settings):
            settings += [
                ("remote.origin.url", str(self._repo.common_dir)),
                ("remote.origin.pushurl", os.devnull),
                ("remote.origin.fetch", _FETCH_ALL),
            ]
        text = "".join(_format_setting(key, value) for key, value in (*settings, *_OVERRIDES))
        write_bytes(self._git_dir / _CONFIG, os.fsencode(text))
        own = read_bytes(self._git_dir, "config") or b""
        if _CONFIG.encode() not in own:
            write_bytes(self._git_dir / "config", own + _format_setting("include.path", _CONFIG).encode())

    def _inherited_settings(self) -> Iterator[tuple[str, str]]:
        """Yield the repository's settings, and those of the user that apply to it alone, through `includeIf`."""

        def listing(git: Git) -> list[tuple[str, str]]:
            fields = git.list_paths("config", "--list", "--show-scope", "-z")
            return list(zip(fields[::2], fields[1::2], strict=True))

        rows = listing(self._repo.git)
        has_outside_settings = any(scope not in ("local", "worktree", "command") for scope, _ in rows)
        everywhere = set(listing(Git(Path("/")))) if has_outside_settings else set()
        for scope, row in rows:
            key, has_value, value = row.partition("\n")
            is_unwanted = _NOT_INHERITED.match(key) or (_SPARSE.match(key) and not self._is_sparse)
            if scope != "command" and (scope, row) not in everywhere and not is_unwanted:
                if _REMOTE_URL.match(key):
                    value = self._usable_url(value)
                elif not key.endswith(".proxy"):  # without its proxy's login nothing reaches the network
                    value = _without_logins(value)
                yield _without_logins(key), value if has_value else "true"

    def _usable_url(self, url: str) -> str:
        """Return a remote's URL without its login, or as an absolute path if it is a relative one."""
        if ":" not in url:
            return os.path.normpath(self._repo.root / os.path.expanduser(url))  # noqa: PTH111
        return _without_logins(url)

    def _update_hooks(self) -> None:
        source, target = self._repo.common_dir / "hooks", self._git_dir / "hooks"
        names = [name for name in list_names(source) if not name.endswith(".sample")]
        copied = os.fsdecode(read_bytes(self._git_dir, _HOOKS) or b"").split("\n")
        target.mkdir(exist_ok=True)
        for name in filter(None, {*names, *copied}):
            remove_tree(target / name)
        for name in names:
            if (source / name).is_symlink():  # such a hook may look for files beside its target
                (target / name).symlink_to(os.path.realpath(source / name))
            elif (source / name).is_dir():
                shutil.copytree(source / name, target / name, ignore_dangling_symlinks=True)
            else:
                shutil.copy2(source / name, target / name)
        write_bytes(self._git_dir / _HOOKS, os.fsencode("\n".join(names)))

    def _update_submodules(self, source: Path, target: Path) -> None:
        """Give each submodule that the repository has a git folder that borrows its objects.

        `git submodule update` then needs neither the network nor a login.
        """
        for name in list_names(source):
            if not (source / name / "HEAD").is_file():  # a submodule's name may have several parts
                self._update_submodules(source / name, target / name)
                continue
            if not (target / name).exists():
                self._git.try_run(
                    "clone", "--quiet", "--shared", "--bare", "--template=", str(source / name), str(target / name)
                )
                url = self._repo.git.try_run(
                    "config", "--file", str(source / name / "config"), "remote.origin.url"
                ).text
                settings = {
                    "core.bare": "false",
                    "remote.origin.url": self._usable_url(url),
                    "remote.origin.fetch": _FETCH_ALL,
                }
                for key, value in settings.items():
                    self._git.try_run("config", "--file", str(target / name / "config"), key, value)
            write_bytes(target / name / "objects/info/alternates", os.fsencode(source / name / "objects") + b"\n")
            self._update_submodules(source / name / "modules", target / name / "modules")


def copy_lfs_objects(source_git_dir: Path, target_git_dir: Path) -> None:
    """Copy the Git LFS files that the target lacks. A fetch takes only their pointers."""
    for file in source_git_dir.glob("lfs/objects/*/*/*"):
        target = target_git_dir / file.relative_to(source_git_dir)
        if file.is_file() and not (file.is_symlink() or target.exists()):
            target.parent.mkdir(parents=True, exist_ok=True)
            temporary = target.with_suffix(f".{threading.get_native_id()}.tmp")  # another worker may copy it too
            Path(shutil.copy(file, temporary)).replace(target)


def ignore_pattern(path: str) -> str:
    """Return the gitignore pattern that matches this path alone."""
    return "/" + re.sub(r"([*?\[\\ ])", r"\\\1", path).replace("\n", "?")


def _without_logins(text: str) -> str:
    return _URL_LOGIN.sub(r"\1", text)


def _parse_refs(rows: str) -> dict[str, str]:
    return {name: commit for commit, _, name in (row.partition(" ") for row in rows.split("\n") if row)}


def _format_setting(key: str, value: str) -> str:
    """Return one setting in the syntax of a git config file."""

    def quoted(text: str) -> str:
        return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'

    section, _, rest = key.partition(".")
    subsection, _, name = rest.rpartition(".")
    header = f"{section} {quoted(subsection)}" if subsection else section
    return f"[{header}]\n\t{name} = {quoted(value)}\n"


def _copy_or_remove(source: Path, target: Path) -> None:
    if source.is_file():
        write_bytes(target, source.read_bytes())
    else:
        target.unlink(missing_ok=True)
