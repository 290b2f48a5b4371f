"""The queries and requests about what runs have done: their logs, their changes and the operator's review."""
