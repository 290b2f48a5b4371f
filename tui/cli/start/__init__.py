"""The commands that start lanes, `run` and `tick`, and the steps that they share."""
