"""Helpers that several layouts use to read, edit and format their files."""
