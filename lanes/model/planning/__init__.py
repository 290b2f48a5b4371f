"""Items that are not in a plan yet, and changes to a plan."""
