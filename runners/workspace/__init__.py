"""The places where agents work: worktrees, and the operator's checkout for in-place lanes."""
