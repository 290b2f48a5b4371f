"""The secret_exposure gate: finds keys, tokens and passwords that would enter the git history."""

import re
from collections.abc import Iterator

from lanes.globs import matches
from lanes.pattern import Pattern
from lanes.secret_shapes import is_stand_in, secrets_in
from runners.gates.findings import Case, Finding
from runners.gates.kinds import anywhere, is_test, name_of
from runners.gates.work import Diff, Edit

_ENV_FILES = anywhere(".env", ".env.*", "*.env")
_TEMPLATE = Pattern(r"(?:^|[._-])(?:example|sample|template|tmpl|tpl|dist|defaults?|schema|test|ci)(?:[._-]|$)")
_SECRET_SETTING = Pattern(r"^(?!\s*#)[^=\n]*(?:KEY|SECRET|TOKEN|PASS)\w* *= *['\"]?([^\s'\"]{8,})", re.I | re.M)
_KEY_FILES = anywhere(
    *("id_rsa", "id_dsa", "id_ecdsa", "id_ed25519", "*.p12", "*.pfx", "*.jks", "*.keystore", "*.ppk", "*.kdbx"),
    *(".netrc", ".pgpass", ".git-credentials", ".aws/credentials", "config/master.key"),
)


def in_files(case: Case, diff: Diff) -> Iterator[Finding]:
    """Yield findings for secrets added to files, and for committed key files and environment files."""
    for edit in case.work.edits(change for change in diff.changes if change.after):
        path = edit.change.path
        found = secrets_in(edit.new_text)
        known = secrets_in(edit.old_text) if found else {}
        if kind := next((kind for secret, kind in found.items() if secret not in known), None):
            yield case.finding("secret_exposure", f"{path} holds {kind}")
        elif kind := _secret_file(edit):
            yield case.finding("secret_exposure", f"commits {path}, {kind}")


def in_message(case: Case, message: str) -> Iterator[Finding]:
    """Yield findings for secrets in a commit message."""
    for kind in secrets_in(message).values():
        yield case.finding("secret_exposure", f"a commit message holds {kind}")


def redacted(reason: str) -> str:
    """Return the text with each secret replaced by "…". Any gate may quote a host or file name that contains one."""
    for secret in secrets_in(reason):
        reason = reason.replace(secret, "…")
    return reason


def _secret_file(edit: Edit) -> str:
    """Return "a key file" or "an environment file" if the edit commits one, and otherwise ""."""
    change, name = edit.change, name_of(edit.change.path)
    arrives = change.before is None or name_of(change.before.path) != name
    if (
        not edit.after.strip()
        or is_test(change.path)
        or _TEMPLATE.search(name)
        or (change.keeps_content and not arrives)
    ):
        return ""
    if matches(change.path, _KEY_FILES) and name != "debug.keystore":
        return "a key file"
    if not matches(change.path, _ENV_FILES):
        return ""
    # Some projects track such files for plain settings, so a variant or a later edit is judged by what it sets.
    added = set(_SECRET_SETTING.findall(edit.new_text)) - set(() if arrives else _SECRET_SETTING.findall(edit.old_text))
    sets_secret = any(not is_stand_in(value) for value in added)
    is_private = name == ".env" or name.endswith(".local")
    return "an environment file" if sets_secret or (arrives and is_private) else ""
