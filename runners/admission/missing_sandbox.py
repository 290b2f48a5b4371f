"""Refuses to run the repository's code where the sandbox is wanted and the kernel cannot provide it."""

from lanes.record.facts import StartOptions
from lanes.settings.schema import SETTINGS_FILES, EffectiveSettings
from runners.sandbox import landlock
from runners.sandbox.policy import is_wanted

MISSING_SANDBOX = (
    f"no sandbox, as this kernel has no Landlock; go on with --no-sandbox, or `sandbox: false` in {SETTINGS_FILES[1]}"
)


def is_sandbox_missing(settings: EffectiveSettings, options: StartOptions | None) -> bool:
    """Return whether nothing turns the sandbox off, and yet there can be none."""
    return is_wanted(settings, options) and not landlock.is_available()
