"""Reads a repository into RepoState and Worker values, and never writes."""
