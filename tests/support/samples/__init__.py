"""Sample repositories, records and agent output."""
