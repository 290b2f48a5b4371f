"""The cycle: supervising lanes, running agents, checking and landing their work."""
