"""The side-effect gates at landing. They catch mistakes that show in a diff, and are no sandbox."""

from runners.gates.verdicts import judge_ranges, secret_in

__all__ = ["judge_ranges", "secret_in"]
