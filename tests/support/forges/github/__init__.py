"""A stand-in for GitHub, which the real `gh` reaches on a Unix socket. Tests begin with `team.py`."""
