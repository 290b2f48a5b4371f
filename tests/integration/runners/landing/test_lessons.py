"""What parallel lanes learn all lands, each lesson under a number of its own."""

import pytest

from lanes.knowledge.read import INDEX_FILE, LOG_FILE
from lanes.model.types import RunCount
from lanes.record.histories.worker import WorkerHistory
from lanes.repo.git import Git
from runners.git.base_branch import BaseBranch
from runners.git.bookkeeping import LandingEdits
from runners.git.merging.rebase import RUN_COMMITTER, RebaseConflict, Rebaser
from runners.sandbox.policy import Sandbox
from runners.workspace.lane_clone import CloneWorkspace
from tests.support.long_cases import long

TASK = ".ai/task.md"
FIRST = ".ai/knowledge/K-0001.md"


def entry(key, lesson, counts="fired: 0\nhelped: 0\n"):
    return f"---\nid: {key}\nstatus: guess\n{counts}---\n{lesson}\n"


class Fork:
    """A lane's workspace and the base, each changed directly."""

    def __init__(self, project):
        self.project = project
        project.loop().commit(
            {FIRST: entry("K-0001", "old"), INDEX_FILE: "# Index\n\nK-0001 · t · old\n", LOG_FILE: "# Log\n"}
        )
        reader = project.reader()
        self.spec = reader.read_named_worker("main").spec
        self.workspace = CloneWorkspace(
            reader.record, self.spec, BaseBranch(reader.repo, "main"), Sandbox(is_enabled=False, checkout=project.root)
        )
        reader.repo.make_state_dir()
        self.workspace.repair(project.git("rev-parse", "main"))
        self.lane, self.base = self.workspace.path, project.root

    def append(self, side, path, text):
        with (side / path).open("a") as file:
            file.write(text)

    def learn(self, side, key, lesson, slug=""):
        if slug is not None:
            (side / f".ai/knowledge/{key}{slug}.md").write_text(entry(key, lesson))
        self.append(side, INDEX_FILE, f"{key} · t · {lesson}\n")

    def commit(self, *sides, message="Work"):
        for side in sides:
            self.project.git("add", "--all", cwd=side)
            self.project.git("commit", "--quiet", "-m", message, cwd=side)

    def land(self, books=None, landed=(), tip=None):
        onto, tip = self.project.git("rev-parse", "main"), tip or self.workspace.head()
        replayed = Rebaser(Git(self.base), self.spec).rebase(onto, tip, landed=landed, edits=books)
        self.project.git("merge", "--quiet", "--ff-only", replayed.tip)
        return replayed

    def lessons(self, side):
        files = {path.name: path.read_text().split("\n")[-2] for path in (side / ".ai/knowledge").iterdir()}
        return files, (side / INDEX_FILE).read_text().replace(" · t · ", " ").splitlines()[2:]


@pytest.fixture
def fork(project, monkeypatch):
    for name in ("HOME", "XDG_STATE_HOME"):
        monkeypatch.setenv(name, project.env[name])
    return Fork(project)


@pytest.mark.long
@pytest.mark.parametrize(
    ("theirs", "mine"), [("", ""), ("-tax", "-vat"), (None, None), (None, ""), ("", None)], ids=str
)
def test_a_number_given_twice_is_changed_wherever_this_lane_wrote_it(fork, project, theirs, mine):
    fork.learn(fork.base, "K-0002", "theirs", theirs)
    fork.append(fork.base, LOG_FILE, "theirs, see K-0002\n")
    fork.learn(fork.lane, "K-0002", "mine", mine)
    fork.commit(fork.base, fork.lane)
    fork.learn(fork.lane, "K-0003", "builds on K-0002")
    for path in (LOG_FILE, TASK, "README.md"):
        fork.append(fork.lane, path, "K-0002, K-0001, TASK-0002\n")
    fork.commit(fork.lane)

    replayed = fork.land()
    assert (replayed.renumbered, len(replayed.commits)) == ({"K-0002": "K-0004"}, 2)
    files, index = fork.lessons(fork.base)
    assert index == ["K-0001 old", "K-0002 theirs", "K-0004 mine", "K-0003 builds on K-0004"]
    assert files.get(f"K-0002{theirs}.md", "theirs") == "theirs"
    assert len(files) == 4 - [theirs, mine].count(None)
    assert mine is None or project.read(f".ai/knowledge/K-0004{mine}.md") == entry("K-0004", "mine")
    assert project.read(LOG_FILE) == "# Log\ntheirs, see K-0002\nK-0004, K-0001, TASK-0002\n"
    assert project.read(TASK).endswith("K-0004, K-0001, TASK-0002\n")
    assert "K-0002," in project.read("README.md")


