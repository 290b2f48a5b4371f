"""The places where agents work: private clones, and the operator's checkout for in-place lanes."""
