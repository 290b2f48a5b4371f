"""Takes a brief or a backlog: reads it, chooses its lane, and begins a task with it or adds it to a plan."""
