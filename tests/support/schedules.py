"""What the tests of schedules share."""

from tui.cli.main import main


def stand_in(project, **scripts):
    """Lets these programs be called; see stand_ins/systemctl."""
    for name, script in scripts.items():
        (project.scratch / name.replace("_", "-")).write_text(script + "\n")


def calls(project):
    """Those to stand-ins since this was last asked."""
    log = project.scratch / "stand-in-calls"
    lines = log.read_text().splitlines() if log.exists() else []
    log.unlink(missing_ok=True)
    return lines


def refusal(project, capsys, *args, code=2):
    assert main(["-C", str(project.root), *args]) == code
    return capsys.readouterr().err


def texts(project, kind, *args):
    return [each["text"] for each in project.report("schedule", kind, *args)["files"]]
