"""Reads and edits the Markdown checklist that is a lane's plan."""
