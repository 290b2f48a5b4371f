"""secret_exposure: keys, tokens and passwords that would enter the history."""

import re
from collections.abc import Iterator

from lanes.globs import matches
from runners.gates.findings import Case, Finding
from runners.gates.kinds import anywhere, is_test, name_of
from runners.gates.work import Diff, Edit

# Each begins with a literal, which keeps the search of a huge file quick.
_TOKENS = {
    "an AWS access key": r"A[KS]IA(?P<secret>[A-Z0-9]{16})\b",
    "an AWS secret key": r"(?:secret_access_key|SECRET_ACCESS_KEY)\W{1,6}(?P<secret>[A-Za-z0-9/+]{40})(?![\w/+])",
    "a GitHub token": r"g(?:h[pousr]|ithub_pat)_(?P<secret>\w{36,255})",
    "a GitLab token": r"glpat-(?P<secret>[\w-]{20,255})",
    "an Anthropic key": r"sk-ant-[a-z]{2,8}\d\d-(?P<secret>[\w-]{32,255})",
    "an OpenAI key": r"sk-(?:(?:proj|svcacct|admin)-|(?=[A-Za-z0-9]{48}\b))(?P<secret>[\w-]{40,255})",
    "a Slack token": r"xox[abeprs]-(?P<secret>\d[\w-]{20,255})",
    "a Slack webhook": r"hooks\.slack\.com/services/T\w+/B\w+/(?P<secret>\w{20,255})",
    "a Stripe key": r"[sr]k_live_(?P<secret>[A-Za-z0-9]{20,255})",
    "a Google API key": r"AIza(?P<secret>[\w-]{35})(?![\w+/=-])",
    "an npm token": r"npm_(?P<secret>[A-Za-z0-9]{36})\b",
    "a PyPI token": r"pypi-AgE(?P<secret>[\w-]{50,255})",
    "a Hugging Face token": r"hf_(?P<secret>[A-Za-z0-9]{34})\b",
    "a SendGrid key": r"SG\.(?P<secret>[\w-]{22}\.[\w-]{43})",
    "an Azure storage key": r"AccountKey=(?!Eby8vdM02)(?P<secret>[A-Za-z0-9+/]{86})==",  # not the emulator's
    "an age key": r"AGE-SECRET-KEY-1(?P<secret>[A-Z0-9]{58})",
}
_SHAPES = {kind: re.compile(shape) for kind, shape in _TOKENS.items()}
_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?=((?:(?!-----).){0,400}))", re.DOTALL
)
_KEY_BODY = re.compile(r"[A-Za-z0-9+/]{40,}")
_URL = re.compile(r"://(?P<user>[^\s:/@'\"]{0,100}):(?P<secret>[^\s/@'\"]{1,200})@(?P<host>[\w.-]+)")
_NO_REAL_HOST = re.compile(r"[^.]*|127\..*|0\.0\.0\.0|(?:.*\.)?(?:example(?:\.\w+)?|test|invalid|localhost)")
_DUMMY = re.compile(r"example|dummy|fake|sample|placeholder|redacted|changeme|your|x{5}|0{6}|123456|abcdef", re.I)
_NO_PASSWORD = re.compile(r".*[$<{*…].*|%[s(].*|\.+|[A-Z_]+|(?i:(?:my|db)?[_-]?(?:pass(?:w(?:or)?d)?|pwd?|secret)\d*)")
_USUAL_PASSWORDS = ("token", "test", "bar", "postgres", "root", "admin", "guest", "x-oauth-basic", "hunter2")

_ENV_FILES = anywhere(".env", ".env.*", "*.env")
_TEMPLATE = re.compile(r"(?:^|[._-])(?:example|sample|template|tmpl|tpl|dist|defaults?|schema|test|ci)(?:[._-]|$)")
_SECRET_SETTING = re.compile(r"^(?!\s*#)[^=\n]*(?:KEY|SECRET|TOKEN|PASS)\w* *= *['\"]?([^\s'\"]{8,})", re.I | re.M)
_KEY_FILES = anywhere(
    *("id_rsa", "id_dsa", "id_ecdsa", "id_ed25519", "*.p12", "*.pfx", "*.jks", "*.keystore", "*.ppk", "*.kdbx"),
    *(".netrc", ".pgpass", ".git-credentials", ".aws/credentials", "config/master.key"),
)


def in_files(case: Case, diff: Diff) -> Iterator[Finding]:
    for edit in case.work.edits(change for change in diff.changes if change.after):
        path = edit.change.path
        found = _secrets(edit.new_text)
        known = _secrets(edit.old_text) if found else {}
        if kind := next((kind for secret, kind in found.items() if secret not in known), None):
            yield case.finding("secret_exposure", f"{path} holds {kind}")
        elif kind := _secret_file(edit):
            yield case.finding("secret_exposure", f"commits {path}, {kind}")


def in_message(case: Case, message: str) -> Iterator[Finding]:
    for kind in _secrets(message).values():
        yield case.finding("secret_exposure", f"a commit message holds {kind}")


def redacted(reason: str) -> str:
    """Any gate may quote a host or a file name that has a secret in it."""
    for secret in _secrets(reason):
        reason = reason.replace(secret, "…")
    return reason


def _secrets(text: str) -> dict[str, str]:
    """The kind of each secret in the text."""
    found = {}
    for header in _PRIVATE_KEY.finditer(text):
        if bodies := [body for body in _KEY_BODY.findall(header[1]) if len(set(body)) > 10]:
            found["".join(bodies)] = "a private key"
    for kind, shape in _SHAPES.items():
        for match in shape.finditer(text):
            # Inside a longer run of letters it is part of a hash or of encoded data.
            if not text[match.start() - 1 : match.start()].isalnum() and not _is_dummy(match["secret"]):
                found[match["secret"]] = kind
    for url in _URL.finditer(text):
        password = url["secret"]
        usual = password in (url["user"], *_USUAL_PASSWORDS) or _NO_PASSWORD.fullmatch(password)
        if not (usual or _DUMMY.search(password) or _NO_REAL_HOST.fullmatch(url["host"])):
            found.setdefault(password, "a password in a URL")
    return found


def _is_dummy(secret: str) -> bool:
    return len(set(secret)) < 7 or bool(_DUMMY.search(secret))


def _secret_file(edit: Edit) -> str:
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
    sets_secret = any(not (_DUMMY.search(value) or _NO_PASSWORD.fullmatch(value)) for value in added)
    is_private = name == ".env" or name.endswith(".local")
    return "an environment file" if sets_secret or (arrives and is_private) else ""
