"""The views of pieces of work: items, runs, changes, their proof and their pull requests."""
