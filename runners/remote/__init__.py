"""Lanes on several machines, which share locks, facts and unlanded work through a git remote."""
