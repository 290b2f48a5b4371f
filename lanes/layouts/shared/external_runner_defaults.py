"""Describes how a loop system's own runner starts its agent, so that a takeover can report what changes."""

from msgspec import Struct


class ExternalRunnerDefaults(Struct, frozen=True, kw_only=True):
    """How the repository's external runner starts the agent. A field is None if it is unknown."""

    agent: str | None = None
    model: str | None = None
    skips_permissions: bool | None = None
    pushes: bool | None = None
    wait: float | None = None  # seconds between runs
