"""Parsers and editors for Markdown, YAML, JSON and cron."""
