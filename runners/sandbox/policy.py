"""Decides what a confined process may read and write."""

import os
import re
import shutil
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import filterfalse
from pathlib import Path

from msgspec import Struct, structs

from lanes.model.pull_request import FORGE_TOKENS
from lanes.record.facts import StartOptions
from lanes.repo.paths import Repo
from lanes.settings.agent_programs import AGENT_PROGRAMS
from lanes.settings.schema import SETTINGS_FILES, EffectiveSettings, SandboxSettings
from lanes.util.errors import LoopError
from lanes.util.files import list_names, read_tail
from lanes.util.shell_paths import expand, locate, real_path, real_paths
from runners.sandbox import landlock, locations
from runners.sandbox.checkout_secrets import find_project_files, find_secret_files
from runners.sandbox.credentials import files_with_credentials, needed_settings
from runners.sandbox.read_rules import all_but, folders_above, reading_layer

_SHARED_TEMP_FOLDERS = ("/tmp", "/var/tmp", "/dev/shm")
_SYSTEM_FOLDERS = ("/etc/", "/gnu/", "/nix/", "/proc/", "/usr/")  # a link to these leads to no login

# A header, as a CI job's checkout sets, or a password or a token in a URL.
_GIT_LOGIN = r"(?im)^\s*extraheader\s*=|https?://(?:[^/\s@]*:[^/\s@]+|[^/\s@]{20,})@"


class SandboxError(LoopError):
    """The sandbox cannot be set up, so the command was not started."""


class AgentNeeds(Struct, frozen=True, kw_only=True):
    """What an agent may use, and a check may not. The paths are locations, as in `locations`."""

    variables: tuple[str, ...] = ()  # its login; a name may have `*` in it
    read: tuple[str, ...] = ()  # credential stores
    write: tuple[str, ...] = ()  # folders
    make: tuple[str, ...] = ()  # those of `write` to make if they are missing
    settings: tuple[str, ...] = ()  # files and folders inside `write` that it obeys later, outside the sandbox


