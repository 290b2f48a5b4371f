OFFER = 'sed -i "s/\\[ \\] $LOOP_ITEM:/[_] $LOOP_ITEM:/" "$LOOP_TASK_FILE"'


def test_from_init_to_done_and_on_to_the_next_goal(project):
    arguments = ("init", "--layout", "looper", "--goal", "Paint the wall", "--check", "test ! -e broken")
    project.agent(f'commit "painted-$N"; {OFFER}')
    project.cli(*arguments)
    spec = project.read("Docs/looper/LOOP_SPEC.md")
    assert "wrote" not in project.cli(*arguments).stdout
    project.cli("run", "--commit-task")

    assert (project.lane()["layout"], project.lane()["state"], project.calls()) == ("looper", "done", 1)
    assert "- [x] ITEM-001: Paint the wall\n" in project.read("Docs/Blueprint.md")
    assert all(words in project.prompt(1) for words in ("`[_]`", "loop-tui note", "loop-tui nested", "Best guess"))
    assert project.git("status", "--porcelain") == ""

    project.cli("init", "--goal", "Paint the door")
    assert "- [ ] ITEM-001: Paint the door\n" in project.read("Docs/Blueprint.md")
    assert (project.read("Docs/looper/LOOP_SPEC.md"), project.lane()["state"]) == (spec, "idle")
