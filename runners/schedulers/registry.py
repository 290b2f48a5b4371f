"""The schedulers, by the name that `schedule` takes."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from lanes.util.registry import AdapterRegistry

if TYPE_CHECKING:  # every command imports this module, for the names alone
    from runners.schedulers.base import Scheduler

SCHEDULERS: Mapping[str, "type[Scheduler]"] = AdapterRegistry(
    "runners.schedulers", ("cron", "systemd", "launchd", "windows", "github", "routine")
)
