"""Supports `workspace: in-place`, where the agent commits in the operator's checkout and is judged there."""
