"""The Plan screen's table, its summary and an item's details."""
