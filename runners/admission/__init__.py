"""Decides whether a worker may run now, and what follows a run."""
