"""Grants, meters and charges leases."""
