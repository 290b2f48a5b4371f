"""The side-effect gates at landing. They catch mistakes that show in a diff, and are no sandbox."""

from runners.gates.verdicts import judge_ranges

__all__ = ["judge_ranges"]
