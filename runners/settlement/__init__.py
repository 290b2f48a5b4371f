"""Records a run's verdict, for a clone or in place, and writes it back to the lane's files."""
