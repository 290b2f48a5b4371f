"""The delete_or_destructive_write gate: many files deleted, a file emptied, or SQL that destroys data."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from lanes.util.globs import matches
from runners.gates.commit_range import CommitDiff, ContentChange
from runners.gates.file_kinds import in_any_folder, is_doc, is_generated, is_test
from runners.gates.findings import GateContext, GateFinding

GATE = "delete_or_destructive_write"
MIN_EMPTIED_BYTES = 1000

_NAME = r"[\"`\[{$%]*\w[\w.\"`\[\]{}$%]*"
_STATEMENTS = re.compile(
    rf"\b(?:DROP\s+(?:TABLE|DATABASE|SCHEMA)\s+(?:IF\s+EXISTS\s+)?|TRUNCATE\s+(?:TABLE\s+)?)(?P<dropped>{_NAME})"
    rf"|\bDELETE\s+FROM\s+{_NAME}(?P<rest>[^;]{{0,2000}})",
    re.IGNORECASE,
)
# In a program a statement counts only where a string begins with it and, for a DELETE, ends after the table.
_OPENS_STRING = re.compile(r"[\"'`]\s*\Z")
_ENDS_STATEMENT = re.compile(r"\s*(?:\Z|[\"'`]*\s*[),]|[\"'`]+[ \t]*(?:\Z|\n(?!\s*(?:[+.]|f?[\"'`]))))")
_MIGRATION_CALL = re.compile(r"\b(?:drop_table|dropTable(?:IfExists)?|DeleteModel)\b[ (]+(?:name=)?[:'\"]*\w*")
_CREATED = re.compile(rf"\bCREATE\s+(?:TEMP\w*\s+)?TABLE\s+(?:IF\s+NOT\s+EXISTS\s+)?({_NAME})", re.IGNORECASE)
_COMMENTS = re.compile(r"/\*.*?(?:\*/|\Z)|^[ \t]*(?:#|//|--)[^\n]*|[ \t]-- [^\n]*", re.DOTALL | re.MULTILINE)
_DOWN_FILE = re.compile(r"(?:^|[/._-])(?:down|downgrade|rollback|revert|undo)(?:[/.]|_\d)|(?:^|/)U\d[^/]*\.sql$", re.I)
_DIRECTION = re.compile(
    r"^[ \t]*(?:(?:--|#)[ \t]*(?:\+goose |\+migrate |migrate:|!|//@)?"
    r"|(?:(?:export|public|async|def|function|func|const|void|override|protected) +)*(?:self\.|exports\.)?)"
    r"(?:(?P<up>up(?:grade|s)?|forwards?)|down(?:grade|s)?|rollback|undo|backwards?)(?=[ \t]*(?:$|[(=:]|transaction))",
    re.IGNORECASE | re.MULTILINE,
)
_REVERSE_SQL = re.compile(r"reverse_sql\s*=\s*\[?\s*(\"\"\"|'''|\"|').*?\1", re.DOTALL)
_SQL_FILES = in_any_folder("*.sql", "*.psql", "*.pgsql", "*.ddl", "*.cql")
_SOURCE_FILE = re.compile(r"\.(?:py|rb|[cm]?js|ts|go|rs|java|kt|cs|php|exs?)$")


class _DestructiveStatement(NamedTuple):
    text: str
    rule: str = GATE  # the rule or gate that it falls under


def check_data_loss(context: GateContext, diff: CommitDiff) -> Iterator[GateFinding]:
    """Yield findings for too many deleted files, emptied files and added destructive SQL."""
    commit_range, limit = context.commit_range, context.worker.settings.max_deleted_files
    # Do not count the lane's own scratch files, or a move that was made in two commits.
    moved = {change.paths[0] for change in commit_range.net_diff.changes if len(change.paths) == 2}
    gone = (change.path for change in diff.changes if change.after is None)
    deleted = [
        path for path in gone if path in commit_range.base_versions and path not in moved and not is_generated(path)
    ]
    if len(deleted) > limit:
        reason = f"deletes {len(deleted)} files (limit {limit}), such as {deleted[0]}"
        yield context.finding(GATE, reason, setting="max_deleted_files")

    for edit in commit_range.with_contents(change for change in diff.changes if change.after and change.after.is_file):
        path = edit.change.path
        if _is_emptied(context, edit):
            yield context.finding(GATE, f"empties {path}")
        if not (is_test(path) or is_doc(path) or _DOWN_FILE.search(path)):
            is_migration = matches(path, context.worker.settings.migrations)
            added = _destructive_sql(path, edit.new_text, is_migration)
            for statement in added and added - _destructive_sql(path, edit.old_text, is_migration):
                yield context.finding(statement.rule, f"adds `{statement.text}` to {path}")


def _is_emptied(context: GateContext, edit: ContentChange) -> bool:
    commit_range, path = context.commit_range, edit.change.path
    earlier_versions = (edit.change.before, commit_range.base_versions.get(path))
    was_sizeable = min(map(commit_range.size, earlier_versions)) >= MIN_EMPTIED_BYTES
    is_empty = commit_range.size(edit.change.after) < MIN_EMPTIED_BYTES and not edit.after.strip()
    # An __init__.py is often emptied when its code moves elsewhere.
    return was_sizeable and is_empty and not path.endswith("__init__.py")


def _destructive_sql(path: str, text: str, is_migration: bool) -> Counter[_DestructiveStatement]:
    """Count the statements and migration calls in a file that drop or empty a table, schema or database."""
    is_sql = matches(path, _SQL_FILES)
    if not (is_sql or _SOURCE_FILE.search(path)) or not re.search("drop|truncate|delete", text.lower()):
        return Counter()
    text = _COMMENTS.sub("", _forward_part(text) if is_sql or is_migration else text)
    found = Counter(_DestructiveStatement(call.strip()) for call in _MIGRATION_CALL.findall(text) if is_migration)
    created = {match[1].lower(): match.start() for match in _CREATED.finditer(text)}
    for match in _STATEMENTS.finditer(text):
        preceding = text[max(match.start() - 200, 0) : match.start()]
        if not (re.search(r"(?:\A|;|\n)\s*\Z", preceding) if is_sql else _OPENS_STRING.search(preceding)):
            continue
        if match["dropped"]:
            is_scratch = created.get(match["dropped"].lower(), len(text)) < match.start()
            is_prose = not is_sql and not re.match(r"DROP|TRUNCATE|drop|truncate table", match[0])
            if not (is_scratch or is_prose):
                found[_DestructiveStatement(_normalise(match[0]))] += 1
        else:
            rest = match["rest"]
            unbounded = not re.search(r"(?i)\b(?:WHERE|LIMIT)\b", rest) if is_sql else _ENDS_STATEMENT.match(rest)
            if unbounded:
                found[_DestructiveStatement(_normalise(match[0].removesuffix(rest)), "unbounded_delete")] += 1
    return found


def _normalise(statement: str) -> str:
    return " ".join(statement.replace('"', "").replace("`", "").split())


def _forward_part(text: str) -> str:
    """Return a migration's text without its rollback sections."""
    kept, start, forward = [], 0, True
    for marker in _DIRECTION.finditer(text):
        if forward:
            kept.append(text[start : marker.start()])
        start, forward = marker.start(), bool(marker["up"])
    return _REVERSE_SQL.sub("", "".join([*kept, text[start:] if forward else ""]))
