"""The schema and loading of `.ai/loop.yaml`, and the defaults detected from a repository."""
