"""Whether two failures are the same."""

import pytest

from runners.context.failure_fingerprint import failure_lines, fingerprint

SAME = [
    ("== 1 failed, 3 passed in 0.12s ==", "==== 1 failed, 40 passed, 2 warnings in 11.50s ===="),
    ("1 failed in 0.12s", "1 failed, 1 passed in 0.30s"),
    ("Error: /tmp/pytest-1/a0/db is locked", "Error: /tmp/pytest-22/a1/db is locked"),
    ("Error: /var/folders/x1/T/a is gone", "Error: /private/var/folders/y2/T/b is gone"),
    ("E  assert <Cart at 0x7f3a10> is None", "E  assert <Cart at 0x55e0c8> is None"),
    ("error: 127.0.0.1:40123 refused", "error: 127.0.0.1:51999 refused"),
    ("2030-01-07T04:00:00Z ERROR pid 41 died", "2030-01-08T05:10:09Z ERROR pid 977 died"),
    ("--- FAIL: TestTax (0.00s)", "--- FAIL: TestTax (1.25s)"),
    ("FAILED a\nFAILED b", "collecting\nFAILED b\nFAILED a"),
    ("t.py::test_a FAILED [100%]", "t.py::test_a FAILED [ 50%]\nt.py::test_error PASSED [100%]"),
    ("FAILED a", "test_errors.py ... [ 75%]\nFAILED a"),
    ("not ok 1 - tax", "not ok 1 - tax\nok 2 - reports an error"),
    ("✕ tax (3 ms)", "✓ fails politely (1 ms)\n✕ tax (14 ms)"),
    ("test tax ... FAILED", "test error_text ... ok\ntest tax ... FAILED"),
    ("no luck after 3s", "no luck after 4s"),
]
DIFFERENT = [
    ("FAILED t.py::test_a", "FAILED t.py::test_b"),
    ("E  assert 1 == 2", "E  assert 1 == 3"),
    ("2 failed in 1s", "1 failed in 1s"),
    ("FAILED a", "FAILED a\nFAILED b"),
    ("a.py is not formatted", "b.py is not formatted"),
]


@pytest.mark.parametrize(("one", "other"), SAME)
def test_noise_makes_no_new_failure(one, other):
    assert fingerprint(*failure_lines(one)) == fingerprint(*failure_lines(other))
    assert failure_lines(one)


@pytest.mark.parametrize(("one", "other"), DIFFERENT)
def test_another_failure_is_told_apart(one, other):
    assert fingerprint(*failure_lines(one)) != fingerprint(*failure_lines(other))


def test_the_folder_in_which_it_ran_plays_no_part():
    assert failure_lines("error in /srv/one/a.py", "/srv/one") == failure_lines("error in /srv/two/a.py", "/srv/two")
