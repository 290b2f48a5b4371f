"""A plan in Markdown, as several systems keep one: a status line, a checklist and a log of verdicts."""
