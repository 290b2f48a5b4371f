"""Builds the views that the screen and `status` show."""
