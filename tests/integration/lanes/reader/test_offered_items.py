"""An item that one lane has offered is not taken for another lane's item of the same id."""

from lanes.record.facts import ItemOffered, RunStarted


def test_an_offer_marks_only_the_plan_that_has_the_item(project):
    project.loop("api", "web").agent("true", workers=2)
    tasks = {name: spec.paths.task for name, spec in project.reader().read_repo().specs.items()}
    project.commit({path: project.read(path) + "\n## Plan\n- [ ] W-1: Build it\n" for path in tasks.values()})
    record = project.reader().record
    record.add("api@W-1", RunStarted("run", 1, 0, str(project.root), "sh", "text", item="W-1"))
    record.add("api@W-1", ItemOffered("run", "W-1"))

    items = {name: project.reader().read_named_worker(name).files.task.items for name in tasks}
    assert {name: each[-1].candidate for name, each in items.items()} == {"api": True, "web": False}
