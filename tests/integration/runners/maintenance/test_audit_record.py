import json

from lanes.record import facts
from runners.maintenance.audit_record import audit_record


def prd(passes):
    return json.dumps({"userStories": [{"id": "US-1", "title": "Paint the wall", "passes": passes}]})


def test_a_landing_is_read_in_the_layout_of_its_own_lane(project):
    project.loop().commit({"ralph.sh": "#!/bin/sh\n", "progress.txt": ""})
    commits = []
    for passes in (False, True):
        project.commit({"prd.json": prd(passes)})
        commits.append(project.git("rev-parse", "HEAD").strip())
    reader = project.reader()
    repo_state = reader.read_repo()
    workers = [reader.read_worker(repo_state, spec) for spec in repo_state.specs.values()]
    workers.sort(key=lambda worker: worker.spec.layout != "ralph")
    assert [worker.spec.layout for worker in workers] == ["ralph", "compounding"]
    for fact in (
        facts.RunStarted("r1", 1, 0, str(project.root), "agent", "text"),
        facts.LandingStarted("r1", commits[1], facts.CheckedCommit(*commits), True),
        facts.RunSettled("r1", "accepted", ""),
    ):
        reader.record.add(workers[0].name, fact)

    texts = [finding.text for finding in audit_record(reader, workers)]
    assert "the landing of run r1 ticks US-1, which it had not claimed" in texts
