"""Works out what a run earned: its evidence, its metrics, its changes to its own tools, and its reward."""
