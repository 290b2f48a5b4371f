"""The control room and the commands."""
