"""Finds the secret values that a repository's runs may come across, and has them masked."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path

from lanes.reader.repo_state import RepoState
from lanes.repo.exposed_secrets import exposed_places, read_exposed_secrets
from lanes.repo.paths import Repo
from lanes.settings.agent_programs import AGENT_PROGRAMS
from lanes.settings.schema import EffectiveSettings
from lanes.util.errors import LoopError
from lanes.util.files import FileCache, file_signature, list_names, read_text
from lanes.util.masking import learn_secrets
from lanes.util.process_id import ProcessId
from lanes.util.secret_patterns import find_secrets
from lanes.util.secret_values import (
    TEMPLATE_SUFFIXES,
    is_env_file,
    secrets_in_env_file,
    secrets_in_json,
    secrets_in_variables,
)
from lanes.util.shell_paths import locate

_MAX_PARSED_LOGIN = 2**17

Secrets = dict[str, str]  # each value with its name


def learn_repository_secrets(repo: Repo, repo_state: RepoState, cache: FileCache) -> None:
    """Have the repository's secrets masked in this process. A source is read again only when it has changed."""
    lanes = [repo_state.settings.lane_defaults, *repo_state.lane_settings.values()]
    found: Secrets = {}
    for secrets in (*_in_settings(repo, repo_state, lanes, cache), *_in_processes(repo_state, cache)):
        found |= secrets
    if places := exposed_places(repo):
        with suppress(LoopError):
            found |= cache.get_or_compute("exposed secrets", places, partial(read_exposed_secrets, repo))
    # A value that is also the name of a folder, a lane or the base is no secret, and prompts need those names.
    names = "\n".join([str(repo.root), os.environ.get("HOME", ""), repo_state.base or "", *repo_state.specs])
    learn_secrets({secret: name for secret, name in found.items() if secret not in names})


def _in_settings(
    repo: Repo, repo_state: RepoState, lanes: list[EffectiveSettings], cache: FileCache
) -> Iterator[Secrets]:
    """Yield the secrets in `env`, in the `notify` command, in the copied `.env` files and in the agents' logins."""
    yield from (secrets_in_variables(settings.env) for settings in lanes)
    if notify := repo_state.settings.notify:
        yield dict.fromkeys(find_secrets(" ".join(notify)), "a secret in `notify`")
    for path in _env_files(repo.root, {name for settings in lanes for name in settings.copy}):
        yield _in_file(path, _read_env_file, cache)
    for env in {tuple(settings.env.items()) for settings in lanes}:
        for path in cache.get_or_compute(("login files", env), None, partial(_login_files, dict(env))):
            yield _in_file(path, _read_login_file, cache)


def _in_processes(repo_state: RepoState, cache: FileCache) -> Iterator[Secrets]:
    """Yield the secrets in the environment of this process, and of each supervisor that runs on this machine.

    A viewer often has another environment, and reads a log before its supervisor has masked the latest lines.
    """
    yield cache.get_or_compute("own secrets", None, lambda: secrets_in_variables(os.environ))
    for worker, history in repo_state.histories.items():
        if history.supervisor:
            process = history.supervisor.process
            yield cache.get_or_compute(("secrets of a process", worker), process, partial(_in_process, process))


def _in_process(process: ProcessId) -> Secrets:
    return secrets_in_variables(process.environment())


def _env_files(root: Path, copied: Iterable[str]) -> Iterator[Path]:
    """Yield the environment files among the copied paths, and directly inside them."""
    for path in (root / name for name in copied):
        for each in [path / name for name in list_names(path)] or [path]:
            if is_env_file(each.name):
                yield each


def _login_files(variables: Mapping[str, str]) -> list[Path]:
    """Return the login files of all agents, because a custom command may run any of them."""
    env = {**os.environ, **variables}
    return [path for each in AGENT_PROGRAMS.values() for login in each.state.logins for path in locate(login, env)]


def _in_file(path: Path, read: Callable[[Path], Secrets], cache: FileCache) -> Secrets:
    try:
        return cache.get_or_compute(("secrets", path), file_signature(path), partial(read, path))
    except LoopError:  # then no command can read it either
        return {}


def _read_env_file(path: Path) -> Secrets:
    """Return the file's secrets, apart from the values that it has kept from its template."""
    secrets = secrets_in_env_file(read_text(path.parent, path.name) or "")
    names = (stem + suffix for stem in {path.name, ".env"} for suffix in TEMPLATE_SUFFIXES)
    templates = "\n".join(read_text(path.parent, name) or "" for name in names)
    return {secret: f"{name} of {path.name}" for secret, name in secrets.items() if secret not in templates}


def _read_login_file(path: Path) -> Secrets:
    text = read_text(path.parent, path.name) or ""
    if is_env_file(path.name):
        return secrets_in_env_file(text)
    # A large one is mostly history, and parsing it would slow every start.
    secrets = find_secrets(text) if len(text) > _MAX_PARSED_LOGIN else secrets_in_json(text)
    return dict.fromkeys(secrets, "the agent's login")
