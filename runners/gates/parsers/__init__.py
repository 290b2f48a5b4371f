"""Parses the files whose commands the gates judge: Makefiles and shell scripts."""
