"""The commands that print what the lanes are doing or have done."""