class Sandbox(Struct, frozen=True, kw_only=True):
    """What a confined process may write, may not read, and is given of the environment. All paths are real ones."""

    is_enabled: bool
    checkout: Path
    own: tuple[Path, ...] = ()  # writable with all that is in them, such as the workspace
    write: tuple[Path, ...] = ()  # writable, apart from what is protected or hidden in them
    make: tuple[Path, ...] = ()  # folders to make first, because Landlock knows only paths that exist
    touch: tuple[Path, ...] = ()  # likewise, files
    protect: tuple[Path, ...] = ()
    stores: tuple[Path, ...] = ()  # hidden, unless they lie in `read`
    with_credentials: tuple[Path, ...] = ()  # those of `stores` that are settings or shell files
    needed_with_credentials: tuple[Path, ...] = ()  # settings with a credential that a package tool must read
    substitutes: Path | None = None  # the folder for copies of those without their credentials
    secret_files: tuple[Path, ...] = ()  # the checkout's, such as `.env`; hidden like `stores`, except in place
    hide: tuple[Path, ...] = ()  # hidden by the settings
    absent: tuple[Path, ...] = ()  # would be among those two, but did not exist; a login may make one at any time
    repo_logins: tuple[Path, ...] = ()  # the repository's git settings if they hold a token; hidden, except in place
    read: tuple[Path, ...] = ()
    temp: Path | None = None  # its own temporary folder, if the usual one holds something that is protected
    pass_env: tuple[str, ...] = ()
    never_passed: tuple[str, ...] = ()  # variables that are withheld whatever `pass_env` or an agent's login needs

    def allowing(self, *paths: Path) -> "Sandbox":
        """Return a sandbox in which all in these paths can be written too."""
        return structs.replace(self, own=(*self.own, *map(real_path, paths)))

    def for_agent(self, needs: AgentNeeds, env: Mapping[str, str]) -> "Sandbox":
        """Return the sandbox with an agent's login and its state folders added."""
        return structs.replace(
            self,
            write=(*self.write, *_usable(_in_use(needs.write, env), self.protect)),
            make=(*self.make, *_in_use(needs.make, env)),
            protect=(*self.protect, *_in_use(needs.settings, env)),
            read=(*self.read, *_with_link_targets(_existing(needs.read, env))),
            pass_env=(*self.pass_env, *needs.variables),
        )

    @property
    def hidden(self) -> tuple[Path, ...]:
        """The paths that cannot be read, but for those of `read` that lie inside them."""
        # In place, the local settings lie among files that the agent must be able to make and read.
        local = self.checkout / SETTINGS_FILES[1]
        readable = (*self.read, local) if self.checkout in self.own else self.read
        repo_logins = () if self.checkout in self.own else self.repo_logins
        stores = self.stores if self.checkout in self.own else (*self.stores, *self.secret_files)
        return (*(path for path in stores if not is_inside(path, readable)), *self.hide, *repo_logins)

    @property
    def hidden_for_credentials(self) -> list[Path]:
        """The settings and shell files that are hidden because they hold a credential, and not by `hide`."""
        return [path for path in self.with_credentials if not is_inside(path, (*self.read, *self.hide))]

    def can_read(self, path: Path) -> bool:
        covering = [each for each in self.hidden if is_inside(path, [each])]
        readable = (*self.read, *self.write, *self.own)
        return all(is_inside(path, [each for each in readable if _holds(hidden, each)]) for hidden in covering)

    def can_write(self, path: Path) -> bool:
        """Return whether the path can be changed, or else made."""
        return is_inside(path, (Path(folder, name) for folder, names in self._writable() for name in names))

    def ruleset(self) -> landlock.Ruleset:
        """Return the kernel's rules for the files as they are now. Raises SandboxError if they cannot be enforced."""
        if not landlock.is_available():
            raise SandboxError(
                "this kernel has no Landlock, which the sandbox needs; to run agents and checks unconfined, "
                f"start with --no-sandbox or set `sandbox: false` in {SETTINGS_FILES[1]}"
            )
        self._make_missing_paths()
        hidden = self._hidden_now()
        if exposed := next((path for path in hidden if is_inside(path, self.own)), None):
            remedy = "take it out of `sandbox: {hide: …}`" if exposed in self.hide else "add it to `sandbox: {read: …}`"
            remedy += ", or use `workspace: worktree`" if self.checkout in self.own else ""
            raise SandboxError(f"the sandbox cannot hide {exposed}, because it lies in the workspace; {remedy}")
        # What may be written may also be read. Below a folder that cannot be listed, it takes a rule of its own.
        can_list = all(os.access(folder, os.R_OK) for folder in folders_above(hidden))
        named = (path for path in dict.fromkeys((*self.read, *self.write, *self.own)) if path not in hidden)
        exceptions = tuple(path for path in named if not can_list or is_inside(path, hidden))
        return landlock.Ruleset(landlock.Layer.writing(self._writable()), reading_layer(hidden, exceptions))

    def _hidden_now(self) -> tuple[Path, ...]:
        """Return the hidden paths, with those that have been made since, and the places where one may yet be made.

        What a command may write is left out: it may have made that itself.
        """
        allowed = tuple(f"{path}/" for path in (*self.read, *self.write, *self.own))
        absent = [path for path in self.absent if not f"{path}/".startswith(allowed)]
        made = [real_path(path) for path in absent if os.path.exists(path)]  # noqa: PTH110 - never raises
        home = real_path(Path.home())
        hidden = (*self.hidden, *_usable(_with_link_targets(made), [home, self.checkout]))
        # Hiding a path that does not exist yet takes a rule for each entry of the folders above it. So it is done only
        # if something in the home folder is hidden anyway, which takes most of those rules already.
        if not any(is_inside(path, [home]) for path in hidden):
            return hidden
        in_home = (path for path in absent if is_inside(path, [home]) and not is_inside(path, [self.checkout]))
        return *hidden, *dict.fromkeys(filter(None, map(_first_missing, in_home)))

    def _writable(self) -> Iterator[landlock.Entries]:
        yield landlock.Entries("/", [*map(str, self.own)])
        hidden = self.hidden
        for path in dict.fromkeys(self.write):
            if path not in hidden:
                yield from all_but(path, (*self.protect, *hidden))

    def _make_missing_paths(self) -> None:
        for path in self.make:
            if not os.path.lexists(path):
                with suppress(OSError):  # the command could not have made it either
                    path.mkdir(mode=0o700, parents=True)
        for path in self.touch:
            if not os.path.lexists(path):
                with suppress(OSError):
                    path.parent.mkdir(parents=True, exist_ok=True)
                    path.touch()
        if self.temp:
            try:
                self.temp.mkdir(mode=0o700, exist_ok=True)
                if self.temp.is_symlink() or self.temp.stat().st_uid != os.getuid():
                    raise PermissionError(0, "it is somebody else's")
            except OSError as error:
                cause = f"cannot use {self.temp} for temporary files: {error.strerror}"
                raise SandboxError(f"{cause}; set TMPDIR to a folder of your own") from error


