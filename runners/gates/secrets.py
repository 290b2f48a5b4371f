"""The secret_exposure gate: finds keys, tokens and passwords that would enter the git history."""

import re
from collections.abc import Iterator

from lanes.model.local_settings import LOCAL_SETTINGS_FILE
from lanes.util.files import decode
from lanes.util.globs import matches
from lanes.util.masking import find_known_secrets
from lanes.util.secret_patterns import find_secrets, is_placeholder_password
from runners.gates.commit_range import CommitDiff, ContentChange
from runners.gates.file_kinds import file_name, in_any_folder, is_test
from runners.gates.findings import GateContext, GateFinding

_ENV_FILES = in_any_folder(".env", ".env.*", "*.env")
_TEMPLATE = re.compile(r"(?:^|[._-])(?:example|sample|template|tmpl|tpl|dist|defaults?|schema|test|ci)(?:[._-]|$)")
_SECRET_SETTING = re.compile(r"^(?!\s*#)[^=\n]*(?:KEY|SECRET|TOKEN|PASS)\w* *= *['\"]?([^\s'\"]{8,})", re.I | re.M)
_KEY_FILES = in_any_folder(
    *("id_rsa", "id_dsa", "id_ecdsa", "id_ed25519", "*.p12", "*.pfx", "*.jks", "*.keystore", "*.ppk", "*.kdbx"),
    *(".netrc", ".pgpass", ".git-credentials", ".aws/credentials", "config/master.key"),
)


def check_files(context: GateContext, diff: CommitDiff) -> Iterator[GateFinding]:
    """Yield findings for secrets added to files, and for committed key files and environment files."""
    for edit in context.commit_range.with_contents(change for change in diff.changes if change.after):
        path = edit.change.path
        found = find_secrets(edit.new_text)
        known = find_secrets(edit.old_text) if found else {}
        new_kinds = (kind for secret, kind in found.items() if secret not in known)
        if kind := describe_added_known_secret(edit.before, edit.after) or next(new_kinds, None):
            yield context.finding("secret_exposure", f"{path} holds {kind}")
        elif kind := _secret_file_kind(edit):
            yield context.finding("secret_exposure", f"commits {path}, {kind}")


def check_message(context: GateContext, message: str) -> Iterator[GateFinding]:
    """Yield findings for secrets in a commit message."""
    for kind in (find_secrets(message) | _describe_known_secrets(message)).values():
        yield context.finding("secret_exposure", f"a commit message holds {kind}")


def describe_secret_in_new_file(path: str, data: bytes) -> str | None:
    """Say what makes a new file secret-shaped, or return None if nothing does."""
    text = decode(data)
    if kind := describe_added_known_secret(b"", data) or next(iter(find_secrets(text).values()), None):
        return f"it holds {kind}"
    return _secret_kind_by_name(path, text, None)


def describe_added_known_secret(before: bytes, after: bytes) -> str | None:
    """Name a known secret that a file's new content has and its old content lacks, or return None."""
    found = _describe_known_secrets(decode(after))
    old_text = decode(before) if found else ""
    return next((kind for secret, kind in found.items() if secret not in old_text), None)


def _describe_known_secrets(text: str) -> dict[str, str]:
    return {secret: f"the value of {name}" for secret, name in find_known_secrets(text).items()}


def _secret_file_kind(edit: ContentChange) -> str | None:
    """Return the kind of secret file that the edit commits, such as "a key file", or None."""
    change = edit.change
    is_new_name = change.before is None or file_name(change.before.path) != file_name(change.path)
    if not edit.after.strip() or (change.keeps_content and not is_new_name):
        return None
    return _secret_kind_by_name(change.path, edit.new_text, None if is_new_name else edit.old_text)


def _secret_kind_by_name(path: str, text: str, old_text: str | None) -> str | None:
    """Return the kind of secret file that a path names. `old_text` is None if no file had that name before."""
    name = file_name(path)
    if path == LOCAL_SETTINGS_FILE:
        return "the local settings"
    if is_test(path) or _TEMPLATE.search(name):
        return None
    if matches(path, _KEY_FILES) and name != "debug.keystore":
        return "a key file"
    if not matches(path, _ENV_FILES):
        return None
    # Some projects track such files for plain settings, so a variant or a later edit is judged by what it sets.
    added = set(_SECRET_SETTING.findall(text)) - set(_SECRET_SETTING.findall(old_text or ""))
    sets_secret = any(not is_placeholder_password(value) for value in added)
    is_private = name == ".env" or name.endswith(".local")
    return "an environment file" if sets_secret or (old_text is None and is_private) else None
