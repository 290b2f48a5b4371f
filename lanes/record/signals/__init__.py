"""Declares the operator's signals and the values that they take."""