def is_wanted(settings: EffectiveSettings, options: StartOptions | None) -> bool:
    """Return whether neither the settings nor the start's options turn the sandbox off."""
    return settings.sandbox is not None and not (options and options.no_sandbox)


def sandbox_of(repo: Repo, settings: EffectiveSettings, options: StartOptions | None) -> Sandbox:
    """Return what all of a lane's commands may do, apart from writing in their own workspace."""
    checkout, pass_env = (
        real_path(repo.root),
        (*settings.pass_env, *settings.env, *(options.variables if options else ())),
    )
    never_passed = FORGE_TOKENS if settings.opens_pull_requests else ()
    if not is_wanted(settings, options):
        return Sandbox(is_enabled=False, checkout=checkout, pass_env=pass_env, never_passed=never_passed)
    variables = dict(os.environ)
    env, chosen = {**variables, **settings.env}, settings.sandbox or SandboxSettings()
    write, read, hide = (
        tuple(real_path(checkout, os.path.expanduser(path)) for path in paths)  # noqa: PTH111 - never raises
        for paths in (chosen.write, chosen.read, chosen.hide)
    )
    logins = [location for program in AGENT_PROGRAMS.values() for location in program.state.logins]
    places = (*locations.CREDENTIAL_STORES, *logins, str(checkout / SETTINGS_FILES[1]))
    secret = real_paths(path for place in places for path in expand(place, variables))
    absent = dict.fromkeys(filterfalse(os.path.exists, (*secret, *hide)))
    protect = tuple(map(real_path, (Path.home(), checkout, repo.common_dir, repo.workspaces_dir.parent)))
    with_credentials, needed = _files_with_credentials(checkout, settings, (variables, env), protect)
    stores = [*_with_link_targets(path for path in secret if path not in absent), *with_credentials]
    stores = [path for path in _usable(stores, [real_path(Path.home()), checkout]) if path != Path(os.devnull)]
    hide = tuple(_with_link_targets(path for path in hide if path not in absent))
    temp_folders, own_temp = _temp_folders(env, (*protect, *stores, *hide))
    caches, locks = _caches(env, protect)
    caches = [path for path in caches if not is_inside(path, hide)]
    git_config = real_path(repo.common_dir, "config")
    devices = (Path("/dev", name) for name in list_names(Path("/dev")) if locations.DEVICES.fullmatch(name))
    return Sandbox(
        is_enabled=True,
        checkout=checkout,
        write=(*devices, *temp_folders, *caches, *locks, *write),
        make=(*caches, *write),
        touch=tuple(locks),
        protect=protect,
        stores=tuple(stores),
        with_credentials=with_credentials,
        needed_with_credentials=needed,
        substitutes=repo.state_dir / "substitutes",
        secret_files=_secret_files(checkout, settings.copy, (*protect, *stores, *caches, *temp_folders, *write)),
        hide=hide,
        absent=tuple(absent),
        repo_logins=(git_config,) if re.search(_GIT_LOGIN, read_tail(git_config, 2**20)) else (),
        read=(*read, *(path for path in write if is_inside(path, stores)), real_path(repo.common_dir)),
        temp=own_temp,
        pass_env=pass_env,
        never_passed=never_passed,
    )


