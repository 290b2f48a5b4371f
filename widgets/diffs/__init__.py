"""The diff viewer, which every page uses for held, landed and saved work."""
