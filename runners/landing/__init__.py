"""The merge queue: checks work, lands or holds it, and records its reward."""
