"""A worker at one moment, and the status derived from it."""
