"""The `notify` command: real supervisors and a real notifier, with a file or a stand-in at the far end."""

import json
import os
import re
import shutil

import pytest
import yaml

from lanes.model.spending.budget import USD
from lanes.record.facts import (
    CostCharged,
    EnginePaused,
    NotificationEnded,
    NotificationQueued,
    NotificationStarted,
    StartOptions,
    SupervisorStarted,
)
from lanes.util.process_id import ProcessId
from runners.notify import notifier
from runners.notify.events import NotificationQueue, NotifyEvent
from runners.notify.notifier import NOTIFIER_ENTRY, Notifier, deliver
from tests import ROOT
from tests.support.samples.items import item_history
from tests.support.waiting import wait_for

KEEP = 'cat >> "$SCRATCH/events"'
WORDS = "Use `touch oops` or $(touch oops), <!channel> & 'café'?\n~! touch oops"
MANUAL = ROOT / "docs/guides/review.md"


@pytest.fixture
def here(project, monkeypatch):
    """The project, for a notifier in this process."""
    for name, value in project.env.items():
        monkeypatch.setenv(name, value)
    return project


def events(project):
    path = project.scratch / "events"
    return [json.loads(line) for line in path.read_text().split("\n")[:-1]] if path.exists() else []


def told(project):
    return sorted((event["event"], event["cause"], event["lane"] or "") for event in events(project))


def notifiers(project):
    return [process for process in project.processes() if NOTIFIER_ENTRY in process.cmdline()]


def wait_until_quiet(project):
    wait_for(lambda: not project.processes(), project.processes)
    log = project.root / ".git/loop-tui/notifier.log"
    assert not log.exists() or log.read_text() == ""


def serve(project):
    reader = project.reader()
    Notifier(reader, reader.read_repo().settings.notify).serve()
    reader.record.close()


def test_each_event_comes_once_and_a_command_that_hangs_holds_up_no_lane(project):
    (project.scratch / "question").write_text(f"## Question\n{WORDS}\n\n## Best guess\nNeither\n")
    project.loop("asks", "ends").agent(
        """
        if [ $LOOP_LANE = asks ]; then cp "$SCRATCH/question" .ai/lanes/asks/BLOCKED.md; exit; fi
        until [ -e "$SCRATCH/events" ]; do sleep 0.05; done
        commit work; commit .ai/lanes/ends/DONE.md
        """,
        notify=f'{KEEP}; until [ -e "$SCRATCH/open-send" ]; do sleep 0.05; done',
    )
    project.start()
    project.wait_state("done", "ends")
    assert told(project) == [("needs_you", "question", "asks")]
    project.open("send")
    wait_until_quiet(project)
    project.cli("tick", code=None)
    wait_until_quiet(project)

    assert told(project) == [("done", "checks_pass", "ends"), ("needs_you", "question", "asks")]
    asked = events(project)[0]
    assert (asked["title"], asked["text"], asked["guess"]) == ("shop/asks needs you", WORDS, "Neither")
    assert not list(project.folder.rglob("oops"))


@pytest.mark.long
def test_a_stall_and_a_kill_are_told_and_a_restart_tells_of_a_kill_that_nobody_saw(project):
    project.loop().agent("barrier work", notify=KEEP, stall=1)
    project.start()
    wait_for(lambda: told(project) == [("needs_you", "stalled", "main")], "the stall")
    project.configure(stall=600)
    project.kill(project.lane()["supervisor_pid"])
    wait_until_quiet(project)
    assert [event["cause"] for event in events(project)] == ["stalled", "crashed"]

    project.write({"BLOCKED.md": "Which?"})
    reader = project.reader()
    reader.record.add("main", SupervisorStarted(ProcessId(1, "before the reboot"), StartOptions()))
    reader.record.close()
    project.cli("run", code=None)
    wait_until_quiet(project)
    assert [event["cause"] for event in events(project)] == ["stalled", "crashed", "crashed", "question"]


@pytest.mark.long
def test_without_notify_nothing_watches_and_once_it_is_set_an_idle_supervisors_death_is_told(project):
    project.loop().agent("commit work", wait=600, land="review")
    project.start()
    project.wait_resting(1)
    assert notifiers(project) == []
    project.configure(notify=KEEP).cli("steer", "wake up")
    wait_for(lambda: events(project), "the candidate")
    assert events(project)[0]["run"] == project.runs()[0]["id"]
    project.kill(project.lane()["supervisor_pid"])
    wait_until_quiet(project)
    assert [event["cause"] for event in events(project) if event["cause"] != "candidate"] == ["crashed"]


def test_a_spent_cap_is_told_though_it_goes_with_its_supervisor(project):
    project.loop().agent("result 2", format="claude", notify=KEEP)
    project.cli("run", "--cap", "1", code=None)
    wait_until_quiet(project)
    assert told(project) == [("budget", "cap", "main")]


@pytest.mark.long
def test_a_lane_that_finishes_on_its_last_dollar_is_only_done(project):
    project.loop().agent("commit work; commit DONE.md; result 2", format="claude", notify=KEEP)
    project.cli("run", "--cap", "1")
    wait_until_quiet(project)
    assert told(project) == [("done", "checks_pass", "main")]


def test_workers_and_lanes_that_share_a_trouble_tell_of_it_once(here):
    here.loop("api", "web").configure(notify=KEEP, budget={"usd": 1}, lanes={"api": {"workers": 3}})
    record = here.reader().record
    record.add("web", CostCharged({USD: 2}))
    for worker in ("api", "api.2", "api.3"):
        record.add(worker, EnginePaused("no_reward", "no reward for 5 runs"))
    for reader in (here.reader(), here.reader()):
        NotificationQueue(reader.record).queue_new_events([reader.read_named_worker("api.2")])
    serve(here)
    serve(here)
    assert told(here) == [("budget", "repository", ""), ("needs_you", "no_reward", "api")]

    here.configure(budget={"usd": 2})
    serve(here)
    assert told(here).count(("budget", "repository", "")) == 2


