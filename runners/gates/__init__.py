"""The gates, which check a diff before it lands. They catch mistakes that show in a diff; they are not a sandbox."""

from runners.gates.verdicts import judge_ranges, secret_in

__all__ = ["judge_ranges", "secret_in"]
