"""Confines agents, checks and the git commands in a workspace, with the kernel's Landlock."""
