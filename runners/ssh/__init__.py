"""A repository on another machine, seen through the stdio of the operator's own `ssh`."""
