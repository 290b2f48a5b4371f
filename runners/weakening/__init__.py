"""Judges what a change does to the tests: whether it weakens them, and whether they prove it."""

from runners.weakening.change import has_same_tests
from runners.weakening.judge import find_weakened_in_source, find_weakened_tests
from runners.weakening.proof import find_proof
from runners.weakening.results import ProofResult, RunSuite, SuiteRun, Weakening

__all__ = [
    "ProofResult",
    "RunSuite",
    "SuiteRun",
    "Weakening",
    "find_proof",
    "find_weakened_in_source",
    "find_weakened_tests",
    "has_same_tests",
]
