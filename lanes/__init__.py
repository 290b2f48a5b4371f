"""Describes lanes without running them: the model, the loop files, the settings and the record."""
