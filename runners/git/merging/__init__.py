"""Rebases and merges in git's object store, with the rules for checklists and lessons."""
