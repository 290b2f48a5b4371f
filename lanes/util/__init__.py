"""Helpers that know nothing about lanes."""
