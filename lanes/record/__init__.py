"""The append-only facts, the histories folded from them, and their SQLite store."""
