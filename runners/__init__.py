"""Everything that acts: supervising lanes, running agents, and checking and landing their work."""
