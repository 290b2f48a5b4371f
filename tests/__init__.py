"""The test suite. `unit` and `integration` mirror the packages; a test in `unit` starts no process."""

from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]  # of the repository
