"""What a lane is: the model, its files, its settings and its record."""
