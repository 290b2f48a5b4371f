"""Measures the time that the operator spends on inbox rows, which is charged to their lanes."""

IDLE_SECONDS = 120.0  # seconds that count after a key press; after that the operator is assumed to be away
MIN_CHARGED_SECONDS = 2.0  # seconds; less is only the cursor passing over a row, and is carried forward

ReviewTarget = tuple[str, str]  # the worker, and the run if the row is about one


class ReviewTimer:
    """Counts the seconds for which each inbox row is selected while the operator is present."""

    def __init__(self) -> None:
        self._target: ReviewTarget | None = None
        self._counted_to = self._present_until = 0.0
        self._uncharged_seconds: dict[ReviewTarget, float] = {}

    def record_key_press(self, now: float) -> None:
        """Record a key press, which shows that the operator is present."""
        self._accumulate(now)
        self._present_until = now + IDLE_SECONDS

    def switch_to(self, target: ReviewTarget | None, now: float) -> dict[ReviewTarget, float]:
        """Start timing another target, or none. Return the minutes that should now be charged, by target."""
        if target == self._target:
            return {}
        self._accumulate(now)
        self._target = target
        due = [each for each, seconds in self._uncharged_seconds.items() if seconds >= MIN_CHARGED_SECONDS]
        return {each: round(self._uncharged_seconds.pop(each) / 60, 3) for each in due}

    def _accumulate(self, now: float) -> None:
        if self._target:
            seconds = max(0, min(now, self._present_until) - self._counted_to)
            self._uncharged_seconds[self._target] = self._uncharged_seconds.get(self._target, 0) + seconds
        self._counted_to = now
