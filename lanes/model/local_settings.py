"""Names the settings file of one machine. It may hold secrets, so it never enters git."""

LOCAL_SETTINGS_FILE = ".ai/loop.local.yaml"
