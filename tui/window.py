"""The stretch of time that the screen sums up."""

from runners.fleet import Fleet

FIRST_LOOK = 12 * 3600


class Window:
    def __init__(self, fleet: Fleet) -> None:
        self.since = fleet.now() - FIRST_LOOK

    def looked(self) -> None:
        """The operator has pressed a key."""
