"""Reads what a check ran, test by test, whichever test runners its shell line starts."""

from runners.test_reports.collector import ReportCollector
from runners.test_reports.results import TestReport, TestResult

__all__ = ["ReportCollector", "TestReport", "TestResult"]
