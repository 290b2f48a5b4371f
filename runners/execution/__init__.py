"""Builds a run's prompt and runs its agent under its deadlines."""
