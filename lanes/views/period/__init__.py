"""The summary of a period, such as last night."""
