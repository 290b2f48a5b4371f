"""Widgets that draw values and post messages. They use no files, git or processes."""
