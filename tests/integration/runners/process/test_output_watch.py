"""A silent command is not read again until it writes."""

import math
import threading
from contextlib import closing

from runners.process import output_watch
from runners.process.output_watch import READ_INTERVAL, OutputWatch
from tests.support.waiting import wait_for


def test_output_after_a_silence_is_reported_and_then_read_at_intervals_again(tmp_path, monkeypatch):
    monkeypatch.setattr(output_watch, "SILENT_SECONDS", 0)
    log, wrote = tmp_path / "stdout", threading.Event()
    log.write_text("one\n")
    with closing(OutputWatch([log, None], wrote.set)) as watch:
        assert [watch.seconds_until_read() for _ in range(3)] == [READ_INTERVAL, READ_INTERVAL, math.inf]
        log.write_text("one\ntwo\n")
        wait_for(wrote.is_set, "the event")
        assert watch.seconds_until_read() == READ_INTERVAL
