"""Carries the loop files that are not committed into a workspace, and their changes back."""
