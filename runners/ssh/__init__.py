"""Access to a repository on another machine, over the stdin and stdout of the operator's own `ssh`."""
