"""The gates, which check a diff before it lands. They catch mistakes that show in a diff; they are not a sandbox."""

from runners.gates.evaluate import evaluate_gates, find_secret

__all__ = ["evaluate_gates", "find_secret"]