def test_each_item_tells_of_its_own_trouble_once_and_a_crash_is_told_once_for_all(here):
    with item_history(here, alive=False) as sample:
        here.configure(notify=KEEP)
        serve(here)
        sample.run("shop@W-10", 60, 1, 0.5, item="W-10")
        serve(here)
    assert sorted((event["cause"], event["item"], event["title"]) for event in events(here)) == [
        ("candidate", "W-3", "Take payments by card · +126 −8 · 2 new tests · shop/shop W-3 needs you"),
        ("candidate", "W-4", "Send a receipt by email · +57 −4 · 2 new tests · shop/shop W-4 needs you"),
        ("crashed", None, "shop/shop needs you"),
        ("question", "W-7", "Let customers log in by link · shop/shop W-7 needs you"),
    ]


def test_a_notifier_takes_up_what_a_dead_one_left_but_not_what_it_had_begun(here):
    here.loop().configure(notify=KEEP)
    record = here.reader().record
    for fact in (
        NotificationQueued("a", {"title": "begun"}),
        NotificationQueued("b", {"title": "left"}),
        NotificationStarted("a"),
    ):
        record.add("", fact)
    serve(here)
    assert events(here) == [{"title": "left"}]


def test_a_failed_event_is_tried_again_until_it_gets_through_or_is_given_up(here, monkeypatch):
    monkeypatch.setattr(notifier, "BACK_OFF", (0.01, 0.02))
    monkeypatch.setattr(notifier, "POLL_INTERVAL", 0.01)
    here.loop().configure(notify=f'{KEEP}; tail -n 1 "$SCRATCH/events" | grep -q left')
    record = here.reader().record
    left = (
        NotificationQueued("a", {"title": "left"}),
        NotificationStarted("a"),
        NotificationEnded("a", "no route", retry_at=1),
    )
    for fact in (NotificationQueued("b", {"title": "doomed"}), *left):
        record.add("", fact)
    serve(here)
    serve(here)
    assert [event["title"] for event in events(here)] == ["doomed", "left", "doomed", "doomed"]
    assert record.repo_history().notify_error.endswith("given up after 3 tries")


@pytest.mark.long
@pytest.mark.parametrize(
    ("command", "problem"),
    [
        ("echo no such topic >&2; exit 3", "failed (exit 3): no such topic"),
        (["./absent"], "cannot be started: No such file"),
        ("(setsid sleep 600 &); trap '' INT TERM; sleep 600", "timed out"),
    ],
)
def test_a_command_that_fails_is_a_problem_until_a_test_gets_through(here, monkeypatch, command, problem):
    monkeypatch.setattr(notifier, "BACK_OFF", ())
    if problem == "timed out":
        monkeypatch.setattr(notifier, "TIMEOUT", 0.3)
        monkeypatch.setattr(notifier, "GRACE", 0.1)
    here.loop().agent("", notify=command).write({"BLOCKED.md": "Which?"})
    serve(here)
    assert here.processes() == []
    (shown,) = here.status()["problems"]
    assert shown.startswith(f"`shop/main needs you` was not sent: the notify command {problem}")
    assert problem in here.report("doctor", "--notify", code=1)["findings"][-1]["text"]

    monkeypatch.setattr(notifier, "TIMEOUT", 30)
    here.configure(notify=KEEP)
    assert shown in [finding["text"] for finding in here.report("doctor")["findings"]]
    assert events(here) == []
    assert [each["subject"] for each in here.report("doctor", "--notify")["findings"]].count("notify") == 1
    serve(here)
    assert (told(here), here.status()["problems"]) == ([("test", "doctor", "")], [])


def test_doctor_says_when_there_is_nothing_to_test(here):
    here.loop().agent("")
    assert "set `notify:`" in here.report("doctor", "--notify", code=1)["findings"][-1]["text"]


@pytest.mark.skipif(not shutil.which("jq"), reason="the recipes need jq")
def test_the_manuals_recipes_pass_an_agents_words_on_as_data(here, monkeypatch):
    for name in ("curl", "mail"):
        (here.scratch / name).write_text('#!/bin/sh\necho "${0##*/} $*" > "$SCRATCH/call"; cat > "$SCRATCH/body"\n')
        (here.scratch / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{here.scratch}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("SLACK_WEBHOOK", "https://slack.invalid/hook")
    event = NotifyEvent("needs_you", "question", "api", WORDS).as_json(here.root, 0)

    def follow(recipe):
        here.configure(**yaml.safe_load(recipe))
        assert deliver(here.reader().read_repo().settings.notify, event, here.root) is None
        return (here.scratch / "call").read_text().split(), (here.scratch / "body").read_text()

    ntfy, slack, mail = map(follow, re.findall(r"(?s)```yaml\n(.*?)```", MANUAL.read_text()))
    assert (ntfy[0][-1], ntfy[1]) == ("https://ntfy.sh/YOUR-TOPIC", f"shop/api needs you\n{WORDS}\n")
    assert slack[0][-1] == "https://slack.invalid/hook"
    assert "&lt;!channel&gt; &amp; 'café'?\n" in json.loads(slack[1])["text"]
    assert mail[0] == ["mail", "-s", "loop-tui", "you@example.com"]
    assert mail[1].endswith("\n  ~! touch oops\n")
    assert not list(here.folder.rglob("oops"))
