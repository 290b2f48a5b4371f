"""Notes where a known secret has entered git's objects, so that a viewer without that variable can mask it in diffs.

A note holds the place and never the value, which is gone once git has pruned the object.
"""

import re

from lanes.repo.paths import Repo
from lanes.util.files import list_names, read_text, write_text
from lanes.util.masking import find_known_secrets

_FOLDER = "exposed"  # each file is named for an object, an offset and a length, and holds the secret's name
_PLACE = re.compile(r"([0-9a-f]{40,64})-(\d+)-(\d+)")


def exposed_places(repo: Repo) -> tuple[str, ...]:
    """Return the names of the notes. This starts no git."""
    return tuple(list_names(repo.state_dir / _FOLDER))


def read_exposed_secrets(repo: Repo) -> dict[str, str]:
    """Return the noted secrets whose objects still exist, each with its name."""
    found = {}
    for place in filter(None, map(_PLACE.fullmatch, exposed_places(repo))):
        start, length = int(place[2]), int(place[3])
        if secret := _read_object(repo, place[1])[start : start + length]:
            found[secret.decode(errors="replace")] = read_text(repo.state_dir / _FOLDER, place[0]) or "a secret"
    return found


def note_exposed_secrets(repo: Repo, object_id: str) -> None:
    """Note each known secret in a blob or a commit, unless it is noted already."""
    data, noted = _read_object(repo, object_id), read_exposed_secrets(repo)
    for secret, name in find_known_secrets(data.decode(errors="replace")).items():
        encoded = secret.encode(errors="replace")
        if secret not in noted and (start := data.find(encoded)) >= 0:
            write_text(repo.state_dir / _FOLDER / f"{object_id}-{start}-{len(encoded)}", name)


def _read_object(repo: Repo, object_id: str) -> bytes:
    """Return an object's content, which is empty if the object is gone."""
    return repo.git.try_run("cat-file", "--batch", stdin=f"{object_id}\n".encode()).output.partition(b"\n")[2]
