"""The commands. None but the viewer loads Textual."""
