"""Shares locks, facts and unlanded work between machines through a git remote."""
