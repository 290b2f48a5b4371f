"""The commands that set up and check a loop, its scheduler and shell completion."""
