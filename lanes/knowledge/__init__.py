"""Reads, edits and lints lessons."""
