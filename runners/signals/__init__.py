"""Sends, validates and acknowledges the operator's signals."""
