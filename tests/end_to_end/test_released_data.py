"""All that release 354d0a8 (record format 2) stored opens whole in every later release, and can be worked on.

The data is one repository that the release really worked on; released/make.py says how, and what each lane holds. It is
what users have on disk, so it never changes: a failure here calls for a migration. The tests go through the commands
alone, except the one that decodes single facts.
"""

import json
import re
import shutil
import subprocess
import sys
from datetime import datetime
from pathlib import Path

import msgspec
import pytest

from lanes.record.facts import Fact
from tests.end_to_end.released import archive, stopped_clock
from tests.support.project import LOOP_TUI
from tests.support.terminal import Pty
from tests.support.waiting import wait_for

DATA = Path(__file__).with_name("released") / "354d0a8"
REPORTS = (DATA / "reports.json").read_text()
REPORTED_AT = datetime.fromisoformat(json.loads(REPORTS)["at"]).timestamp()

# Sentences that are composed when a report is asked for. They may be reworded, but may not go missing.
COMPOSED = re.compile(
    r"(status\.repos\.\d+|brief)\.problems\.\d+"
    r"|status\.repos\.\d+\.lanes\.\d+(\.workers\.\d+)?\.(reason|unlanded|lock\.holder|no_reward\.report)"
    r"|brief\.\w+\.\d+\.text"
    r"|logs --run [\w-]+\.0\.text"
)

# It notes the files that it finds in its workspace, mends the parser's red work, and commits a file for $0.50.
AGENT = """
    grep -rs --exclude-dir=.git --exclude=.git '' "$LOOP_LANE" > "$SCRATCH/found-$LOOP_LANE"
    if [ -e parser/broken ]; then git rm -q parser/broken; fi
    git add -- "$LOOP_LANE"
    commit "$LOOP_LANE/new-$LOOP_RUN_ID.txt"
    result 0.5
"""


@pytest.fixture
def shop(project):
    """The `project`, with the release's repository, workspaces and home folder in place of its own."""
    project.agent(AGENT)
    shutil.rmtree(project.root)
    archive.restore(DATA, project.folder, placeholders_of(project))
    project.allow_no_landlock()
    return project


@pytest.fixture
def reports(shop):
    """What the release printed for this repository, by command, with the changes that CHANGELOG.md names.

    A cap now outlives its supervisor. A lane with `workers` has no run limit of its own, and `brief` names no slot.
    """
    reports = json.loads(placeholders_of(shop).fill(REPORTS))["reports"]
    [web] = (lane for lane in reports["status"]["repos"][0]["lanes"] if lane["name"] == "web")
    web["cap"] = {"period": None, "limits": {"usd": 4}, "spent": {"usd": 0.5}, "free": {"usd": 3.5}}
    [parser] = (lane for lane in reports["status"]["repos"][0]["lanes"] if lane["name"] == "parser")
    parser["run"]["limit"] = None
    [by_a_slot] = (run for run in reports["brief"]["landed"] if run["lane"] == "parser.2")
    by_a_slot["lane"] = "parser"
    return reports


def placeholders_of(project):
    return archive.Placeholders(project.folder, agent=project.settings["agent"]["command"][0])


def differences(old, new, path):
    """Yield each place where `new` lacks something of `old` or has another value. Added fields are allowed."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key, value in old.items():
            yield from differences(value, new[key], f"{path}.{key}") if key in new else [f"{path}.{key} is missing"]
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, pair in enumerate(zip(old, new, strict=True)):
            yield from differences(*pair, f"{path}.{index}")
    elif old != new and not (old and new and isinstance(new, str) and COMPOSED.fullmatch(path)):
        yield f"{path} was {old!r} and is {new!r}"


def changed_reports(shop, reports):
    """Ask for the reports again, at the time at which the release gave them, and return how they differ."""
    argv = [sys.executable, "-P", stopped_clock.__file__, str(REPORTED_AT), *(f"{each} --json" for each in reports)]
    outputs = json.loads(subprocess.check_output(argv, cwd=shop.root, env=shop.env))
    found = []
    for (command, old), output in zip(reports.items(), outputs, strict=True):
        new = list(map(json.loads, output.splitlines())) if command.startswith("logs") else json.loads(output)
        found += differences(old, new, command)
    return found


def all_files(shop):
    """Return each file's content, without the two that SQLite keeps beside a database while it is open."""
    paths = (path for top in archive.TOP_FOLDERS for path in (shop.folder / top).rglob("*"))
    return {path: path.read_bytes() for path in paths if path.is_file() and not path.name.endswith(("-wal", "-shm"))}


