"""Computes and applies differences between JSON values, so that only a snapshot's changes are sent.

A patch is either `[value]`, which replaces the old value, or a mapping from each changed key or list index to its own
patch. The second form is used for lists, and for mappings whose keys have not changed.
"""

from typing import Any

_LENGTH_KEY = "n"


def make_patch(old: Any, new: Any) -> Any:
    """Return the patch that turns `old` into `new`."""
    if isinstance(old, dict) and isinstance(new, dict) and list(old) == list(new):
        return {key: make_patch(old[key], value) for key, value in new.items() if old[key] != value}
    if isinstance(old, list | tuple) and isinstance(new, list | tuple) and old and new:
        pairs = enumerate(zip(old, new, strict=False))
        changed = {str(index): make_patch(before, after) for index, (before, after) in pairs if before != after}
        return changed | {str(index): [new[index]] for index in range(len(old), len(new))} | {_LENGTH_KEY: len(new)}
    return [new]


def apply_patch(old: Any, patch: Any) -> Any:
    """Return `old` with the patch applied, without modifying it."""
    if isinstance(patch, list):
        return patch[0]
    if isinstance(old, dict):
        return {key: apply_patch(value, patch[key]) if key in patch else value for key, value in old.items()}
    padded = enumerate([*old, *[None] * patch[_LENGTH_KEY]][: patch[_LENGTH_KEY]])
    return [apply_patch(value, patch[str(index)]) if str(index) in patch else value for index, value in padded]
