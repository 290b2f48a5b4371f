"""Removes loop-tui from a repository, and leaves all that is the operator's."""
