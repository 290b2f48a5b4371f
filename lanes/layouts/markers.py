"""Declares the paths by which each layout may be recognised, so that only those layouts have to be imported."""

from functools import cache
from pathlib import Path

from lanes.util.files import list_names

# By layout. In a repository with none of its markers, a layout finds only lanes that already have a history.
# A marker proves nothing: `find_lanes` decides. The last part of a path matches in upper or lower case.
MARKERS = {
    "cairn": ("docs/todo.md", "docs/workflow/autonomous-protocol.md"),
    "improvement": ("improvement",),
    "looper": (".b3ehive", ".cron/looper", "Docs/looper", "docs/looper"),
    "loopkit": (".claude/IMPLEMENTATION_PLAN.md", ".claude/skills/loop-verify"),
    "ralph": (
        *("ralph", ".ralph", "scripts/ralph"),
        *("prd.json", "tasks/prd.json", "plans/prd.json", "scripts/prd.json"),
        *("fix_plan.md", "@fix_plan.md", "IMPLEMENTATION_PLAN.md"),
    ),
}


def marked_layouts(root: Path) -> set[str]:
    """Return the names of the layouts that have a marker in the repository."""

    @cache
    def names_in(folder: str) -> set[str]:
        return {name.lower() for name in list_names(root / folder)}

    def exists(marker: str) -> bool:
        folder, _, name = marker.rpartition("/")
        return name.lower() in names_in(folder)

    return {layout for layout, markers in MARKERS.items() if any(map(exists, markers))}
