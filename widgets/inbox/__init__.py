"""What the Inbox screen shows: its rows, the text above a diff, and the details of everything else."""
