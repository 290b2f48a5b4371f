"""One worker's access to the merge queue, for each kind of workspace and of delivery."""
