"""The schedulers of the machine: their files before the real validators, and installing and removing them."""

import json
import plistlib
import re
import shlex
import subprocess
from datetime import datetime, timedelta
from itertools import islice
from pathlib import Path
from xml.etree import ElementTree

import pytest
from cronsim import CronSim

from lanes.formats.cron import parse_cron
from runners.schedulers.launchd import calendar_intervals
from runners.schedulers.systemd import calendar_events
from runners.schedulers.windows import NAMESPACE
from runners.signals.external_schedules import external_schedule_warnings
from tests.support.programs import require
from tests.support.project import LOOP_TUI, OWNER, Project
from tests.support.schedules import allow_stand_ins, error_output, schedule_files, take_stand_in_calls

CRONS = ("7 * * * *", "2-57/5 * * * *", "5,50 9-17/4 * * mon-fri", "30 4 1,15 * 0", "9 3 * 2,3 7", "1 1,2,7 */9 1-6 *")
BEGIN = datetime(2030, 1, 28, 0, 0, 30)


def starts(cron):
    return list(islice(CronSim(cron, BEGIN), 30))


def run_bare(project, line):
    """With what cron gives a job, and the marks by which the test finds its own processes and files."""
    env = {"PATH": "/usr/bin:/bin", "SHELL": "/bin/sh", "LOGNAME": "operator"}
    env |= {name: project.env[name] for name in ("HOME", "SCRATCH", OWNER)}
    done = subprocess.run(
        ["/bin/sh", "-c", line], env=env, cwd=env["HOME"], capture_output=True, stdin=subprocess.DEVNULL
    )
    log = project.root / ".git/loop-tui/schedule.log"
    assert (done.returncode, done.stdout + done.stderr) == (0, b""), log.exists() and log.read_text()
    return log.read_text()


def with_agent_on_path(project):
    project.loop("api").agent("commit a.txt")
    (project.scratch / "agent").rename(project.folder / "bin/my-agent")
    if project.settings.get("sandbox") is not False:  # a scheduler sets no TMPDIR to make the scratch folder writable
        project.configure(sandbox={"write": ["../scratch"]})
    return project.configure(agent={"command": ["my-agent"]})


def test_the_crontab_line_runs_a_lane_in_crons_bare_environment(awkward):
    with_agent_on_path(awkward)
    (line,) = awkward.cli("schedule", "cron").stdout.splitlines()
    assert not re.search(r"%|\\\\|relative|absent", line)  # cron reads the first two before the shell does
    assert line.startswith("7 * * * * PATH=")
    assert '"result": "ran"' in run_bare(awkward, line.removeprefix("7 * * * *"))
    assert awkward.landed("a.txt")
    lane = awkward.lane("api")
    assert Path(lane["workdir"]).is_relative_to(awkward.env["XDG_STATE_HOME"])
    assert (lane["schedule"]["scheduler"], lane["schedule"]["next"][13:]) == ("cron", ":07:00.000Z")


def test_the_crontab_is_changed_only_in_this_repositorys_lines(project, tmp_path, capsys):
    table, other = project.scratch / "crontab", Project(tmp_path / "other")
    theirs = (
        b"MAILTO=me\r\n# caf\xe9\n\n"
        + schedule_files(other.loop("api").agent("true"), "cron")[0].encode()
        + b"@daily backup"
    )
    table.write_bytes(theirs)
    project.loop("api", "web").configure(agent={"command": ["absent"]})
    assert "`absent` was not found" in error_output(project, capsys, "schedule", "cron", "--install", code=1)
    assert table.read_bytes() == theirs

    def change(*args):
        return [
            text.split()[0] + " " + text.rpartition("-")[2]
            for text in project.report("schedule", "cron", *args)["changes"]
        ]

    project.agent("true")
    assert change("--install") == ["added api", "added web"]
    assert table.read_bytes() == theirs + b"\n" + schedule_files(project, "cron")[0].encode()
    assert change("--install") == change("--install", "--lane", "web") == []
    project.configure(lanes={"api": {"cron": "1 2 * * *"}})
    assert "its `cron` has changed" in json.dumps(project.report("doctor"))
    assert change("--install", "--lane", "api") == ["changed api"]
    assert change("--remove", "--lane", "api") == ["removed api"]
    assert [bool(lane["schedule"]) for lane in project.status()["lanes"]] == [False, True]
    project.write({".ai/loop.yaml": "broken: ["})
    assert (change("--remove"), change("--remove")) == (["removed web"], [])
    assert table.read_bytes() == theirs + b"\n"


