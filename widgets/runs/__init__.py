"""The rows, tabs and timeline of runs."""
