"""What travels through the remote, and what must not."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from lanes.record.facts import SupervisorStarted
from lanes.record.store import Record
from lanes.repo.paths import CHECKOUT_POINTER, Repo
from runners.api.control import LocalControl
from runners.api.work.changes import GetWorkerChanges
from runners.process.clock import Clock
from runners.workspace.clones.clone import git_dir_beside
from tests.support.long_cases import long
from tests.support.machines import TOKEN, run_once
from tests.support.screen import drive, patches_of, row, until
from tests.support.waiting import wait_for

LEDGER = "refs/loop/shared/ledger"


def test_fresh_clones_mend_a_red_branch_obey_a_pause_and_share_a_budget(machines):
    agent = """
        echo 'a transcript line'
        if [ $N = 1 ]; then commit half; commit broken; else test -e half && git rm -q broken; commit f$N; fi
        result 2
    """
    check = 'test ! -e broken || { echo "broken in $PWD/broken and $HOME/x for $DB"; exit 1; }'
    first = machines.set_up(agent, format="claude", checks=[check], budget={"usd": 4}, env={"DB": "db-of-the-shop"})
    run_once(machines.clone(), code=1)
    assert "refs/loop/shared/work/main" in machines.refs()

    assert first.signal("pause")["state"] == "in_effect"
    assert run_once(machines.clone())["reason"].startswith("paused since")
    assert "last started on" in first.signal("resume")["reason"]
    assert not first.processes()

    assert run_once(machines.clone())["runs"] == 1
    assert "broken in broken and [path] for [private]" in first.prompt(2)
    assert {"half", "f2"} == set(machines.files()) & {"half", "broken", "f2"}
    assert machines.refs() == [LEDGER]

    assert "the repository's budget is spent ($4.00 of $4.00)" in run_once(machines.clone())["reason"]
    assert first.calls() == 2
    assert [run["verdict"] for run in first.runs()] == ["failed_checks", "accepted"]
    assert first.lane()["run"] == {"used": 2, "limit": 30}
    assert not first.landed("f2")  # watching moves nothing

    ledger = machines.git("log", "--format=%B", LEDGER)
    assert "a transcript line" not in machines.all_object_contents()
    assert str(first.folder) not in ledger
    assert "its transcript stays on" in first.cli("logs", "--lane", "main").stdout


@pytest.mark.long
def test_a_workspace_that_was_left_half_made_does_not_cut_the_machine_off(machines):
    first = machines.set_up("commit f$N")
    run_once(first)
    run_once(machines.clone())
    git_dir = git_dir_beside(Repo(first.root).workspaces_dir / "main-0")
    (git_dir / CHECKOUT_POINTER).unlink()  # it is written last
    (git_dir / "HEAD").write_text("0" * 40 + "\n")
    assert run_once(first)["runs"] == 1
    assert {"f1", "f2", "f3"} <= set(machines.files())


@pytest.mark.long
def test_leases_of_racing_machines_never_add_up_to_more_than_the_budget(machines):
    lanes = ("a", "b", "c")
    settings = {"budget": {"usd": 4}, "lease": {"max_usd": 2}}
    first = machines.set_up("barrier $LOOP_LANE; commit $LOOP_LANE; result 2", *lanes, format="claude", **settings)
    clones = [machines.clone() for _ in lanes]
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda clone, lane: clone.start("--once", "--lane", lane), clones, lanes))

    def reasons():
        return [lane["reason"] for lane in first.status()["lanes"]]

    wait_for(lambda: any("reserved for the runs in flight" in reason for reason in reasons()), reasons)
    for lane in lanes:
        first.open(lane)
    wait_for(lambda: not any(clone.processes() for clone in clones), reasons)
    assert sum(map(first.calls, lanes)) == len(set(lanes) & set(machines.files())) == 2
    assert sum(run["usd"] for run in first.runs()) == 4


@pytest.mark.long
def test_a_question_and_its_answer_travel(machines):
    agent = """
        if [ $N = 1 ]; then printf '## Question\\nWhich store?\\n' > BLOCKED.md; else commit f$N; fi
    """
    first = machines.set_up(agent)
    server = machines.clone()
    run_once(server, code=1)
    assert "Which store?" in run_once(machines.clone())["reason"]
    assert (first.lane()["state"], first.lane()["reason"]) == ("blocked", "Which store?")
    assert first.git("status", "--porcelain", "--ignored") == ""

    first.cli("answer", "--lane", "main", "SQLite")
    assert run_once(server)["runs"] == 1
    assert "SQLite" in first.prompt(2)
    assert not (server.root / "BLOCKED.md").exists()
    assert first.lane()["state"] == "idle"


@pytest.mark.long
def test_a_candidate_is_read_and_accepted_on_another_machine_and_undone_on_a_third(machines):
    first = machines.set_up("commit f 'the change'; echo '- [x] One' >> .ai/task.md", land="review")
    run_once(machines.clone(), code=1)
    assert (first.lane()["state"], first.lane()["items"]["total"]) == ("review", 1)
    assert "+the change" in patches_of(LocalControl(Repo(first.root)).query(GetWorkerChanges("main")))
    first.cli("accept", "--lane", "main")
    assert "f" in machines.files()

    third = machines.clone()
    third.cli("undo", "--lane", "main", "--run", third.runs()[0]["id"])
    assert "f" not in machines.files()


@pytest.mark.long
def test_uncommitted_work_travels_and_a_secret_does_not(machines):
    agent = f"""
        if [ $N = 1 ]; then echo draft > notes; barrier working; fi
        if [ $N = 2 ]; then cp notes "$SCRATCH/found"; commit config 'token = {TOKEN}'; fi
        if [ $N = 3 ]; then ls > "$SCRATCH/found"; fi
    """
    first = machines.set_up(agent, kill_grace=0)
    server = machines.clone()
    server.start()
    server.reach("working")
    assert first.signal("cancel", "--wait")["state"] == "in_effect"
    wait_for(lambda: not server.processes(), "the server's supervisor to exit")

    runner = machines.clone()
    run_once(runner, "--resume", code=1)
    assert (first.scratch / "found").read_text() == "draft\n"
    assert "config holds a GitHub token" in first.status()["problems"][0]
    assert "decide there" in first.cli("accept", "--lane", "main", code=1).stdout

    run_once(server, code=None)
    assert (first.scratch / "found").read_text().split() == ["README.md", "notes"]
    assert TOKEN[4:] not in machines.all_object_contents()
    assert runner.saved("config") == {f"token = {TOKEN}"}


def test_a_signal_that_could_not_be_sent_says_so_and_goes_later(machines):
    first = machines.set_up("commit f")
    machines.disconnect(first)
    assert "other machines do not know of it yet" in first.cli("signal", "pause", "--all", code=1).stderr
    machines.reconnect(first)
    run_once(first)
    other = machines.clone()
    assert run_once(other)["reason"].startswith("paused since")

    machines.disconnect(first)
    first.cli("signal", "resume", "--all", code=1)
    other.signal("cancel")
    machines.reconnect(first)
    run_once(first)  # the older resume does not undo the later cancel, in whichever order they are heard of
    assert {each.lane()["state"] for each in (first, other, machines.clone())} == {"cancelled"}
    assert first.calls() == 0


@pytest.mark.long
def test_rejected_work_stays_on_the_remote(machines):
    machines.set_up("commit f mine", land="review")
    run_once(machines.clone(), code=1)
    machines.clone().cli("reject", "--lane", "main")
    (saved,) = wait_for(lambda: machines.refs("refs/loop/shared/saved"), "the work to be saved")
    assert machines.git("show", f"{saved}:f") == "mine"


@pytest.mark.long
def test_an_earlier_history_that_comes_late_adds_only_its_cost(machines):
    first = machines.set_up("[ $N = 3 ] && barrier working; commit f$N; result 1", format="claude", stall=0.1)
    old = machines.clone()
    old.write({".ai/loop.local.yaml": "remote: null"})
    old.cli("run", "--runs", "2")
    (old.root / ".ai/loop.local.yaml").unlink()
    first.start("--once")
    first.reach("working")
    old.cli("steer", "--lane", "main", "Hello")
    first.wait_until(lambda lane: lane.history.runs == 3)
    old.wait_state("running")  # and not stalled, though its output is not here
    first.open("working")
    first.wait_stopped()
    assert (first.calls(), first.lane()["spent"]["usd"]) == (3, 3)


@pytest.mark.long
def test_loopkit_finishes_in_a_worktree(machines):
    first, plan = machines.first, ".claude/IMPLEMENTATION_PLAN.md"
    first.cli("init", "--layout", "loopkit", "--goal", "Make f", "--check", "true")
    first.agent(
        f"""
        [ $LOOP_ROLE = review ] && {{ sed -i 's/^STATUS:.*/STATUS: done/' {plan}; echo PASS; exit; }}
        commit f; sed -i 's/\\[ \\]/[x]/' {plan}; git commit -qam Tick
        """,
        remote="origin",
    )
    first.git("add", "--all", "--force", ".")
    first.git("commit", "--quiet", "-m", "Set up")
    first.git("push", "--quiet", "origin", "main")
    run_once(machines.clone())
    assert "STATUS: done" in machines.git("show", f"main:{plan}")
    assert first.lane()["state"] == "done"  # by the remote's files, as its own checkout is behind


@pytest.mark.long
def test_a_tick_in_fresh_clones_starves_no_lane(machines):
    first = machines.set_up("commit $LOOP_LANE$N", "a", "b", max_parallel=1)
    for _ in range(4):
        machines.clone().cli("tick")
    assert first.calls("b") >= 1


@pytest.mark.long
def test_a_lost_ledger_is_written_anew_and_an_unreadable_one_starts_nothing(machines):
    first = machines.set_up("commit f$N; result 1", format="claude", budget={"usd": 1})
    run_once(first)
    tip = machines.git("rev-parse", LEDGER)
    for message in ("loop-tui ledger 2", "loop-tui ledger 1\n\n{}"):
        machines.git("update-ref", LEDGER, machines.git("commit-tree", "-m", message, "-p", tip, f"{tip}^{{tree}}"))
        assert "cannot be read" in run_once(machines.clone(), code=1)["reason"]

    machines.git("update-ref", "-d", LEDGER)
    first.signal("cancel", "--run", "../#1", code=1)  # which the others must pass over
    assert "budget is spent" in run_once(machines.clone())["reason"]
    assert first.calls() == 1


@pytest.mark.parametrize(("setting", "cure"), [({"workspace": "in-place"}, "worktree"), ({"autonomy": "L2"}, "L4")])
def test_what_cannot_push_is_refused(machines, setting, cure):
    first = machines.set_up("commit f", **setting)
    assert cure in first.cli("run", "--once", code=2).stderr


@pytest.mark.long
def test_the_screen_fetches_by_itself_and_signals_a_lane_on_another_machine(machines):
    first = machines.set_up("barrier working; commit f$N")
    server = machines.clone()

    async def script(pilot):
        await until(pilot, "not started")
        server.start()
        await until(pilot, lambda screen: "running" in row(screen, "main"))
        await pilot.press("d")
        await until(pilot, "will drain after this run")
        server.open("working")
        await until(pilot, lambda screen: "drained" in row(screen, "main"))
        machines.disconnect(first)
        await until(pilot, "the remote origin cannot be reached")

    control = LocalControl(Repo(first.root))
    drive(control, script, size=(140, 30))
    (lane,) = control.snapshot().workers
    assert (lane.host, lane.cut_off) == (first.runs()[0]["host"], True)
    assert (first.calls(), first.git("status", "--porcelain", "--ignored")) == (1, "")


@pytest.mark.parametrize(
    ("work", "reason"),
    [
        ("head -c 4000000 /dev/zero > held; git add held; git commit -qm Dump", "held is a binary of 3.8 MiB"),
        long("commit secrets/held", "secrets/held"),
    ],
)
def test_what_a_gate_holds_is_never_sent_not_even_after_a_reject(machines, work, reason):
    first = machines.set_up(work, forbidden=["secrets/**"])
    run_once(first, code=None)
    assert first.verdicts() == ["candidate"]
    assert reason in first.status()["problems"][0]
    first.cli("reject")
    assert first.git("rev-list", "--objects", "--glob=refs/loop/saved").count("held") == 1
    on_remote = machines.git("cat-file", "--batch-all-objects", "--batch-check=%(objectname)").split()
    assert not set(on_remote) & set(first.git("rev-list", "--glob=refs/loop/saved", "--not", "main").split())


@pytest.mark.long
def test_a_start_says_that_an_uncommitted_task_does_not_travel(machines):
    first = machines.set_up("commit f")
    first.git("rm", "--quiet", "--cached", ".ai/task.md")
    first.git("commit", "--quiet", "-m", "Keep the task out of git")
    warning = ".ai/task.md is not committed, so other machines get neither the task nor its progress through origin"
    assert warning in first.cli("doctor", code=None).stdout
    assert warning in first.cli("run", "--once").stdout


@pytest.mark.long
def test_a_worktree_that_the_operator_left_half_made_stops_no_fetch_and_is_left_alone(machines):
    first = machines.set_up("commit f$N")
    run_once(machines.clone())
    first.git("worktree", "add", "--quiet", "--detach", str(first.scratch / "other"))
    head = first.root / ".git/worktrees/other/HEAD"
    head.write_text("0" * 40 + "\n")  # as `git worktree add` first writes it
    assert run_once(first)["runs"] == 1
    assert {"f1", "f2"} <= set(machines.files())
    assert head.read_text() == "0" * 40 + "\n"


@pytest.mark.long
def test_no_machine_starts_while_review_is_asked_for_only_in_a_local_file(machines):
    first = machines.set_up("commit a.txt")
    shared = {name: value for name, value in first.settings.items() if name != "land"}
    first.commit({".ai/loop.yaml": json.dumps(shared)})
    first.git("push", "--quiet")
    first.configure(land="review")
    second = machines.clone()
    assert "`land: review` is set only on this machine" in first.cli("run", "--once", code=1).stderr
    assert "sets `remote` but not `land`" in second.cli("run", "--once", code=1).stderr
    assert first.calls() == 0

    first.commit({".ai/loop.yaml": json.dumps(shared | {"land": "review"})})
    first.git("push", "--quiet")
    second.cli("run", "--once", code=None)
    assert (second.verdicts(), "a.txt" in machines.files()) == (["candidate"], False)


@pytest.mark.long
def test_review_may_be_local_if_the_remote_is_too(project, tmp_path):
    project.git("init", "--quiet", "--bare", str(tmp_path / "backup.git"))
    project.loop().agent("commit a.txt", land="review", remote="origin")
    project.git("remote", "add", "origin", str(tmp_path / "backup.git"))
    project.git("push", "--quiet", "origin", "main")
    project.cli("run", "--once", code=None)
    assert project.verdicts() == ["candidate"]


@pytest.mark.long
def test_a_start_that_reached_only_the_remote_does_not_lock_its_own_machine_out(machines, monkeypatch):
    first = machines.set_up("commit a.txt")
    store = Record.store

    def fail_at_start(record, *stored):
        if any(isinstance(each.fact, SupervisorStarted) for each in stored):
            raise OSError("killed")
        return store(record, *stored)

    with monkeypatch.context() as patch:
        patch.setattr(Record, "store", fail_at_start)
        with pytest.raises(OSError, match="killed"):
            first.supervise(Clock(), runs=1)
    first.cli("run", "--once")
    assert "a.txt" in machines.files()
