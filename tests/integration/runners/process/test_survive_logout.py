"""A launch from a login that systemd will clear. The cgroup is a file of the test's, and logind a stand-in."""

import json
import subprocess
from types import SimpleNamespace

import pytest

from runners.doctor.start_plan import build_start_plan
from runners.process import survive_logout
from tests.support.schedules import allow_stand_ins, take_stand_in_calls

SSH = "0::/user.slice/user-1000.slice/session-4.scope"
USERS_OWN = "0::/user.slice/user-1000.slice/user@1000.service/app.slice"
IN_SCOPE = 'while [ "$1" != -- ]; do shift; done; shift; exec "$@"'


@pytest.fixture
def login(project, monkeypatch):
    def log_in(cgroup, *, kills=True, only=(), spared=(), lingers=False, systemd_run=IN_SCOPE):
        (project.scratch / "cgroup").write_text(cgroup + "\n")
        answers = "\n".join(json.dumps({"data": each}) for each in (kills, only, spared))
        linger = f"echo Linger={'yes' if lingers else 'no'}"
        allow_stand_ins(project, busctl=f"echo '{answers}'", loginctl=linger, systemd_run=systemd_run)
        forget()

    def forget():
        for known in (survive_logout.linger_enabled, survive_logout._ends_at_logout, survive_logout._can_create_scope):
            known.cache_clear()

    monkeypatch.setattr(survive_logout, "CGROUP", project.scratch / "cgroup")
    monkeypatch.setattr(survive_logout, "pwd", SimpleNamespace(getpwuid=lambda _: SimpleNamespace(pw_name="ana")))
    yield log_in
    forget()


@pytest.mark.parametrize(
    ("cgroup", "logind", "ends"),
    [
        (SSH, {}, True),
        ("3:cpu:/\n1:name=systemd:/user.slice/user-1000.slice/session-c2.scope", {}, True),
        (SSH, {"kills": False}, False),
        (SSH, {"spared": ["ana"]}, False),
        (SSH, {"kills": False, "only": ["ana"]}, True),
        (SSH, {"only": ["bo"]}, False),
        (f"{USERS_OWN}/vte-spawn-1.scope", {"kills": False}, True),
        (f"{USERS_OWN}/loop-tui-0badcafe-api.service", {}, False),
        (f"{USERS_OWN}/loop-tui-0badcafe.scope", {}, False),
        ("0::/system.slice/docker-1.scope", {}, False),
        ("0::/", {}, False),
    ],
)
def test_it_warns_only_where_logout_would_end_the_lanes(login, cgroup, logind, ends):
    login(cgroup, **logind)
    warning = survive_logout.logout_warning()
    assert "loginctl enable-linger" in warning if ends else warning is None
    assert survive_logout.survive_logout_prefix() == []


def test_the_launch_the_dialog_and_doctor_warn_with_the_cure(project, login):
    project.loop().agent("true").write({".ai/PAUSED": "me"})
    login(SSH)
    warning = "systemd will end the lanes when you log out; run `loginctl enable-linger` once, before you start them"
    assert project.report("run", "--detach")["lanes"][0]["warnings"] == [warning]
    assert build_start_plan(project.reader(), "main", 0).scheduler_warnings == (warning,)
    assert {"level": "warn", "subject": "logout", "text": warning} in project.report("doctor")["findings"]
    login(SSH, lingers=True, systemd_run="false")
    assert "`systemd-run --user --scope` fails here" in survive_logout.logout_warning()


def test_a_supervisor_starts_in_a_scope_of_its_own_where_it_can(project, login, monkeypatch):
    monkeypatch.setattr("runners.process.detach.Popen", subprocess.Popen)
    project.loop().agent("commit a.txt")
    login(SSH, lingers=True)
    assert project.report("run", "--once", "--detach")["lanes"][0]["warnings"] == []
    project.wait_stopped()
    assert project.landed("a.txt")
    (started,) = [call for call in take_stand_in_calls(project) if "_supervise" in call]
    assert started.startswith("systemd-run --user --scope --quiet --collect --unit=loop-tui-")