def test_a_crontab_that_cannot_be_read_or_would_be_too_long_is_not_written(project, capsys, monkeypatch):
    project.loop().agent("true")
    (project.scratch / "crontab").mkdir()
    assert "`crontab -l` failed" in error_output(project, capsys, "schedule", "cron", "--install", code=1)
    assert project.lane()["schedule"] is None
    monkeypatch.setenv("VIRTUAL_ENV", "/" + "long/" * 200)
    assert "too long for cron" in error_output(project, capsys, "schedule", "cron", code=1)
    monkeypatch.setenv("VIRTUAL_ENV", "/a\n* * * * * b")
    assert "line break" in error_output(project, capsys, "schedule", "cron", code=1)


def test_our_line_is_not_taken_for_another_harness(tmp_path, monkeypatch):
    project = Project(tmp_path / "a loop run").loop().agent("true")
    monkeypatch.setenv("SCRATCH", str(project.scratch))
    ours = schedule_files(project, "cron")[0].replace(LOOP_TUI, "'/my tools/loop-tui'")
    (project.scratch / "crontab").write_text(f"{ours}@hourly cd '{project.root}' && loop run\n")
    reader = project.reader()
    assert [text.partition(" also")[0] for text in external_schedule_warnings(reader, reader.read_repo(), "main")] == [
        "line 2 of your crontab"
    ]


def test_systemd_verifies_the_units_and_reads_back_the_paths(awkward, tmp_path):
    analyze = require("systemd-analyze")
    with_agent_on_path(awkward)
    units = [tmp_path / Path(each["place"]).name for each in awkward.report("schedule", "systemd")["files"]]
    for unit, text in zip(units, schedule_files(awkward, "systemd"), strict=True):
        unit.write_text(text)
    env = {"XDG_RUNTIME_DIR": str(tmp_path), "HOME": str(tmp_path), "LANG": "C.UTF-8"}

    def verify(**more):
        return subprocess.run([analyze, "--user", "verify", *units], env=env | more, capture_output=True, text=True)

    done = verify()
    assert (done.returncode, [line for line in done.stderr.splitlines() if "loop-tui" in line]) == (0, []), done.stderr
    dump = verify(SYSTEMD_LOG_LEVEL="debug").stdout
    assert f":{awkward.folder}/bin:" in re.search(r"Environment: PATH=.*", dump)[0]
    assert "TimeoutStartSec: 2h 20min" in dump
    # It undoes the doubling of $ only when it starts the command.
    command = shlex.split(re.search(r"Command Line: (.*)", dump)[1].replace("\\$\\$", "$").replace("$$", "$"))
    assert command[:3] == ["/bin/sh", "-c", 'exec "$0" "$@"']  # env would take a path with = for a variable
    assert command[3:10] == [LOOP_TUI, "-C", str(awkward.root), "run", "--once", "--lane", "api"]
    assert command[10:] == ["--timeout", "140m", "--json", "--scheduled", "systemd", "7 * * * *"]


@pytest.mark.parametrize("cron", CRONS)
def test_systemd_starts_when_cron_would(cron):
    options = ("--iterations=30", f"--base-time={BEGIN}")
    command = [require("systemd-analyze"), "calendar", *options, *calendar_events(parse_cron(cron))]
    output = subprocess.run(command, env={"TZ": "UTC"}, capture_output=True, text=True, check=True).stdout
    found = set(map(datetime.fromisoformat, re.findall(r"(?:elapse|#\d+): \w+ (\S+ \S+)", output)))
    assert sorted(found)[:30] == starts(cron)


def test_the_plist_is_read_back_whole(awkward):
    agent = plistlib.loads(schedule_files(with_agent_on_path(awkward), "launchd")[0].encode())
    assert agent["ProgramArguments"][:5] == [LOOP_TUI, "-C", str(awkward.root), "run", "--once"]
    assert f":{awkward.folder}/bin:" in agent["EnvironmentVariables"]["PATH"]
    assert agent["StartCalendarInterval"] == [{"Minute": 7}]


def days_until(last):
    return [BEGIN.replace(second=0) + timedelta(days=n) for n in range((last - BEGIN).days + 2)]


@pytest.mark.parametrize("cron", CRONS)
def test_launchd_starts_when_cron_would(cron):
    found = {
        day.replace(hour=hour, minute=interval["Minute"])
        for day in days_until(starts(cron)[-1])
        for interval in calendar_intervals(parse_cron(cron))
        for hour in ([interval["Hour"]] if "Hour" in interval else range(24))
        if interval | (today := {"Month": day.month, "Day": day.day, "Weekday": day.isoweekday() % 7})
        == today | interval
    }
    assert sorted(found)[:30] == starts(cron)


def task_of(project):
    return ElementTree.fromstring(
        schedule_files(project, "windows")[0].replace(f' xmlns="{NAMESPACE}"', "", 1).encode("ascii")
    )


