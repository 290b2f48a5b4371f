"""Forges for tests, and what people do on them."""
