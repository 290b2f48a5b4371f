"""Helpers that the tests share: real repositories, terminals, SSH hosts and agent CLIs, and sample data."""
