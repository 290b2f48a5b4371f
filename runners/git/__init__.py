"""Rebases, merges and diffs in git's object store, and moves the base branch."""
