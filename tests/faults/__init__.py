"""Injects seeded faults into the real program, and runs the soak test. See `python -m tests.faults --help`."""