def run_once(shop, lane, code=0):
    """Run the lane once, and return its latest run."""
    shop.cli("run", "--lane", lane, "--once", code=code)
    return shop.runs(lane)[-1]


def found_by_agent(shop, lane):
    """Return the line of each file that the lane's agent found in its folder, by path."""
    return dict(line.split(":", 1) for line in (shop.scratch / f"found-{lane}").read_text().splitlines())


def on_main(shop, path):
    return shop.git("show", f"main:{path}")


def test_every_kind_of_fact_decodes_with_no_field_lost():
    rows = (DATA / "facts.jsonl").read_text().splitlines()
    assert len({json.loads(row)["kind"] for row in rows}) == 45
    lost = []
    for row in rows:
        stored, decoded = json.loads(row), msgspec.json.decode(row, type=Fact)
        lost += differences(stored, json.loads(msgspec.json.encode(decoded)), stored["kind"])
    assert lost == []


def test_the_reports_are_as_the_release_gave_them_and_reading_changes_nothing(shop, reports):
    before = all_files(shop)

    assert changed_reports(shop, reports) == []
    for command in ("status", "brief"):
        text = shop.cli(command).stdout
        assert "Do prices include VAT?" in text
        assert "vendor/patch.txt" in text

    after = all_files(shop)
    assert [path for path in before | after if before.get(path) != after.get(path)] == []


def test_the_history_is_the_same_after_the_first_write(shop, reports):
    """The first write migrates the record, and a migration may move a lane's work to another folder or branch."""
    shop.signal("unfreeze_scope", lane="search")

    assert len(shop.lane("search")["signals"]) == 1
    del reports["ledger signals"]
    for lane in reports["status"]["repos"][0]["lanes"]:
        for part in (lane, *lane["workers"]):
            del part["workdir"], part["branch"]
            if lane["name"] == "search":
                del part["signals"]
    assert changed_reports(shop, reports) == []


def test_a_lost_record_is_rebuilt_from_the_releases_backup(shop, reports):
    (shop.folder / archive.RECORD).unlink()

    shop.cli("run", "--lane", "search", "--once", code=None)

    ended = [run for run in reports["runs"]["runs"] if run["ended"]]
    assert list(differences(ended, shop.runs()[: len(ended)], "runs")) == []


def test_the_screen_opens_with_the_operators_theme_and_keys(shop):
    env = shop.env | {"COLORTERM": "truecolor"}
    with Pty([LOOP_TUI], env, shop.root) as screen:
        screen.wait_for("tuning")
        screen.wait_for("48;2;253;246;227")  # the background of their own theme
        screen.send("Z")
        assert screen.process.wait(60) == 0


@pytest.mark.parametrize(
    ("lane", "path", "text"),
    [("web", "web/cart.html", "a cart"), ("deploy", "vendor/patch.txt", "a patched library")],
    ids=["for review", "by a gate"],
)
def test_a_held_change_lands_when_accepted(shop, lane, path, text):
    shop.cli("accept", "--lane", lane)

    assert on_main(shop, path) == text
    assert shop.runs(lane)[-1]["verdict"] == "accepted"
    assert shop.lane(lane)["candidates"] == []
    assert not shop.landed("web/banner.html")  # it was rejected, and stays saved
    assert shop.saved("web/banner.html") == {"a rejected banner"}


def test_a_held_change_is_saved_when_rejected(shop):
    shop.cli("reject", "--lane", "web", "--reason", "Use a basket")

    assert run_once(shop, "web", code=1)["verdict"] == "candidate"
    assert "Use a basket" in shop.prompt(1, "web")
    assert "web/cart.html" not in found_by_agent(shop, "web")
    assert shop.saved("web/cart.html") == {"a cart"}


