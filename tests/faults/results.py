"""What came of the plays, and their tally."""

from collections import Counter

from msgspec import Struct


class Strike(Struct):
    """A fault that was really injected."""

    setting: str
    kind: str
    in_batch: bool = False  # while the merge queue had a batch


class Result(Struct):
    """The outcome of one play: one fault in one lane, or a night with several."""

    seeds: list[int]
    strikes: list[Strike]
    failed: bool


def tally(results):
    """Return the lines that count the faults by setting and by kind. A failure counts for each fault of its play."""
    lines = []
    for field in ("setting", "kind"):
        struck = Counter(getattr(strike, field) for each in results for strike in each.strikes)
        failed = Counter(getattr(strike, field) for each in results if each.failed for strike in each.strikes)
        lines += ["", f"{'By ' + field:<36} faults  in failed plays"]
        lines += [f"{name:<36} {count:>6}  {failed[name]:>15}" for name, count in sorted(struck.items())]
    strikes = [strike for each in results for strike in each.strikes]
    failures = sorted(sorted(each.seeds) for each in results if each.failed)
    lines += ["", f"{sum(each.in_batch for each in strikes)} struck with a batch in flight"]
    if failures:
        ranges = (f"{seeds[0]}-{seeds[-1]}" if seeds[1:] else str(seeds[0]) for seeds in failures)
        lines.append(f"Failing seeds: {' '.join(ranges)}")
    return [*lines, f"{len(strikes)} faults in {len(results)} plays, of which {len(failures)} failed"]
