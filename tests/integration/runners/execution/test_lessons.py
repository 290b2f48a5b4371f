"""Lessons reach any agent through its prompt, and are counted."""

import json
import re

import pytest

from tests.support.project import LOOP_TUI

WORK = "commit file-$LOOP_LANE-$N.txt"
COLD = {"errors": ['the "flux" is cold'], "topics": ["flux"]}


def teach(project, *triggers, status="confirmed", first=1):
    entry = "---\nstatus: {}\ntriggers: {}\nfired: 0\nhelped: 0\n---\nAdvice number {}.\n"
    project.commit(
        {
            f".ai/knowledge/K-{number:04}.md": entry.format(status, json.dumps(each), number)
            for number, each in enumerate(triggers, first)
        }
    )
    return project


def shown(project):
    lessons = json.loads(project.cli("knowledge", "--json").stdout)["lessons"]
    return [(lesson["fired"], lesson["helped"]) for lesson in lessons]


def on_base(project, number=1):
    entry = project.git("show", f"main:.ai/knowledge/K-{number:04}.md")
    return tuple(map(int, re.findall(r"(?:fired|helped): (\d+)", entry)))


def advice_in(prompt):
    return [int(number) for number in re.findall(r"Advice number (\d+)", prompt)]


def test_the_prompt_has_each_lesson_that_the_task_calls_for_once_and_marks_a_guess(project):
    project.loop(goal="Fix the Billing in src/pay.py. Mind the Makefile, and run `make db`")
    wanted = [{"topics": ["billing"], "files": ["pay.py"]}, {"files": ["src/**"]}, {"files": ["Makefile"]}]
    teach(project, *wanted, {"topics": ["bill"], "files": ["web/**"], "commands": ["make d"], "errors": ["Boom"]})
    teach(project, {"commands": ["make db"]}, status="guess", first=5)
    teach(project, {"topics": ["billing"]}, status="retired", first=6)
    project.agent(WORK).cli("run", "--once")

    prompt = project.prompt(1)
    assert advice_in(prompt) == [1, 2, 3, 5]
    assert re.findall(r"Lesson (K-\d+).*GUESS", prompt) == ["K-0005"]
    assert shown(project) == [(1, 0), (1, 0), (1, 0), (0, 0), (1, 0), (0, 0)]
    assert "K-0005 (a guess)" in project.cli("logs", "--lane", "main").stdout


@pytest.mark.long
def test_the_last_failure_calls_up_its_lesson_which_helped_once_the_run_lands(project):
    teach(project.loop(), {"errors": ["Widget is missing"]})
    checks = ["test ! -e broken || { echo widget IS missing; false; }"]
    project.agent(f'if [ "$N" = 1 ]; then commit broken; else git rm -q broken; {WORK}; fi', checks=checks, fail_wait=0)
    project.cli("run", "--runs", "2", code=None)

    assert project.verdicts() == ["failed_checks", "accepted"]
    assert [advice_in(project.prompt(number)) for number in (1, 2)] == [[], [1]]
    assert (on_base(project), shown(project)) == ((1, 1), [(1, 1)])


@pytest.mark.long
def test_it_has_not_helped_when_the_error_recurs_or_nothing_lands(project):
    teach(project.loop(goal="Mend the flux"), COLD)
    script = f"""if [ "$N" = 1 ]; then echo 'The "flux"  is COLD' >&2; {WORK}; else commit broken; fi"""
    project.agent(script).cli("run", "--runs", "2", code=None)

    assert project.verdicts() == ["accepted", "failed_checks"]
    assert (on_base(project), shown(project)) == ((1, 0), [(2, 0)])


@pytest.mark.long
def test_candidates_have_helped_once_they_are_accepted_and_none_counts_twice(project):
    teach(project.loop(goal="Mend the flux"), COLD)
    project.agent(WORK, land="review").cli("run", "--runs", "2", code=1)
    assert (on_base(project), shown(project)) == ((0, 0), [(2, 0)])
    project.signal("drain")
    project.cli("accept")
    assert shown(project) == [(2, 2)]

    project.configure(land="auto").cli("run", "--once", "--resume")
    assert (on_base(project), shown(project)) == ((3, 3), [(3, 3)])


@pytest.mark.long
def test_parallel_lanes_fire_the_same_entry_without_a_conflict(project):
    teach(project.loop("api", "web", goal="Mend the flux"), COLD)
    project.agent(f"barrier $LOOP_LANE; {WORK}").start("--runs", "2")
    for step in (project.reach, project.open, project.wait_stopped):
        for lane in ("api", "web"):
            step(lane)

    assert project.verdicts() == ["accepted"] * 4
    assert shown(project) == [(4, 4)]
    assert all(1 <= count <= 4 for count in on_base(project))  # behind, if two landings follow closely


def test_a_lesson_on_the_base_fires_while_the_checkout_shows_another_branch(project):
    project.loop(goal="Mend the flux").git("branch", "aside")
    teach(project, COLD).git("switch", "--quiet", "aside")
    project.agent(WORK, base="main").cli("run", "--once")
    assert (advice_in(project.prompt(1)), on_base(project)) == ([1], (1, 1))


@pytest.mark.long
def test_a_hook_does_not_repeat_the_prompts_lesson_and_sees_the_error_recur(project):
    teach(project.loop(goal="Mend the flux"), COLD, {"errors": ["is cold"]})
    failed = {"hook_event_name": "PostToolUseFailure", "tool_name": "Bash", "error": COLD["errors"][0]}
    (project.scratch / "failed").write_text(json.dumps(failed))
    project.agent(f"""
        hook() {{ {LOOP_TUI} _hook "$(dirname "$1")"; }}
        echo '{{"hook_event_name": "SessionStart"}}' | hook "$1"
        hook "$1" < "$SCRATCH/failed" > "$SCRATCH/told"
        {WORK}""")
    project.configure(agent=project.settings["agent"] | {"args": ["{hook_settings}"]}).cli("run", "--once")

    assert (advice_in(project.prompt(1)), advice_in((project.scratch / "told").read_text())) == ([1], [2])
    assert (shown(project), project.status()["problems"]) == ([(1, 0), (1, 1)], [])
