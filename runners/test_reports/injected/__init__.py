"""Code that runs inside a check's own Python and Node processes, and around its Go test programs.

It is copied to `python/loop_tui_reports` in the collector's folder. It uses only the standard library of Python 3.8 or
Node 18, and an error of its own must never reach the check.
"""
