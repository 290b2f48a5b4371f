"""Answers an agent's hook calls. A hook runs at every tool call, so this package imports little, and lazily."""