@pytest.mark.long
def test_the_windows_task_enters_wsl_and_runs_the_lane(awkward, monkeypatch):
    monkeypatch.setenv("WSL_DISTRO_NAME", "Debian")
    task = task_of(with_agent_on_path(awkward))
    assert task.findtext("Settings/ExecutionTimeLimit") == "PT140M"
    arguments = task.findtext("Actions/Exec/Arguments")
    assert "%" not in arguments  # Windows would take it for a variable
    quoted = re.fullmatch(r'--distribution Debian --user \S+ --exec /bin/sh -c "(.*)"', arguments)[1]
    line = re.sub(r'(\\*)\1\\"', r'\1"', quoted)  # as Windows splits a command line
    assert '"result": "ran"' in run_bare(awkward, line)
    assert awkward.lane("api")["schedule"]["scheduler"] == "windows"


def test_windows_starts_when_cron_would(project):
    def fires_on(trigger, day):
        wanted = {"DaysOfWeek": f"{day:%A}", "Months": f"{day:%B}", "DaysOfMonth": str(day.day)}
        parts = [(part, value) for tag, value in wanted.items() for part in trigger.iter(tag)]
        return all(value in [each.text or each.tag for each in part] for part, value in parts)

    def times_of(trigger):
        first = datetime.fromisoformat(trigger.findtext("StartBoundary"))
        step, length = (
            int(re.match(r"PT(\d+)M", trigger.findtext(f"Repetition/{tag}", f"PT{usual}M"))[1])
            for tag, usual in (("Interval", 1), ("Duration", 0))
        )
        return [timedelta(hours=first.hour, minutes=first.minute + later) for later in range(0, length + 1, step)]

    project.loop("api")
    for cron in CRONS:
        triggers = task_of(project.configure(lanes={"api": {"cron": cron}})).findall("Triggers/CalendarTrigger")
        days = days_until(starts(cron)[-1])
        found = {day + time for each in triggers for day in days if fires_on(each, day) for time in times_of(each)}
        assert sorted(found)[:30] == starts(cron)


# Each keeps what is active as files in $SCRATCH/active.
MANAGERS = {
    "systemd": {"systemctl": 'case $2 in enable) : > "$A/${4%.timer}";; disable) rm "$A/${4%.timer}";; esac'},
    "launchd": {
        "launchctl": 'case $1 in print) [ -e "$A/${2##*/}" ];; bootout) rm "$A/${2##*/}";; '
        'bootstrap) set -C; : > "$A/$(basename "$3" .plist)";; esac'
    },
    "windows": {
        "schtasks.exe": 'case $1 in /Query) [ -e "$A/$3" ];; /Delete) rm "$A/$4";; /Create) cp "$6" "$A/$4";; esac',
        "wslpath": 'echo "$2"',
    },
}


@pytest.mark.long
@pytest.mark.parametrize("kind", MANAGERS)
def test_files_are_installed_and_removed_once_and_others_are_left(project, capsys, kind):
    project.loop("api", "web").agent("true")
    folder, active = Path(project.report("schedule", kind)["files"][0]["place"]).parent, project.scratch / "active"
    assert not folder.exists()
    assert "failed: the tests have no" in error_output(project, capsys, "schedule", kind, "--install", code=1)
    assert (list(folder.iterdir()), project.lane("api")["schedule"]) == ([], None)

    def change(*args):
        changes = project.report("schedule", kind, *args)["changes"]
        return bool(changes), sorted(path.name.rpartition("-")[2] for path in active.iterdir())

    active.mkdir()
    allow_stand_ins(project, **{name: f'A="$SCRATCH/active"; {script}' for name, script in MANAGERS[kind].items()})
    theirs = sorted(folder / f"loop-tui-0badcafe-api{suffix}" for suffix in (".timer", ".service", ".plist", ".xml"))
    for path in theirs:
        path.touch()
    assert change("--install") == (True, ["api", "web"])
    take_stand_in_calls(project)
    assert change("--install") == (False, ["api", "web"])
    assert not re.search("bootout|disable|/Delete", " ".join(take_stand_in_calls(project)))
    project.configure(lanes={"api": {"cron": "1 2 * * *"}})
    assert change("--install", "--lane", "api") == (True, ["api", "web"])
    project.git("rm", "-r", "--quiet", ".ai/lanes/web")
    assert change("--install") == (True, ["api"])
    assert change("--remove", "--lane", "web") == (False, ["api"])
    assert (change("--remove"), change("--remove")) == ((True, []), (False, []))
    assert sorted(folder.iterdir()) == theirs


def test_the_forges_token_under_env_is_given_to_no_lane(project):
    token = {"GH_TOKEN": "a-token-for-the-jobs"}
    project.loop("api", "web").configure(env={"MODE": "test", **token}, lanes={"api": {"land": "pr"}})
    repo_state = project.reader().read_repo()
    assert repo_state.settings.forge_login == token
    assert [repo_state.settings_of(lane).env for lane in ("api", "web")] == [{"MODE": "test"}] * 2
