"""The serialisable values that the screen shows, and their wording."""