def _files_with_credentials(
    checkout: Path, settings: EffectiveSettings, envs: Collection[Mapping[str, str]], skipped: Collection[Path]
) -> tuple[tuple[Path, ...], tuple[Path, ...]]:
    """Return the settings and shell files that hold a credential: those to hide, and those that a tool must read."""
    if not (found := dict.fromkeys(path for env in envs for path in files_with_credentials(env))):
        return (), ()
    words = re.findall(r"[\w.-]+", " ".join((*(settings.setup or ()), *(settings.checks or ()), *settings.done_when)))
    names = {*find_project_files(checkout, skipped), *words}
    needed = {path for env in envs for path in needed_settings(env, names)}
    return tuple(path for path in found if path not in needed), tuple(path for path in found if path in needed)


def _secret_files(checkout: Path, copied: Iterable[str], skipped: Collection[Path]) -> tuple[Path, ...]:
    """Return the checkout's files such as `.env`, except those that `copy` gives to the runs."""
    given = [real_path(checkout, name) for name in copied]
    return tuple(path for path in find_secret_files(checkout, skipped) if not is_inside(path, given))


def _temp_folders(env: Mapping[str, str], protected: Collection[Path]) -> tuple[list[Path], Path | None]:
    """Return the temporary folders that hold nothing protected, and a new one if the usual one is not among them."""
    usual = locate("${TMPDIR:-/tmp}", env)[0]
    folders = dict.fromkeys([usual, *map(real_path, _SHARED_TEMP_FOLDERS)])
    usable = [folder for folder in folders if not any(is_inside(path, [folder]) for path in protected)]
    if usual in usable:
        return usable, None
    own = (real_path("/tmp") if usual in protected else usual) / f"loop-tui-{os.getuid()}"
    return [*usable, own], own


def _caches(env: Mapping[str, str], protected: Collection[Path]) -> tuple[list[Path], list[Path]]:
    """Return the package caches that exist or whose program is installed, and their lock files."""
    programs = real_paths(dict.fromkeys(os.get_exec_path(env)))
    excluded = {*protected, *programs, *(each.parent for each in programs)}
    caches = _in_use([locations.USER_CACHE], env)
    for program, group in locations.CACHES.items():
        paths = [path for place in group for path in expand(place, env)[:1]]
        found = list(filter(os.path.exists, paths))
        if found != paths and shutil.which(program, path=env.get("PATH")):
            found = paths
        caches += real_paths(found)
    locks = [
        path
        for program, group in locations.LOCK_FILES.items()
        if shutil.which(program, path=env.get("PATH"))
        for path in _in_use(group, env)
    ]
    return _usable(caches, excluded), locks


def _usable(folders: Iterable[Path], excluded: Collection[Path]) -> list[Path]:
    """Return the folders that are not excluded, nor above the home folder. A variable may point anywhere."""
    home = real_path(Path.home())
    return [folder for folder in folders if folder not in excluded and not _holds(folder, home)]


def _in_use(places: Iterable[str], env: Mapping[str, str]) -> list[Path]:
    """Return the path that each location means in this environment."""
    return real_paths(path for place in places for path in expand(place, env)[:1])


def _existing(places: Iterable[str], env: Mapping[str, str]) -> list[Path]:
    """Return all the paths that these locations can mean and that exist."""
    return [real_path(path) for place in places for path in expand(place, env) if os.path.exists(path)]  # noqa: PTH110


def _first_missing(path: Path) -> Path | None:
    """Return the outermost of the path and its folders that does not exist, or None if the path does."""
    missing, name = None, str(path)
    while not os.path.lexists(name):
        missing, name = name, name.rpartition("/")[0] or "/"
    return Path(missing) if missing else None


def _with_link_targets(paths: Iterable[Path]) -> list[Path]:
    """Return the paths, and where the links directly in them lead. Dotfile managers make such links."""
    found = []
    for path in paths:
        found.append(path)
        with suppress(OSError), os.scandir(path) as entries:
            targets = [real_path(entry.path) for entry in entries if entry.is_symlink()]
            found += [each for each in targets if each.is_file() and not str(each).startswith(_SYSTEM_FOLDERS)]
    return found


def is_inside(path: Path, folders: Iterable[Path]) -> bool:
    """Return whether the path is one of the folders, or lies below one."""
    return f"{path}/".startswith(tuple(f"{folder}/".replace("//", "/") for folder in folders))


def _holds(folder: Path, path: Path) -> bool:
    return path != folder and is_inside(path, [folder])
