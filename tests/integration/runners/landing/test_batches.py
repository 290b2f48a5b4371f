"""Changes that wait in the merge queue are checked together."""

import sys

import pytest

from lanes.formats.plans.checklist import read_marks
from lanes.reader.landing_trace import LandingTracer
from lanes.reader.removed_work import RemovalFinder
from lanes.record.facts import LandingStarted, RunSettled
from lanes.record.histories.worker import WorkerHistory
from lanes.record.landings import Landing
from runners.landing.batch.run_variables import may_read_run_variables
from runners.landing.batch.tickets import Ticket
from runners.maintenance.audit_record import audit_record
from tests.support.long_cases import long
from tests.support.plans import TASK, item_agent, states, write_plan
from tests.support.waiting import wait_for

# It notes each commit that the queue checks. On the work of W-1 or W-2, it waits until the test lets it go on.
CHECK = """\
case $PWD in */_queue) git rev-parse HEAD >> "$SCRATCH/checked";; esac
for stop in W-1 W-2; do
    if [ -e $stop.txt ]; then : > "$SCRATCH/at-$stop"; until [ -e "$SCRATCH/open-$stop" ]; do sleep 0.05; done; fi
done
test ! -e broken
"""
UNITTEST = """\
import os, unittest
class Test(unittest.TestCase):
    def test_it_exists(self):
        self.assertTrue(os.path.exists("{name}"))
"""


def queue_up(project, count, script="", *, private=False, details={}, **settings):  # noqa: B006
    """Start `count` items and one more, and return once all wait behind the check of that first one."""
    project.commit({"check.sh": CHECK})
    write_plan(project, {number: [] for number in range(1, count + 2)}, private=private, details=details)
    agent = f'[ "$I" = W-1 ] || barrier go; [ "$TRY" = 1 ] || barrier never; {script}\nfinish'
    settings = {"workers": count + 1, "max_parallel": count + 1, "setup": [], "checks": ["sh check.sh"]} | settings
    item_agent(project, agent, **settings).start()
    project.reach("W-1")
    project.open("go")
    wait_for(lambda: len(tickets(project)) == count, lambda: f"{count} tickets; the items are {states(project)}")


def tickets(project):
    paths = (project.root / ".git/loop-tui/queue").glob("*.request")
    return list(filter(None, (Ticket(path.with_suffix("")).read_request() for path in paths)))


def checked(project):
    return (project.scratch / "checked").read_text().split()


def verdicts(project, count):
    """Wait until that many runs of items have a verdict, and return each item's."""

    def settled():
        found = {run.item: run.verdict for run in project.reader().record.runs() if run.item and run.verdict}
        return len(found) == count and found

    return wait_for(settled, lambda: f"{count} verdicts; the items are {states(project)}")


def assert_base_only_moved_to_checked_commits(project):
    moves = project.git("log", "-g", "--format=%H %gs", "main").split("\n")
    assert {row.split()[0] for row in moves if " commit" not in row} <= set(checked(project))


@pytest.mark.parametrize("private", [False, True])
def test_green_changes_are_checked_once_and_each_keeps_its_commit_evidence_and_tick(project, private):
    queue_up(project, 3, private=private, details={3: "Check: `test -e W-3.txt`"})
    project.open("W-2")
    project.open("W-1")
    project.wait_stopped()

    assert project.lane()["state"] == "done"
    assert set(read_marks(project.read(TASK).encode()).values()) == {"x"}
    runs = {run.item: run for run in project.reader().record.runs() if run.item}
    for item, run in runs.items():
        assert f"{item}.txt" in project.git("show", "--name-only", "--format=", *run.commits).split()
        assert (len(run.commits), run.rewarded.reward) == (1, "primary")
        assert {each.decision for each in run.evidence.gates} == {"passed"}
    assert [each.line for each in runs["W-3"].evidence.checks] == ["sh check.sh", "test -e W-3.txt"]
    assert [each.line for each in runs["W-4"].evidence.checks] == ["sh check.sh"]
    assert sum(runs[item].commits[0] in checked(project) for item in ("W-2", "W-3", "W-4")) == 1
    assert_base_only_moved_to_checked_commits(project)
    if not private:
        project.cli("undo", "--item", "W-3")
        assert [project.landed(f"W-{number}.txt") for number in (2, 3, 4)] == [True, False, True]


def test_only_the_red_change_goes_back_and_what_would_be_held_alone_is_held(project):
    project.commit({"tests/test_old.py": "def test_old():\n    assert 1\n    assert 2\n"})
    script = """case $I in
        W-3) commit broken;; W-5) commit vendor/lib.txt;; W-6) git rm -q tests/test_old.py; git commit -qm Tidy;;
    esac"""
    queue_up(project, 6, script, forbidden=["vendor/**"])
    project.open("W-2")
    project.open("W-1")

    not_landed = {item: verdict for item, verdict in verdicts(project, 7).items() if verdict != "accepted"}
    assert not_landed == {"W-3": "failed_checks", "W-5": "candidate", "W-6": "failed_checks"}
    assert not project.landed("broken")
    reader = project.reader()
    audit = audit_record(reader, [reader.read_named_worker("main")])
    assert not [each for each in audit if "no decision of the gates" in repr(each)]
    assert_base_only_moved_to_checked_commits(project)


