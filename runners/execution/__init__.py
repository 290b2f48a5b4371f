"""Runs an agent or a reviewer under its deadlines."""
