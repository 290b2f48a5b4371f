"""The loop of one worker, the cycle of one run, and crash recovery."""
