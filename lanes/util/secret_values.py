"""Picks out the secret values of environment variables, `.env` files and login files.

A secret is masked wherever it occurs, so values that are common in ordinary text, such as `true`, are left out.
"""

import json
import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from urllib.parse import unquote

from lanes.util.secret_patterns import find_secrets, is_secret_variable

MIN_LENGTH = 6
_MIN_TOKEN_LENGTH = 16  # for a part of a larger value, or a value that nothing but its form marks as secret

# These name or configure a secret, or are keys in another sense.
_NAME_OF_A_SETTING = (
    r"(?i)_(?:FILE|PATH|DIR|NAME|HEADER|URL|URI|ENDPOINT|HOST|USER|USERNAME|TYPE|ALGORITHM|BACKEND|TTL|LIMIT)$"
    r"|(?:^|_)(?:PUBLIC|PROJECT|CACHE|PARTITION|SORT|PRIMARY|CONFIG)_KEY(?:_\d+)?$"
)
_COMMON_WORD = (
    r"my|the|an?|not|no|is|it|me|in|for|here|your|some|super|top|very|change|insecure|dev|development|local|test"
    r"|testing|prod|production|staging|default|dummy|fake|example|sample|placeholder|secret|password|pass|key|token"
    r"|api|app|db|jwt|admin|root|user|postgres|mysql|redis|minio|true|false|none|null|sk|x++|12?3?4?5?6?7?8?9?0?"
)
_COMMON_VALUE = (
    r"[a-z]{1,11}|[A-Z][a-z]{1,10}|[A-Z]{1,11}"  # one word
    r"|[\d.]{1,7}|\d{1,3}0+"  # a small or round number
    r"|(?:~|\.{1,2})/\S*|(?:/\.?[a-z][\w.@-]*){2,}/?"  # a path
    r"|\$\{?[A-Z_]\w*\}?|<[\w -]+>"  # a reference or a placeholder
    rf"|(?i:(?:(?:{_COMMON_WORD})[-_. ]?){{1,6}})"  # only such words as `dev-secret-key` has
)
_URL_PASSWORD = re.compile(r"://[^\s:/@]*:([^\s/@]+)@")
_RANDOM = re.compile(rf"(?![0-9a-f]{{40}}$)(?=.*\d)(?=.*[A-Za-z])[A-Za-z0-9+/]{{{_MIN_TOKEN_LENGTH},}}={{0,2}}")
_SECRET_JSON_KEY = re.compile(r"(?i)token$|key$|secret|password|^access$|^refresh$")
_ASSIGNMENT = re.compile(
    r"""^[ \t]*(?:export[ \t]+)?([A-Za-z_][\w.]*)[ \t]*=[ \t]*(?:"((?:\\.|[^"\\])*)"|'([^']*)'|(.*))""", re.M
)
TEMPLATE_SUFFIXES = (".example", ".sample", ".template", ".dist")


def secrets_in_variables(variables: Mapping[str, str]) -> dict[str, str]:
    """Return the secret values of the secret-looking variables, each with its variable's name."""
    return {secret: name for name, value in variables.items() for secret in _secrets_in_variable(name, value)}


def is_env_file(name: str) -> bool:
    """Return whether a file of this name holds real values of variables, as `.env` does and `.env.example` does not."""
    return bool(re.fullmatch(r"\.env(?:rc|\..+)?|.+\.env|\.dev\.vars", name)) and not name.endswith(TEMPLATE_SUFFIXES)


def secrets_in_env_file(text: str) -> dict[str, str]:
    """Return the secret values in a `.env` file, each with its variable's name. There, a random value is one too."""
    variables = {
        name: double.replace("\\n", "\n").replace('\\"', '"') or single or re.sub(r"\s+#.*", "", bare).strip()
        for name, double, single, bare in _ASSIGNMENT.findall(text)
    }
    random = {
        value: name for name, value in variables.items() if _RANDOM.fullmatch(value) and not _is_common_value(value)
    }
    return random | secrets_in_variables(variables)


def secrets_in_json(text: str) -> list[str]:
    """Return the tokens and keys in a JSON document, such as a login file. Any other text has none."""
    found: list[str] = []

    def collect(members: dict[str, object]) -> None:
        for key, value in members.items():
            is_long = isinstance(value, str) and len(value) >= _MIN_TOKEN_LENGTH
            if is_long and _SECRET_JSON_KEY.search(key) and not _is_common_value(str(value)):
                found.extend(_with_long_lines(str(value)))

    try:
        json.loads(text, object_hook=collect)
    except (ValueError, RecursionError):
        return []
    return found


def _is_common_value(value: str) -> bool:
    """Return whether a value is so short or so usual that ordinary text may hold it."""
    return len(value) < MIN_LENGTH or len(set(value)) < 4 or bool(re.fullmatch(_COMMON_VALUE, value))


@lru_cache(maxsize=2048)
def _secrets_in_variable(name: str, value: str) -> tuple[str, ...]:
    value = value.strip()
    if len(value) < MIN_LENGTH:
        return ()
    # Of a URL with a password, only the password is secret: an error message is of little use without the host.
    parts = [form for password in _URL_PASSWORD.findall(value) for form in (password, unquote(password))]
    if is_secret_variable(name, value):
        if not (parts or re.search(_NAME_OF_A_SETTING, name)):
            parts += _with_long_lines(value)
        parts += [*find_secrets(value), *secrets_in_json(value)]
    return tuple(part for part in parts if not _is_common_value(part))


def _with_long_lines(value: str) -> Iterator[str]:
    """Yield the value, and the lines of a key's body, which a log may print one by one."""
    yield value
    yield from (line for line in map(str.strip, value.splitlines()) if _RANDOM.fullmatch(line))
