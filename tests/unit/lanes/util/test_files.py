"""Files are replaced whole."""

import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from lanes.util.files import write_bytes


def test_two_threads_can_replace_the_same_file_at_once(tmp_path, monkeypatch):
    both_have_written, replace = threading.Barrier(2), Path.replace

    def replace_together(source, target):
        both_have_written.wait()
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", replace_together)
    file, versions = tmp_path / "shared", [b"short", b"a longer one"]
    with ThreadPoolExecutor(2) as threads:
        list(threads.map(write_bytes, [file, file], versions))
    assert file.read_bytes() in versions
    assert list(tmp_path.iterdir()) == [file]
