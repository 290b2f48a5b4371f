"""The current state, folded from the facts: one history for each scope, and the parts of a worker's."""
