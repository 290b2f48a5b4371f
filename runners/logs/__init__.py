"""Reads the output of runs, the runs of external runners, and the notes that runs log."""
