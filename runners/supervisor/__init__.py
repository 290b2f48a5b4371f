"""The loop of one worker, the threads of lanes and items, the cycle of one run, and crash recovery."""
