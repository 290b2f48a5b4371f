"""Works out what an agent needs inside the sandbox: its state folders, its login and that of its provider."""

import re
from collections.abc import Iterable
from pathlib import Path

from lanes.util.files import read_tail
from runners.sandbox import locations
from runners.sandbox.policy import AgentNeeds

AWS = AgentNeeds(variables=("AWS_*",), read=locations.AWS_STORES, write=("~/.aws/sso/cache", "~/.aws/cli/cache"))
GOOGLE_CLOUD = AgentNeeds(variables=("GOOGLE_*", "CLOUDSDK_*"), read=locations.GOOGLE_STORES)
AZURE = AgentNeeds(variables=("AZURE_*",), read=locations.AZURE_STORES, write=locations.AZURE_STORES)


def combine(needs: Iterable[AgentNeeds]) -> AgentNeeds:
    parts = list(needs)
    fields = AgentNeeds.__struct_fields__
    return AgentNeeds(**{name: tuple(item for part in parts for item in getattr(part, name)) for name in fields})


def settings_text(files: Iterable[Path]) -> str:
    """Return the text of those of an agent's settings files that exist, without the lines that are comments."""
    return re.sub(r"(?m)^\s*(#|//).*", "", "\n".join(read_tail(file, 2**20) for file in files))
