"""A lane's table row and its Task, Checks and Signals tabs."""
