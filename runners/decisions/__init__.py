"""Carries out the operator's accept, reject, undo, split and task edits between runs."""
