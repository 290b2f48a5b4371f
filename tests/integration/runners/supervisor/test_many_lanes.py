"""Five lanes at once, in each other's way."""

import subprocess

import pytest

from tests.support.waiting import wait_for

LANES = ("a", "b", "c", "d", "e")
STEPS = 8

# No two lanes may use one port, and no conflict may be left half resolved.
CHECK = """test -z "$(cat ports/* | sort | uniq -d)" && ! grep -q '^[<=>]' list.txt"""

# All take their first step from the same base, so a to c must conflict, and d and e must be red together.
AGENT = f"""
mine=work/$LOOP_LANE; mkdir -p $mine; step=$(($(ls $mine | wc -l) + 1)); prompt="$SCRATCH/prompt-$LOOP_LANE-$N"
if grep -q 'Your branch conflicts' "$prompt"; then
    git rebase -q main || {{ sed -i '/^[<=>]/d' list.txt; git add list.txt; git rebase --continue; }}
elif grep -q 'Mend this first' "$prompt"; then
    commit "ports/$LOOP_LANE-$((step - 1))" "$LOOP_LANE-$step"
else
    case $step$LOOP_LANE in
        1[abc] | 4[de]) echo "$LOOP_LANE" >> list.txt; git add list.txt;;
        1[de] | 5[abc]) commit "ports/$LOOP_LANE-$step" "80$step";;
    esac
    commit $mine/$step
    [ $step != {STEPS} ] || commit .ai/lanes/$LOOP_LANE/DONE.md
    [ $N != 1 ] || barrier $LOOP_LANE
fi
"""


@pytest.mark.long
def test_forty_changes_land_green_with_nothing_lost_and_the_operators_edits_untouched(project):
    project.loop(*LANES).commit({"list.txt": "", "ports/web": "80\n", "staged.txt": ""})
    edits = {"README.md": "half a thought\n", "staged.txt": "staged\n", "untracked.txt": "mine\n"}
    project.agent(AGENT, checks=[CHECK]).write(edits)
    project.git("add", "staged.txt")
    dirt, start = project.git("status", "--porcelain", "--", *edits), project.git("rev-parse", "main")

    project.start()
    for step in (project.reach, project.open):
        for lane in LANES:
            step(lane)
    for lane in LANES:
        for step in range(1, STEPS + 1):  # each wait has its own time limit
            wait_for((project.root / f"work/{lane}/{step}").exists, lambda: f"a landing; {project.status()}")
        project.wait_stopped(lane)

    assert [(lane["state"], lane["unlanded"]) for lane in project.status()["lanes"]] == [("done", None)] * 5
    verdicts = project.verdicts()
    assert (verdicts.count("accepted"), set(verdicts)) == (40, {"accepted", "conflict", "failed_checks"})
    assert sorted(project.read("list.txt").split()) == list(LANES)
    assert len(project.git("ls-files", "ports").split()) == 6
    assert project.read(".ai/log.md").count(" · done · ") == 5

    tips = project.git("reflog", "--format=%H", "main").split()
    tips = tips[: tips.index(start)]
    assert 0 < len(tips) <= 40  # a batch moves the base once
    project.git("clone", "--quiet", ".", str(clone := project.scratch / "clone"))
    for tip in tips:
        project.git("checkout", "--quiet", tip, cwd=clone)
        assert subprocess.run(["sh", "-c", CHECK], cwd=clone).returncode == 0, tip
    trailers = project.git("log", "--format=%(trailers:key=Lane,valueonly)", f"{start}..main").split()
    assert len(trailers) == int(project.git("rev-list", "--count", f"{start}..main"))

    assert {name: project.read(name) for name in edits} == edits
    assert (project.git("status", "--porcelain"), project.git("stash", "list")) == (dirt, "")
