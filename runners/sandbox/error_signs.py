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


def may_show_denial(output: str) -> bool:
    signs = (FILE_REFUSED, VARIABLE_MISSING, SUDO_REFUSED, NESTED_SANDBOX_REFUSED, SSH_REFUSED)
    return any(re.search(sign, output) for sign in signs)
