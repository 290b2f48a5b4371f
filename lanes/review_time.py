"""The time that the operator gives to the entries of the inbox, which is charged to their lanes."""

IDLE_CAP = 120.0  # seconds that count after a key. Whoever presses none for longer has left the desk
LEAST_BOOKED = 2.0  # seconds; less is the cursor passing by, and waits for more

Payer = tuple[str, str]  # the worker, and the run if the entry is about one


class Stopwatch:
    """Counts the seconds in front of each entry."""

    def __init__(self) -> None:
        self._payer: Payer | None = None
        self._counted_to = self._attended_until = 0.0
        self._owed: dict[Payer, float] = {}

    def touch(self, now: float) -> None:
        self._count(now)
        self._attended_until = now + IDLE_CAP

    def turn_to(self, payer: Payer | None, now: float) -> dict[Payer, float]:
        """Returns the minutes that are now to be booked."""
        if payer == self._payer:
            return {}
        self._count(now)
        self._payer = payer
        due = [each for each, seconds in self._owed.items() if seconds >= LEAST_BOOKED]
        return {each: round(self._owed.pop(each) / 60, 3) for each in due}

    def _count(self, now: float) -> None:
        if self._payer:
            seconds = max(0, min(now, self._attended_until) - self._counted_to)
            self._owed[self._payer] = self._owed.get(self._payer, 0) + seconds
        self._counted_to = now
