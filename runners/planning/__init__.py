"""Runs the planner, and turns its answers and other agents' suggestions into proposals for the operator."""