def test_a_block_is_lifted_by_an_answer(shop):
    shop.cli("answer", "--lane", "tax", "Prices are net of VAT")

    assert run_once(shop, "tax")["verdict"] == "accepted"
    assert "Prices are net of VAT" in shop.prompt(1, "tax")


def test_a_paused_lane_resumes_with_its_uncommitted_files_and_its_pending_message(shop):
    shop.cli("run", "--lane", "docs", "--once", code=None)
    assert shop.calls("docs") == 0

    shop.signal("resume", lane="docs")

    assert run_once(shop, "docs")["verdict"] == "accepted"
    assert found_by_agent(shop, "docs") == {
        "docs/guide.md": "a first guide, half rewritten",
        "docs/draft.md": "an uncommitted draft",
        "docs/preview.tmp": "an ignored preview",
    }
    assert "Use British spelling" in shop.prompt(1, "docs")
    assert on_main(shop, "docs/guide.md") == "a first guide, half rewritten"


def test_a_lane_paused_for_no_reward_resumes_only_with_a_refund_and_a_strategy(shop):
    shop.signal("resume", lane="tuning", code=1)
    shop.signal("resume", "--refund", "usd=1", "--strategy", "Profile it first", lane="tuning")

    assert run_once(shop, "tuning")["verdict"] == "accepted"
    assert "Profile it first" in shop.prompt(1, "tuning")


def test_a_run_that_was_in_flight_is_closed_and_its_work_goes_on(shop):
    run_once(shop, "import")

    assert [(run["outcome"], run["usd"]) for run in shop.runs("import")] == [("lost", 2), ("success", 0.5)]
    assert on_main(shop, "import/reader.py") == "a reader"
    assert on_main(shop, "import/writer.py") == "half a writer"


def test_the_items_of_a_lane_with_workers_keep_their_held_work_and_their_failure(shop):
    shop.cli("accept", "--lane", "parser")
    assert on_main(shop, "parser/table.txt").split() == [str(number) for number in range(1, 61)]
    assert not shop.landed("parser/body.py")

    shop.cli("run", "--lane", "parser", "--once")

    assert "the body is cut short" in shop.prompt(1, "parser")
    assert on_main(shop, "parser/body.py") == "body, second try"
    assert re.findall(r"\[x\] (P-\d)", on_main(shop, ".ai/lanes/parser/task.md")) == ["P-1", "P-2", "P-3"]


def test_an_in_place_lane_goes_on_beside_the_operators_file(shop):
    assert run_once(shop, "notes")["verdict"] == "accepted"

    assert on_main(shop, "notes/tuesday.md") == "Tuesday, uncommitted"
    assert shop.read("shopping-list.txt") == "the operator's own file\n"
    assert not shop.landed("shopping-list.txt")


def test_an_old_landing_is_undone(shop):
    shop.cli("undo", "--lane", "api", "--run", shop.runs("api")[0]["id"])

    assert [run["verdict"] for run in shop.runs("api")] == ["undone", "unchanged", "accepted", "undone"]
    assert shop.git("ls-tree", "--name-only", "main:api").split() == ["health.py", "refunds.py"]


def test_spending_and_counting_continue_and_no_old_event_is_sent_again(shop, reports):
    run = run_once(shop, "api")

    assert (run["number"], run["verdict"]) == (5, "accepted")
    budget = shop.lane("api")["budget"]
    assert budget["limits"] == {"usd": 12, "attempts": 20}  # a signal had raised it from the settings' $10
    assert budget["spent"] == {"usd": 3.5 + 0.5, "attempts": 4 + 1}
    # The lease of the run that was in flight is charged once another lease is wanted.
    before = reports["status"]["repos"][0]["budget"]
    assert shop.status()["budget"]["spent"]["usd"] == before["spent"]["usd"] + before["reserved"]["usd"] + 0.5
    wait_for(lambda: not shop.processes(), "the notifier to exit")
    assert not (shop.scratch / "notified").exists()
