"""Edits and diffs trees in git's object store, and moves the base branch."""
