"""Makes the data of test_released_data.py, by running release 354d0a8 on a scratch repository.

    python -m tests.end_to_end.released.make CHECKOUT

CHECKOUT is a checkout of the release, installed in its own `.venv`. This script needs Linux, faketime, jq and tmux;
the test needs neither it nor the release. The data is a record of what users have on disk: never edit it to make a
test pass.

The release is driven through its commands and its screen, with agent.sh as the agent and a throw-away home. Its clock
is set to an evening long past, so the data is equally old whenever the test runs. It is then asked for its reports,
with the clock stopped on the next morning. As a check of the archive, it must give the same reports for a restored
copy.
"""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from datetime import datetime
from pathlib import Path

from tests.end_to_end.released import archive
from tests.support.terminal import Terminal
from tests.support.waiting import wait_for

HERE = Path(__file__).parent
DATA = HERE / "354d0a8"
EVENING, MORNING = "2025-01-07T22:00:00+00:00", "2025-01-08T07:00:00+00:00"

SETTINGS = """\
# The shop's loop.
checks: [sh scripts/check.sh]
done_when: [test -e README.md]
setup: [mkdir -p .deps && echo installed > .deps/library]
copy: [.env]
env: {SHOP_MODE: test}
workspace: worktree
land: auto
wait: 5m
fail_wait: 1h30m
back_off: doubling
max_runs: 50
verify_run: false
min_run: 10s
max_run: 90m
wrap_up: 60m
stall: 20m
result_grace: 15
kill_grace: 10s
check_timeout: 20m
budget: {usd: 100}
lease: {max_usd: 2, max_tokens: 100000, max_wall_clock_minutes: 30, max_diff_kib: 64}
no_reward: {attempts: 8, usd: 20, tokens: 900000, minutes: 600}
rewards: {validator_added: primary}
roi: {usd: 2, primary: 5}
allow: [hard_reset]
forbidden: ["vendor/**"]
never: [make deploy]
migrations: ["db/**"]
max_diff_lines: 50
max_deleted_files: 5
after_edit: {"*.py": ['test -s "$FILE"']}
base: main
max_parallel: 3
shared: [CHANGELOG.md]
push: false
sync_every: 15s
lock_expiry: 10m
lanes:
  api:
    owns: ["api/**"]
    budget: {usd: 10, attempts: 20}
    priority: 2
    cron: "7 * * * *"
    metrics: {endpoints: {command: ls api | wc -l, target: 9, better: higher}}
    surfaces: {handlers: {paths: ["api/**"], level: artifact, goal: Cover every order}}
    requires: [validator_exists]
  web: {owns: ["web/**"], land: review, budget: {usd: 5, human_review_minutes: 60, period: week}}
  deploy: {owns: ["deploy/**"], instruments: ["deploy/tools/**"]}
  tax: {owns: ["tax/**"], autonomy: L2, checkpoint: {pause: 10, stop: 20}}
  docs: {owns: ["docs/**"], personas: default}
  import: {owns: ["import/**"]}
  parser: {owns: ["parser/**"], workers: 2}
  search: {owns: ["search/**"], stop_on: [red]}
  tuning: {owns: ["tuning/**"], no_reward: {attempts: 1}, resume_when: [explicit_resource_refund]}
  notes: {owns: ["notes/**"], workspace: in-place}
"""
LOCAL_SETTINGS = """\
agent: {command: ["@AGENT@"], format: claude}
notify: cat >> "$SCRATCH/notified"
wait: 0
min_run: 0
kill_grace: 2
lanes:
  search:
    agent: {command: ["@AGENT@", "{hook_settings}"], format: claude}
    reviewer: {command: ["@AGENT@"], format: claude}
"""
PLAN = """\
## Plan
- [ ] P-1: Parse the header
- [ ] P-2: Parse the body
- [ ] P-3: Add the table of codes
  Depends: P-1
- [ ] P-4: Parse the footer
  Depends: P-2
"""
PREFERENCES = "theme: paper\nmouse: true\nkeys:\n  quit: Z\n  down: [j, down, ctrl+n]\n"
THEME = 'base: light\ndark: false\ncolours:\n  background: "#fdf6e3"\n  accent: blue\n'
LANES = ("api", "web", "deploy", "tax", "docs", "import", "parser", "search", "tuning", "notes")
LEDGERS = ("evidence", "reward", "roi", "pause", "signals", "side-effects", "nested", "log", "deltas", "leases")


