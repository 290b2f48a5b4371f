"""Builds the prompts of runs, items and reviewers."""
