"""One-shot operations: init, adding a lane, launching supervisors, tick and clean."""