class Release:
    """The released program, at work in one scratch folder."""

    def __init__(self, checkout, folder):
        self.checkout, self.folder = checkout, folder
        self.root, self.scratch = folder / "shop", folder / "scratch"
        self.program = checkout / ".venv/bin/loop-tui"
        self.placeholders = archive.Placeholders(folder, self.scratch / "agent", checkout)
        self.clock_offset = round(datetime.fromisoformat(EVENING).timestamp() - time.time())
        preload = subprocess.check_output(["faketime", "-f", "+0", "printenv", "LD_PRELOAD"], text=True).strip()
        self.env = {
            "PATH": os.defpath,
            "HOME": str(folder / "home"),
            "XDG_STATE_HOME": str(folder / "state"),
            "LANG": "C.UTF-8",
            "TZ": "UTC",
            "GIT_CONFIG_NOSYSTEM": "1",
            "SCRATCH": str(self.scratch),
            "LD_PRELOAD": preload,
            "FAKETIME": str(self.clock_offset),
            "NO_FAKE_STAT": "1",
        }

    def run(self, *argv, codes=(0,), **env):
        done = subprocess.run(
            argv, cwd=self.root, env=self.env | env, stdin=subprocess.DEVNULL, capture_output=True, text=True
        )
        assert done.returncode in codes, f"{argv}: exit {done.returncode}\n{done.stdout}{done.stderr}"
        return done.stdout

    def cli(self, *args, **options):
        return self.run(self.program, *args, **options)

    def write(self, files):
        for name, text in files.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_text(text)

    def commit_all(self, message):
        self.run("git", "add", "--all")
        self.run("git", "commit", "--quiet", "-m", message)

    def run_once(self, lane, *args):
        """Make one run of each of the lane's workers. The exit code is 1 if the lane then needs the operator."""
        print(self.cli("run", "--lane", lane, "--once", *args, codes=(0, 1)))

    def lane(self, name):
        return next(
            lane for lane in json.loads(self.cli("status", "--json"))["repos"][0]["lanes"] if lane["name"] == name
        )

    def start_and_wait_for_agent(self, lane):
        """Start a lane whose agent stays busy. Returns the lane's status."""
        self.cli("run", "--lane", lane, "--detach", "--once")
        wait_for((self.scratch / f"busy-{lane}").exists, f"the agent of {lane}")
        return self.lane(lane)

    def wait_until_quiet(self):
        """Wait for the supervisors and the notifier to exit."""

        def is_ours(process):
            try:
                return f"SCRATCH={self.scratch}\0".encode() in (process / "environ").read_bytes()
            except OSError:
                return False

        wait_for(lambda: not any(map(is_ours, Path("/proc").glob("[0-9]*"))), "the release's processes to exit")

    def reports(self):
        """Return what each reading command prints on the next morning, by its arguments."""

        def ask(command):
            stopped_clock = datetime.fromisoformat(MORNING).strftime("%Y-%m-%d %H:%M:%S")
            output = self.cli(*command.split(), "--json", FAKETIME=stopped_clock, DONT_FAKE_MONOTONIC="1")
            output = self.placeholders.insert(output)
            return list(map(json.loads, output.splitlines())) if command.startswith("logs") else json.loads(output)

        commands = ["status", "runs", "brief", "knowledge list", *(f"ledger {name}" for name in LEDGERS)]
        commands += [f"logs --run {run['id']}" for run in ask("runs")["runs"] if not run["parent"]]
        return {command: ask(command) for command in commands}


def set_up(release):
    """Make the repository, its loop, a lesson and the operator's preferences."""
    for path in (release.root, release.scratch):
        path.mkdir()
    shutil.copy(HERE / "agent.sh", release.scratch / "agent")
    release.run("git", "init", "--quiet", "--initial-branch=main", "--template=")
    release.run("git", "config", "user.name", "Operator")
    release.run("git", "config", "user.email", "operator@example.com")
    release.run("git", "config", "maintenance.auto", "false")
    release.write(
        {
            "README.md": "# shop\n",
            "api/health.py": "health\n",
            "scripts/check.sh": "test -e .deps/library && test -e .env && ! cat parser/broken 2> /dev/null\n",
            ".gitignore": ".env\n.deps/\n*.tmp\n",
            ".env": "SHOP_COLOUR=green\n",
            "../home/.config/loop-tui/config.yaml": PREFERENCES,
            "../home/.config/loop-tui/themes/paper.yaml": THEME,
        }
    )
    release.commit_all("Open the shop")
    release.cli("init", "--lanes", ",".join(LANES), "--goal", "Build the shop", "--check", "sh scripts/check.sh")
    release.cli(
        *("knowledge", "add", "Give each test its own SQLite file.", "--error", "database is locked"),
        *("--evidence", "40 runs passed", "--confirmed"),
    )
    plan = release.root / ".ai/lanes/parser/task.md"
    plan.write_text(plan.read_text().replace("## Plan\n", PLAN))
    release.write({".ai/loop.yaml": SETTINGS})
    release.commit_all("Set up the loop")
    release.write({".ai/loop.local.yaml": release.placeholders.fill(LOCAL_SETTINGS)})


