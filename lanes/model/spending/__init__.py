"""Budgets and costs, and the rewards and metrics by which spending is judged."""
