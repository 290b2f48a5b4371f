"""Sets up a loop in a repository: its files, its settings and what git is to ignore."""