def test_a_number_that_was_taken_all_along_is_changed_too(fork):
    fork.learn(fork.lane, "K-0001", "mine", "-again")
    fork.commit(fork.lane)
    assert fork.land().renumbered == {"K-0001": "K-0002"}
    assert fork.lessons(fork.base) == ({"K-0001.md": "old", "K-0002-again.md": "mine"}, ["K-0001 old", "K-0002 mine"])


@pytest.mark.long
@pytest.mark.parametrize(("key", "slug"), [("K-0002", ""), ("K-0002", "-other"), ("K-0007", "")])
def test_an_identical_entry_is_not_doubled(fork, key, slug):
    fork.learn(fork.base, "K-0002", "same")
    fork.learn(fork.lane, key, "same", slug)
    fork.commit(fork.base, fork.lane)
    assert fork.land().commits == []


def test_two_rewordings_of_one_lesson_are_a_real_conflict(fork):
    for side in (fork.base, fork.lane):
        (side / INDEX_FILE).write_text(f"# Index\n\nK-0001 · t · {side.name}\n")
    fork.commit(fork.base, fork.lane)
    with pytest.raises(RebaseConflict):
        fork.land()


def test_sync_renumbers_committed_and_uncommitted_entries_alike(fork, project):
    fork.learn(fork.base, "K-0002", "theirs")
    fork.learn(fork.base, "K-0003", "theirs too")
    fork.learn(fork.lane, "K-0002", "committed")
    fork.commit(fork.base, fork.lane)
    fork.learn(fork.lane, "K-0003", "draft on K-0002")
    synced, conflicts = fork.workspace.sync(project.git("rev-parse", "main"), WorkerHistory())
    assert (conflicts, synced.commits) == ([], 1)
    assert fork.workspace.renumbered == {"K-0002": "K-0004", "K-0003": "K-0005"}
    assert fork.lessons(fork.lane)[1][3:] == ["K-0004 committed", "K-0005 draft on K-0004"]
    assert sorted(fork.workspace.uncommitted_paths()) == [INDEX_FILE, ".ai/knowledge/K-0005.md"]
    head = fork.workspace.head()
    fork.workspace.sync(project.git("rev-parse", "main"), WorkerHistory())
    assert (fork.workspace.head(), fork.workspace.renumbered) == (head, {})


def test_work_above_a_landed_candidate_follows_its_entry_to_the_new_number(fork, project):
    fork.learn(fork.base, "K-0002", "theirs")
    fork.learn(fork.lane, "K-0002", "mine")
    fork.append(fork.lane, TASK, "see K-0002\n")
    fork.commit(fork.base, fork.lane)
    candidate = fork.workspace.head()
    fork.append(fork.lane, ".ai/knowledge/K-0002.md", "and more\n")
    fork.append(fork.lane, TASK, "K-0002 again\n")
    fork.commit(fork.lane)
    fork.land(tip=candidate)
    assert fork.land(landed=[candidate]).renumbered == {}
    assert fork.lessons(fork.base)[0] == {"K-0001.md": "old", "K-0002.md": "theirs", "K-0003.md": "and more"}
    assert project.read(TASK).endswith("see K-0003\nK-0003 again\n")


@pytest.mark.long
@pytest.mark.parametrize("counts", ["fired: 99\nhelped: 0\n", "", "helped: 1\nfired: many\n"])
def test_an_agents_counts_are_no_change_and_no_conflict(fork, project, counts):
    project.commit({FIRST: entry("K-0001", "old", "fired: 3\nhelped: 1\n")})
    before = fork.workspace.make_work_commit()
    (fork.lane / FIRST).write_text(entry("K-0001", "old", counts))
    assert not fork.workspace.changed_since(before)
    fork.commit(fork.lane)
    assert fork.land().commits == []
    (fork.lane / FIRST).write_text(entry("K-0001", "better", counts).replace("guess", "confirmed"))
    fork.commit(fork.lane)
    fork.land()
    assert sorted(project.read(FIRST).split()) == sorted(
        entry("K-0001", "better", "fired: 3\nhelped: 1\n").replace("guess", "confirmed").split()
    )


