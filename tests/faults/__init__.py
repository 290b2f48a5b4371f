"""Seeded faults against the real product, and the soak. `python -m tests.faults --help` says how to run them."""
