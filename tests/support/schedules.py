"""Helpers for the tests of schedulers."""

from tui.cli.main import main


def allow_stand_ins(project, **scripts):
    """Give each named stand-in a script to run, so that calling it succeeds. See stand_ins/systemctl."""
    for name, script in scripts.items():
        (project.scratch / name.replace("_", "-")).write_text(script + "\n")


def take_stand_in_calls(project):
    """Return the calls made to stand-ins since this was last called."""
    log = project.scratch / "stand-in-calls"
    lines = log.read_text().splitlines() if log.exists() else []
    log.unlink(missing_ok=True)
    return lines


def error_output(project, capsys, *args, code=2):
    """Run a command that must fail with `code`, and return its stderr."""
    assert main(["-C", str(project.root), *args]) == code
    return capsys.readouterr().err


def schedule_files(project, kind, *args):
    """Return the text of each file that `schedule KIND` would write."""
    return [each["text"] for each in project.report("schedule", kind, *args)["files"]]
