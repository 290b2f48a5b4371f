"""Records the events that the operator should know of, and passes them to the `notify` command."""