def test_the_books_go_into_the_last_commit_only(fork, project):
    for name in ("a.txt", "b.txt"):
        fork.append(fork.lane, name, "work\n")
        fork.commit(fork.lane)
    fork.land(LandingEdits(RunCount(4, 30), {"K-0001": (2, 1), "K-0404": (1, 1)}, "no claim, so no line"))
    assert project.git("show", "--format=", "--name-only", "main~").split() == ["a.txt"]
    assert project.git("show", "--format=", "--name-only", "main").split() == [FIRST, TASK, "b.txt"]
    assert project.read(FIRST) == entry("K-0001", "old", "fired: 2\nhelped: 1\n")


@pytest.mark.parametrize("claim", ["done file", "no task"])
@pytest.mark.parametrize("own_line", ["", "the agent's\n"])
def test_a_finish_gets_one_line_in_the_log(fork, project, claim, own_line):
    fork.append(fork.lane, "DONE.md", "done\n") if claim == "done file" else (fork.lane / TASK).unlink()
    fork.append(fork.lane, LOG_FILE, own_line)
    fork.commit(fork.lane)
    fork.land(LandingEdits(log_line="the engine's"))
    assert project.read(LOG_FILE) == "# Log\n" + (own_line or "the engine's\n")


def test_a_missing_log_is_begun(fork, project):
    (fork.base / LOG_FILE).unlink()
    fork.append(fork.lane, "DONE.md", "done\n")
    fork.commit(fork.base, fork.lane)
    fork.land(LandingEdits(log_line="the engine's"))
    assert project.read(LOG_FILE).endswith("\n\nthe engine's\n")


@pytest.mark.parametrize(("committer", "kept"), [("Operator", True), (f"{RUN_COMMITTER}1234", False)])
def test_a_commit_that_names_its_run_never_lands_as_it_is(fork, project, committer, kept):
    project.env["GIT_COMMITTER_NAME"] = committer
    fork.append(fork.lane, "a.txt", "work\n")
    fork.commit(fork.lane, message="Work\n\nLane: main")
    assert (fork.land().tip == fork.workspace.head()) == kept
    assert project.git("log", "-1", "--format=%cn") == "Operator"


@pytest.mark.parametrize(("lanes", "count"), [("abc", 2), long("abcde", 4)])
def test_lanes_that_learn_in_each_run_lose_no_lesson(project, lanes, count):
    project.loop(*lanes).agent("""
        if [ $N = 1 ]; then barrier $LOOP_LANE; fi
        mkdir -p .ai/knowledge
        last=$(ls .ai/knowledge | sed 's/^K-0*//; s/[^0-9].*//' | sort -n | tail -1)
        id=$(printf 'K-%04d' $((${last:-0} + 1))) lesson="lesson $LOOP_LANE$N"
        printf -- '---\\nid: %s\\nstatus: guess\\n---\\n%s\\n' $id "$lesson" > .ai/knowledge/$id.md
        echo "$id · topic · $lesson" >> .ai/index.md
        echo "$id $lesson" | tee -a .ai/log.md >> "$LOOP_TASK_FILE"
        git add .ai; commit $LOOP_LANE/$N.txt
    """).start("--runs", str(count))
    for lane in lanes:
        project.reach(lane)
    for lane in lanes:
        project.open(lane)
    for lane in lanes:
        for runs in range(1, count + 1):
            project.wait_until(lambda found, runs=runs: found.history.runs >= runs, lane)
        project.wait_stopped(lane)

    assert project.verdicts() == ["accepted"] * len(lanes) * count
    index = [line.split(" · topic · ") for line in project.read(INDEX_FILE).splitlines()]
    assert sorted(lesson for _, lesson in index) == [
        f"lesson {lane}{run}" for lane in lanes for run in range(1, count + 1)
    ]
    assert len({key for key, _ in index}) == len(list((project.root / ".ai/knowledge").iterdir())) == len(index)
    for key, lesson in index:
        assert project.read(f".ai/knowledge/{key}.md") == entry(key, lesson, "")
        assert f"{key} {lesson}\n" in project.read(LOG_FILE)
        assert f"{key} {lesson}\n" in project.read(f".ai/lanes/{lesson[-2]}/task.md")
