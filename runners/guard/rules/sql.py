"""The rule against SQL that empties a table or drops a database."""

import re
from collections.abc import Iterator

from runners.guard.command import RuleMatch, ShellCommand, is_known

_CLIENTS = frozenset(
    ("psql", "pgcli", "mysql", "mariadb", "mycli", "sqlite3", "sqlite", "duckdb", "sqlcmd", "clickhouse-client", "usql")
)
_CONTAINER_TOOLS = ("docker", "docker-compose", "podman", "kubectl")
_OPTION = re.compile(r"^(--[a-z]+=|-[ceQq])")
_NOT_CODE = r"(?sm)'[^']*'|--[^\n]*|/\*.*?(?:\*/|\Z)|^\\[^\n]*|^\.[a-z][^\n]*"
_ROW_FILTER = re.compile(r"\b(WHERE\b(?! (1 ?= ?1|TRUE|1)$)|LIMIT\b)")


def check(command: ShellCommand, scope: object) -> Iterator[RuleMatch]:
    if command.program == "dropdb":
        yield RuleMatch("unbounded_delete", "`dropdb` destroys a whole database", "leave it to the operator")
    names = command.args if command.program in _CONTAINER_TOOLS else [command.program]
    if not (client := next((name for name in names if name in _CLIENTS), None)):
        return
    for text in (*(_OPTION.sub("", arg) for arg in command.args), command.stdin):
        for part in re.sub(_NOT_CODE, lambda found: "''" if found[0][0] == "'" else " ", text).split(";"):
            statement = " ".join(part.upper().split())
            # Unknown text after the table's name could be a WHERE clause.
            if statement.startswith("DELETE FROM ") and is_known("".join(statement.split()[3:])):
                if not _ROW_FILTER.search(statement):
                    yield RuleMatch(
                        "unbounded_delete", f"`{client}` would DELETE every row", "add a WHERE that names the rows"
                    )
            elif verb := re.match(r"(TRUNCATE|DROP DATABASE) ", statement):
                yield RuleMatch(
                    "unbounded_delete", f"`{client}` would {verb[1]}, which loses every row", "use DELETE with a WHERE"
                )
