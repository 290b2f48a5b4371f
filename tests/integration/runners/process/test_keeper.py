"""How the keeper starts a command."""

import os
import signal

from runners.process.kept_process import Command, KeptProcess


def run(folder, *argv):
    process = KeptProcess(Command(argv, folder, os.environ, folder / "output"), "test", 1)
    while not process.finished:
        process.read_report()
    return process


def test_a_command_gets_default_signals_and_none_of_the_keepers_descriptors(tmp_path):
    assert run(tmp_path, "sh", "-c", "kill -PIPE $$").status == -signal.SIGPIPE
    assert run(tmp_path, "ls", "/dev/fd").status == 0
    assert len((tmp_path / "output").read_text().split()) <= 4  # the standard streams, and the folder being listed


def test_a_program_that_cannot_start_has_the_systems_reason_and_no_status(tmp_path):
    (tmp_path / "text").touch()
    found = [(each.error, each.status) for each in (run(tmp_path, "no-such-program"), run(tmp_path, "./text"))]
    assert found == [("No such file or directory", None), ("Permission denied", None)]
