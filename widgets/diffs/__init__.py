"""Widgets that show diffs."""
