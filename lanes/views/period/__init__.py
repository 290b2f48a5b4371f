"""The runs, waits and summary of a period, such as last night."""