def test_each_change_of_a_batch_has_only_its_own_tests_as_proof(project):
    project.commit({"test_old.py": UNITTEST.format(name="README.md")})
    project.scratch.joinpath("template").write_text(UNITTEST)
    script = 'sed "s/{name}/$I.txt/" "$SCRATCH/template" > "test_${I#W-}.py"; git add test_*.py; git commit -qm Test'
    queue_up(project, 2, script, checks=["sh check.sh", f"{sys.executable} -B -m unittest"])
    project.open("W-2")
    project.open("W-1")

    assert set(verdicts(project, 3).values()) == {"accepted"}
    runs = [run for run in project.reader().record.runs() if run.item]
    assert sum(run.commits[-1] in checked(project) for run in runs) == 2
    assert [(run.evidence.proof.new_tests, run.evidence.proof.failing_without) for run in runs] == [(1, 1)] * 3


def test_a_change_that_is_cancelled_during_the_check_does_not_land_with_its_batch(project):
    queue_up(project, 3)
    project.open("W-1")
    project.reach("W-2")
    follower = next(each.worker for each in tickets(project) if each.link).partition("@")[2]
    project.signal("cancel", "--item", follower, "--wait")
    project.open("W-2")

    assert set(verdicts(project, 3).values()) == {"accepted"}
    assert (project.landed(f"{follower}.txt"), project.saved(f"{follower}.txt")) == (False, {"1"})
    assert_base_only_moved_to_checked_commits(project)


def test_a_hold_that_is_asked_for_during_the_check_holds_a_change_of_the_batch(project):
    queue_up(project, 2)
    project.open("W-1")
    project.reach("W-2")
    project.signal("escalate_to_master", "--wait")
    project.open("W-2")

    assert "candidate" in verdicts(project, 3).values()


def test_a_script_that_reads_its_item_is_run_for_each_change(project):
    project.commit({"inner.sh": 'test ! -e "$LOOP_ITEM.bad"', "outer.sh": "sh inner.sh"})
    queue_up(project, 2, checks=["sh check.sh", "sh outer.sh"])
    project.open("W-2")
    project.open("W-1")

    assert set(verdicts(project, 3).values()) == {"accepted"}
    assert all(run.commits[-1] in checked(project) for run in project.reader().record.runs() if run.item)


def test_a_script_outside_git_may_read_the_runs_variables_too(project):
    project.commit({"notes.md": "$LOOP_ITEM"})
    script, repo = project.scratch / "check", project.reader().repo
    for text, expected in ("make test", False), ("make test-$LOOP_LANE", True):
        script.write_text(text)
        assert may_read_run_variables(repo, [f"true && sh '{script}'"], ["main"]) is expected


def test_work_whose_verdicts_came_in_another_order_than_its_commits_is_still_on_the_base(project):
    landings = []
    for name in "ab":
        project.commit({name: name})
        landings.insert(0, Landing(name, name, 0, (project.git("rev-parse", "main"),)))
    finder = RemovalFinder(project.reader().repo.git, project.git("rev-parse", "main"), landings, ())
    assert finder.find(landings) == ({}, [])


def test_a_crash_just_after_a_batch_has_landed_loses_no_verdict(project):
    project.hook("post-merge", 'test ! -e W-2.txt || { : > "$SCRATCH/at-merged"; exec sleep 600; }')
    queue_up(project, 2)
    supervisor = project.lane()["supervisor_pid"]
    project.open("W-2")
    project.open("W-1")
    project.reach("merged")
    project.kill(supervisor)
    (project.root / ".git/hooks/post-merge").unlink()
    project.cli("run")

    assert project.lane()["state"] == "done"
    assert [run.verdict for run in project.reader().record.runs() if run.item] == ["accepted"] * 3


def test_a_red_change_right_behind_the_leader_spoils_only_one_batch(project):
    script = """after() { until [ "$(ls "$QUEUE" | grep -c request)" -ge $1 ]; do sleep 0.05; done; }
        case $I in W-1|W-2) ;; W-7) after 1; commit broken;; *) after 2;; esac"""
    queue_up(project, 6, script, env={"QUEUE": str(project.root / ".git/loop-tui/queue")})
    project.open("W-2")
    project.open("W-1")

    assert [item for item, verdict in verdicts(project, 7).items() if verdict != "accepted"] == ["W-7"]
    red = [commit for commit in checked(project) if project.landed("broken", commit)]
    assert len(red) <= 5  # as one of six, of three and of two, and then twice alone
    assert_base_only_moved_to_checked_commits(project)


