"""Decides which paths a lane may change. The hooks use it as well as the gates, so it keeps its imports light."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from lanes.model.side_effects import Denial, deny_unless_allowed
from lanes.util.globs import matches

SHARED_OWNER = "*"  # the owner of what any lane may touch


def owner_of(path: str, owns: Mapping[str, Sequence[str]], shared: Sequence[str]) -> str | None:
    """Return the first lane that owns the path, else SHARED_OWNER if it is shared, else None."""
    owner = next((lane for lane, globs in owns.items() if matches(path, globs)), None)
    return owner or (SHARED_OWNER if matches(path, shared) else None)


class PathRules(NamedTuple):
    """The rules for which paths one lane may change."""

    lane: str
    owns: Mapping[str, Sequence[str]]  # of every lane, its own folder of loop files included
    is_confined: bool  # the lane has `owns`, so it may not touch what nobody owns
    shared: Sequence[str]
    common: Sequence[str]  # the layout's knowledge and log, which no lane can own
    forbidden: Sequence[str] = ()
    never: Sequence[str] = ()
    migrations: Sequence[str] = ()
    allow: Sequence[str] = ()
    only: Sequence[str] = ()  # for a replanning run: the only paths that it may change

    def denial_if_forbidden(self, path: str) -> Denial | None:
        """Return a denial if `only`, `forbidden` or `never` rules out the path. No `allow` setting overrides these."""
        if self.only and not matches(path, self.only):
            return Denial("protected_path", f"this run may change only the plan, and not {path}", "a later run", "with")
        for setting, globs in (("forbidden", self.forbidden), ("never", self.never)):
            if glob := next((glob for glob in globs if matches(path, (glob, f"{glob.rstrip('/')}/**"))), None):
                return Denial("protected_path", f"{path} is off limits", f"taking `{glob}` out of `{setting}`")
        return None

    def denial_for(self, path: str, *, on_base: bool) -> Denial | None:
        """Return why the lane may not change this path, or None if it may.

        The path is relative to the root. `on_base` says whether the base branch has it.
        """
        if found := self.denial_if_forbidden(path):
            return found
        if on_base and matches(path, self.migrations) and path.rpartition("/")[2] not in _NON_MIGRATION_FILES:
            reason = f"{path} is a migration that has been merged; add a new one instead"
            if found := deny_unless_allowed("merged_migration", reason, self.allow):
                return found
        owner = owner_of(path, self.owns, self.shared)
        if (
            matches(path, (*self.common, *self.owns.get(self.lane, ())))
            or owner in (self.lane, SHARED_OWNER)
            or "protected_path" in self.allow
        ):
            return None
        if owner:
            return Denial(
                "protected_path", f"{path} belongs to lane {owner}", "moving it from that lane's `owns` to `shared`"
            )
        if self.is_confined:
            return Denial(
                "protected_path",
                f"{path} is outside this lane's paths",
                "adding it to the lane's `owns`, or to `shared`",
            )
        return None


# Tools rewrite these whenever a migration is added.
_NON_MIGRATION_FILES = (
    "__init__.py",
    "README",
    "README.md",
    "_journal.json",
    "migration_lock.toml",
    "atlas.sum",
    "env.py",
)
