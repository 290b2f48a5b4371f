"""Recognises keys, tokens and passwords in text."""

import re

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
_TOKEN_PATTERNS = {kind: re.compile(shape) for kind, shape in _TOKENS.items()}
_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?=((?:(?!-----).){0,400}))", re.DOTALL
)
_KEY_BODY = re.compile(r"[A-Za-z0-9+/]{40,}")
_URL = re.compile(r"://(?P<user>[^\s:/@'\"]{0,100}):(?P<secret>[^\s/@'\"]{1,200})@(?P<host>[\w.-]+)")
_PLACEHOLDER_HOST = r"[^.]*|127\..*|0\.0\.0\.0|(?:.*\.)?(?:example(?:\.\w+)?|test|invalid|localhost)"
_DUMMY = re.compile(r"example|dummy|fake|sample|placeholder|redacted|changeme|your|x{5}|0{6}|123456|abcdef", re.I)
_PLACEHOLDER_PASSWORD = r".*[$<{*…].*|%[s(].*|\.+|[A-Z_]+|(?i:(?:my|db)?[_-]?(?:pass(?:w(?:or)?d)?|pwd?|secret)\d*)"
_USUAL_PASSWORDS = ("token", "test", "bar", "postgres", "root", "admin", "guest", "x-oauth-basic", "hunter2")


def find_secrets(text: str) -> dict[str, str]:
    """Return each secret in the text, mapped to a description of its kind."""
    found = {}
    for header in _PRIVATE_KEY.finditer(text):
        if bodies := [body for body in _KEY_BODY.findall(header[1]) if len(set(body)) > 10]:
            found["".join(bodies)] = "a private key"
    for kind, shape in _TOKEN_PATTERNS.items():
        for match in shape.finditer(text):
            # Inside a longer run of letters it is part of a hash or of encoded data.
            if not text[match.start() - 1 : match.start()].isalnum() and not _is_dummy(match["secret"]):
                found[match["secret"]] = kind
    for url in _URL.finditer(text):
        if _has_real_password(url) and not re.fullmatch(_PLACEHOLDER_HOST, url["host"]):
            found.setdefault(url["secret"], "a password in a URL")
    return found


def _has_real_password(url: re.Match[str]) -> bool:
    return not (url["secret"] in (url["user"], *_USUAL_PASSWORDS) or is_placeholder_password(url["secret"]))


def redact_secrets(text: str) -> str:
    """Return the text with all that is shaped like a secret replaced by "…"."""
    for secret in find_secrets(text):
        text = text.replace(secret, "…")
    return text


def is_placeholder_password(password: str) -> bool:
    """Return whether a password is a placeholder or a variable reference, and not a real one."""
    return bool(_DUMMY.search(password) or re.fullmatch(_PLACEHOLDER_PASSWORD, password))


def _is_dummy(secret: str) -> bool:
    return len(set(secret)) < 7 or bool(_DUMMY.search(secret))


_SECRET_NAME = re.compile(
    r"(?i)(?:^|_)(?:APIKEY|KEY|PAT|PASS|DSN)(?:_|$)|_PWD$|SECRET|TOKEN(?!S|IZ)|PASSW|PASSPHRASE|CREDENTIAL"
)
_LOGIN_NAME = re.compile(r"(?i)(?:^|_)(?:AUTH|AUTHORIZATION|COOKIES?)$")
_SWITCH = r"(?i)[a-z]{1,8}|\d"  # an on-or-off value, as in `USE_AUTH=true`


def is_secret_variable(name: str, value: str) -> bool:
    """Return whether an environment variable looks like a secret, by its name or by its value."""
    is_login = _LOGIN_NAME.search(name) and not re.fullmatch(_SWITCH, value)
    # In source code a password for a local host is an example. In the environment it is in use.
    has_password = any(map(_has_real_password, _URL.finditer(value)))
    return bool(value) and bool(_SECRET_NAME.search(name) or is_login or has_password or find_secrets(value))
