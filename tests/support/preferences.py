"""Writes the operator's preference files."""

from tui.preferences import config_path


def write_preferences(name, text):
    path = config_path().parent / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
    return path
