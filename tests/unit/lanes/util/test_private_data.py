import os

import pytest

from lanes.util.private_data import find_leaks, mask_leaks

TOKEN = "ghp_" + "aB3dE9fGh1" * 4
KEY = "-----BEGIN " + f"PRIVATE KEY-----\n{'aB3dE9fGh1jK' * 5}\n{'Zy8xW7vU6t5S' * 5}\n-----END PRIVATE KEY-----"


@pytest.fixture(autouse=True)
def names(monkeypatch, tmp_path):
    monkeypatch.setenv("LOGNAME", "mvogt")
    monkeypatch.setattr(os, "uname", lambda: os.uname_result(("Linux", "heron.lan", "", "", "")))
    (tmp_path / ".b3ehive/looper").mkdir(parents=True)
    (tmp_path / ".b3ehive/looper/private_denylist.local.txt").write_text("# names\nAcme (EU\n\nfalcon-\\d+\n")


@pytest.mark.parametrize(
    ("text", "kind", "safe"),
    [
        ("in `/home/kim/notes.md`.", "an absolute local path", "in `[path]`."),
        (r"at C:\Users\kim\a", "an absolute local path", "at [path]"),
        ("file:///Users/kim/a", "an absolute local path", "file://[path]"),
        ("by MVogt", "a user's name", "by [user]"),
        ("api@heron", "the machine's name", "api@[machine]"),
        ("ask kim@corp.io", "an e-mail address", "ask [private]"),
        ("for ACME (eu", "what line 2 of private_denylist.local.txt names", "for [private]"),
        ("Falcon-12 ships", "what line 4 of private_denylist.local.txt names", "[private] ships"),
        (TOKEN, "a GitHub token", "ghp_[private]"),
        (f"a {KEY} b", "a private key", "a [private] b"),
    ],
)
def test_each_kind_is_found_and_masked(tmp_path, text, kind, safe):
    assert [(leak.line, leak.kind) for leak in find_leaks(f"# names\n{text}", tmp_path)] == [(2, kind)]
    assert mask_leaks(text, tmp_path) == safe
    assert not find_leaks(safe, tmp_path)


def test_what_gives_nothing_away(tmp_path):
    text = "src/home/a.py **/tmp/x https://example.com/home/a >/dev/null /usr/bin/env a.md@3f2c herons /api/v1"
    assert mask_leaks(text, tmp_path) == text
    assert mask_leaks(f"see {tmp_path}/src/a.py", tmp_path) == "see src/a.py"
