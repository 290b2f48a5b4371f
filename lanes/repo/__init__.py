"""The git wrapper, commit trailers, and the paths that loop-tui uses in a repository."""