def use_the_screen(release):
    """Edit a task from the screen, which also stores when the operator last looked."""
    editor = release.scratch / "editor"
    editor.write_text('#!/bin/sh\necho "Keep the old URLs working." >> "$1"\n')
    editor.chmod(0o755)
    with Terminal([release.program], release.env | {"EDITOR": str(editor)}, release.root, (120, 40)) as screen:
        screen.wait_for("tuning")
        screen.press("e")
        wait_for(lambda: release.run("git", "grep", "old URLs", "main", codes=(0, 1)), screen.screen)
        screen.press("Z")
        assert screen.exit_code() == 0


def play_the_night(release):
    """Leave each lane in another condition. agent.sh has what each run does."""
    # api: a landing before the operator's last look, a failed run, a landing, an undone one, and a new budget.
    release.run_once("api", "--scheduled", "cron", "7 * * * *")
    use_the_screen(release)
    for _ in range(3):
        release.run_once("api")
    last = json.loads(release.cli("runs", "--json"))["runs"][-1]
    release.cli("undo", "--lane", "api", "--run", last["id"], "--reason", "Coupons come later")
    release.cli("signal", "change_resource_envelope", "--lane", "api", "--set", "usd=12")

    # web: rejected work, which is saved, and then work that is held for review.
    release.run_once("web")
    release.cli("reject", "--lane", "web", "--reason", "No banners", "--minutes", "3")
    release.run_once("web", "--cap", "4")

    release.run_once("deploy")  # held by a gate
    release.run_once("tax")  # blocked, with a question
    release.run_once("search")  # done, with hooks, a lesson, a note, a nested run and a review
    release.run_once("tuning")  # paused for lack of reward

    # parser: P-1 lands, P-2 is red twice, P-3 is held by a gate, and P-4 waits for P-2.
    release.run_once("parser")
    release.run_once("parser")

    # docs: cut short with uncommitted files, then paused, with a message that no run has had.
    os.kill(release.start_and_wait_for_agent("docs")["supervisor_pid"], signal.SIGTERM)
    release.wait_until_quiet()
    release.cli("signal", "pause", "--lane", "docs", "--reason", "Wait for the new logo")
    release.cli("steer", "--lane", "docs", "Use British spelling")

    # notes, in place: a landing, then a file left uncommitted beside one of the operator's.
    release.write({"shopping-list.txt": "the operator's own file\n"})
    release.run_once("notes")
    release.run_once("notes")

    # import: its supervisor dies during a run. This comes last, because any later start would close that run.
    lane = release.start_and_wait_for_agent("import")
    os.kill(lane["supervisor_pid"], signal.SIGKILL)
    os.kill(lane["active"][0]["agent_pid"], signal.SIGKILL)
    release.wait_until_quiet()

    # faketime does not reach the times that the kernel gives to files.
    for path in release.folder.rglob("*"):
        modified = round(path.stat().st_mtime + release.clock_offset, 3)
        os.utime(path, (modified, modified))


def main(checkout):
    DATA.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as first, tempfile.TemporaryDirectory() as second:
        release = Release(checkout, Path(first).resolve())
        set_up(release)
        play_the_night(release)
        archive.save(release.folder, DATA, release.placeholders)
        reports = release.reports()
        (DATA / "reports.json").write_text(json.dumps({"at": MORNING, "reports": reports}, indent=1) + "\n")

        copy = Release(checkout, Path(second).resolve())
        archive.restore(DATA, copy.folder, copy.placeholders)
        copy.run("git", "fsck", "--full")
        assert copy.reports() == reports

        release.run("git", "init", "--quiet", release.scratch)
        rows = release.run(checkout / ".venv/bin/python", "-P", HERE / "fact_samples.py", release.scratch)
        (DATA / "facts.jsonl").write_text(release.placeholders.insert(rows))

    local = [re.escape(str(each)) for each in (Path(first).name, checkout, Path.home(), os.uname().nodename)]
    for path in DATA.iterdir():
        leak = re.search(rf"(?<!\w)({'|'.join(local)})(?!\w)", path.read_text())
        assert not leak, f"{path} names something of this machine: {leak[0]}"


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
