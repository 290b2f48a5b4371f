"""Starts, wakes and ends process trees."""