def test_a_base_that_keeps_moving_is_named_and_the_work_lands_once_it_stops(project):
    check = 'n=$(ls "$SCRATCH" | grep -c ^at-); if [ -e a.txt -a $n -lt 3 ]; then : > "$SCRATCH/at-$n"; '
    check += 'until [ -e "$SCRATCH/open-$n" ]; do sleep 0.05; done; fi'
    project.loop().agent("commit a.txt", checks=[check]).start("--runs", "1")
    for number in range(3):
        project.reach(number)
        project.commit({f"mine-{number}": ""})
        project.open(number)
    project.wait_stopped()

    reasons = [each.fact.reason for each in project.reader().record.facts_of_kind(RunSettled)]
    assert "it moved during 3 tries" in reasons[0]
    assert (project.verdicts(), project.landed("a.txt")) == (["accepted"], True)


@pytest.mark.parametrize(("second_try", "verdict"), [("true", "accepted"), long("false", "failed_checks")])
def test_the_second_try_of_a_check_that_hung_leaves_the_queue_free(project, second_try, verdict):
    is_free = "fcntl.lockf(open(sys.argv[1]), fcntl.LOCK_SH | fcntl.LOCK_NB)"
    check = f"""\
test -e a.txt || exit 0
mkdir "$SCRATCH/hung" && sleep 600
{sys.executable} -c 'import fcntl, sys; {is_free}' {project.root}/.git/loop-tui/landing.lock && echo >> "$SCRATCH/free"
{second_try}
"""
    project.loop().commit({"check.sh": check})
    project.agent("commit a.txt", checks=["sh check.sh"], check_timeout=3).cli("run", "--once", code=None)

    [run] = project.runs()
    assert (run["verdict"], project.landed("a.txt")) == (verdict, verdict == "accepted")
    assert [each["state"] for each in run["checks"]] == ["flaky" if verdict == "accepted" else "failed"]
    assert (project.scratch / "free").read_text() == "\n"


@pytest.mark.long
def test_a_batch_that_hangs_holds_the_queue_for_one_time_limit_and_only_the_culprit_goes_back(project):
    hang = 'test ! -e hang || { basename "$PWD" >> "$SCRATCH/hung"; sleep 600; }'
    queue_up(project, 4, '[ "$I" != W-4 ] || commit hang', checks=["sh check.sh", hang], check_timeout=10)
    project.open("W-2")
    project.open("W-1")

    not_landed = {item: verdict for item, verdict in verdicts(project, 5).items() if verdict != "accepted"}
    assert not_landed == {"W-4": "failed_checks"}
    assert [folder == "_queue" for folder in (project.scratch / "hung").read_text().split()] == [True, False, False]
    runs = [run for run in project.reader().record.runs() if run.verdict == "accepted"]
    assert {check.state for run in runs for check in run.evidence.checks} == {"passed"}


def test_a_batch_does_not_make_readers_look_at_every_landing_again(project, monkeypatch):
    queue_up(project, 3)
    project.open("W-2")
    project.open("W-1")
    project.wait_stopped()
    stored = project.reader().record.facts_of_kind(LandingStarted, RunSettled)
    started = {each.fact.run: each for each in stored if isinstance(each.fact, LandingStarted)}
    landed = [each for each in stored if isinstance(each.fact, RunSettled) and each.fact.commits]
    first, *batch = landed[:4]
    tip = project.git("merge-base", "--independent", *(each.fact.commits[-1] for each in batch))
    tracer, examined = LandingTracer(project.reader().repo, project.reader().record), []
    monkeypatch.setattr(tracer, "_examine", lambda tip, *_: examined.append(tip) or {})
    tracer.removals(before := first.fact.commits[-1], [first], {}, ())

    waiting = {each.lane: WorkerHistory(pending_landing=started[each.fact.run].fact) for each in batch}
    tracer.removals(tip, [], waiting, ())
    for verdict in batch[:-1]:
        del waiting[verdict.lane]
        tracer.removals(tip, [verdict], waiting, ())
    assert examined == [before]
    tracer.removals(before, [], waiting, ())  # a reset, before the last verdict
    tracer.removals(before, batch[-1:], {}, ())
    assert examined == [before] * 3


def test_a_commit_that_has_passed_is_not_checked_again_as_the_base(project):
    check = 'git rev-parse HEAD >> "$SCRATCH/checked"'
    project.loop("a", "b").agent('commit "$LOOP_LANE.txt"', checks=[check], land="review")
    project.cli("run", "--once", "--lane", "a", code=None)
    project.git("merge", "--ff-only", checked(project)[-1])
    project.cli("run", "--once", "--lane", "b", code=None)
    assert len(checked(project)) == len(set(checked(project))) == 3


def test_work_that_changes_only_carried_files_does_not_check_the_base_again(project):
    project.loop().git("reset", "--quiet", "HEAD^")
    check = 'git rev-parse HEAD >> "$SCRATCH/checked"'
    project.agent('echo "Note $N" >> "$LOOP_TASK_FILE"', checks=[check]).cli("run", "--once")
    assert (project.verdicts(), checked(project)) == (["accepted"], [project.git("rev-parse", "main")])
    assert "Note 1" in project.read(".ai/task.md")
