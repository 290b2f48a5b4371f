"""Widgets draw values and post messages. They touch no file, git or process."""
