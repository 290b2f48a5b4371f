"""Checks the changes that wait in the merge queue together, and lands them with one move of the base."""
