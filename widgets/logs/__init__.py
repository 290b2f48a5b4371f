"""The activity log view, its page buffer and the layout of its events."""
