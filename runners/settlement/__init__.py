"""Records a run's verdict, for a worktree or in place, and writes it back to the lane's files."""
