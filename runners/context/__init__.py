"""What every step of a supervisor uses: its context, its coordinator and cancellable commands."""
