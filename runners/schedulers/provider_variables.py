"""Finds the shell's variables that choose an agent's provider or log in to it, and those that a job may be given.

A job's definition is a plain file that others may read, so it is never given a secret.
"""

import re
from collections.abc import Collection, Mapping

from lanes.settings.agent_programs import MODEL_KEYS
from lanes.util.masking import mask
from runners.agents import AGENTS

_SETTING = re.compile(
    r"CLAUDE_CODE_(USE_\w+|SKIP_\w+_AUTH)|ANTHROPIC_(\w+_)?(BASE_URL|MODEL|REGION|PROJECT_ID|RESOURCE)"
    r"|OPENAI_(BASE_URL|ORGANIZATION|PROJECT)|GEMINI_MODEL|GOOGLE_(GEMINI|VERTEX)_BASE_URL"
    r"|AWS_(PROFILE|(DEFAULT_)?REGION|CONFIG_FILE|SHARED_CREDENTIALS_FILE|CA_BUNDLE|ROLE_ARN|ENDPOINT_URL\w*)"
    r"|GOOGLE_(GENAI_USE_\w+|CLOUD_(PROJECT|LOCATION)|APPLICATION_CREDENTIALS)|CLOUD_ML_REGION|VERTEX_REGION_\w+"
    r"|CLOUDSDK_CONFIG|AZURE_(TENANT_ID|CLIENT_ID|CONFIG_DIR)"
    r"|(?i:(https?|all|no)_proxy)|NODE_EXTRA_CA_CERTS|SSL_CERT_(FILE|DIR)"
)
# Any key or token of a vendor whose credentials an agent reads, such as ACME_AUTH_TOKEN beside ACME_API_KEY.
_VENDORS = {name.partition("_")[0] for adapter in AGENTS.values() for name in adapter.secret_variables}
_CREDENTIAL = re.compile(
    rf"({'|'.join(_VENDORS)})_\w*(KEY|TOKEN)|{'|'.join(MODEL_KEYS)}|ANTHROPIC_CUSTOM_HEADERS|GOOGLE_API_KEY"
    r"|AWS_(ACCESS_KEY_ID|SECRET_ACCESS_KEY|SESSION_TOKEN|BEARER_TOKEN_BEDROCK)|AZURE_CLIENT_SECRET"
)
# In an address: a user, a query, or a part of the path that is long or mixes letters and digits as a token does.
_MAY_HOLD_LOGIN = re.compile(r"@|\?|/[\w-]{24,}|(?<!/)/(?=[^/]*\d)(?=[^/]*[A-Za-z])[^/]{12,}")


def provider_variables(env: Mapping[str, str]) -> set[str]:
    """Return the names of all such variables that are set, secret or not."""
    return {name for name, value in env.items() if value and (_SETTING.fullmatch(name) or _CREDENTIAL.fullmatch(name))}


def provider_settings(env: Mapping[str, str], in_settings: Collection[str] = ()) -> dict[str, str]:
    """Return those that can be written into a job: they hold no secret, and are not under `env:` already.

    A gateway's address is left out if the job lacks its key, or the agent would send its stored login there.
    """
    names = provider_variables(env).difference(in_settings)
    lacks_key = {name.partition("_")[0] for name in names if _CREDENTIAL.fullmatch(name)}
    addresses = {f"{vendor}_BASE_URL" for vendor in lacks_key}
    return {
        name: env[name]
        for name in sorted(names - addresses)
        if _SETTING.fullmatch(name) and env[name].isprintable() and not _may_be_secret(name, env[name])
    }


def _may_be_secret(name: str, value: str) -> bool:
    is_address = "URL" in name or name.upper().endswith("_PROXY")
    return mask(value) != value or bool(is_address and _MAY_HOLD_LOGIN.search(value))
