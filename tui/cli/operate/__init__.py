"""The commands that signal, watch or clean up lanes, and those that an agent calls during a run."""
