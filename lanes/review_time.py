"""Measures the time that the operator spends on inbox rows, which is charged to their lanes."""

IDLE_CAP = 120.0  # seconds that count after a key press; after that the operator is assumed to be away
LEAST_BOOKED = 2.0  # seconds; less is only the cursor passing over a row, and is carried forward

Payer = tuple[str, str]  # the worker, and the run if the row is about one


class Stopwatch:
    """Counts the seconds for which each inbox row is selected while the operator is present."""

    def __init__(self) -> None:
        self._payer: Payer | None = None
        self._counted_to = self._attended_until = 0.0
        self._owed: dict[Payer, float] = {}

    def touch(self, now: float) -> None:
        """Record a key press, which shows that the operator is present."""
        self._count(now)
        self._attended_until = now + IDLE_CAP

    def turn_to(self, payer: Payer | None, now: float) -> dict[Payer, float]:
        """Start timing another target, or none. Return the minutes that should now be charged, by target."""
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
