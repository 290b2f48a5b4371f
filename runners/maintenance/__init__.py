"""Frees disk space, and repairs and audits the record."""
