"""Recognises the errors that the sandbox may have caused. It imports little, because every hook call reads it."""

import re

FILE_REFUSED = (
    r"Permission ?[dD]enied|: permission denied|EACCES|AccessDenied|unable to open database|readonly database"
)
VARIABLE_MISSING = (
    r"(?i)not set|unset|missing|KeyError|required|undefined|not defined|unbound|must be set|replace env|please set"
)
SUDO_REFUSED = r"sudo: .*(no new privileges|effective uid is not 0)"
NESTED_SANDBOX_REFUSED = (
    r"(bwrap|unshare|newuidmap|firejail): .*(not permitted|denied|No permissions)"
    r"|No usable sandbox!|Failed to move to new namespace|snap-confine (is|has) "
)
SSH_REFUSED = r"Permission denied \(publickey|Could not open a connection to your authentication agent"
REGISTRY_REFUSED = (  # npm's registry answers 404 for a private package
    r"npm (ERR!|error) code (E40[134]|ENEEDAUTH)|ERR_PNPM_FETCH_40[134]|401 (Unauthorized|Client Error|Error)"
    r"|(HTTP error|[Ss]tatus code:?) 401|User for \S+: |Authentication is required for"
)


def may_show_denial(output: str) -> bool:
    signs = (FILE_REFUSED, VARIABLE_MISSING, SUDO_REFUSED, NESTED_SANDBOX_REFUSED, SSH_REFUSED, REGISTRY_REFUSED)
    return any(re.search(sign, output) for sign in signs)
