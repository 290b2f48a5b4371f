"""Backlogs: other tools' lists of work, which are read into a lane's plan."""
