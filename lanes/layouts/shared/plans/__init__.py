"""Reads and edits the Markdown plan that several loop systems keep: a status line, a checklist and a verify log."""
