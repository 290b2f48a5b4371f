"""A done claim is false while an item is open or work is left behind, and work that is left behind is never lost."""

from pathlib import Path

import pytest

from tests.support.long_cases import long

PLAN = "## Plan\n- [x] Design it\n- [ ] Write the exporter\n\n## Out of scope\n- [ ] Import\n\n## Decisions"
TICK = r"sed -i 's/\[ \] Write/[x] Write/' .ai/task.md"
AS_AGENT = "git -c user.name=a -c user.email=a@b"


def with_plan(project):
    project.loop().commit({".ai/task.md": project.read(".ai/task.md").replace("## Decisions", PLAN)})
    return project


def with_submodule(project):
    project.git("config", "--global", "protocol.file.allow", "always")
    project.git("clone", "--quiet", ".", str(project.scratch / "lib"))
    project.git("submodule", "--quiet", "add", str(project.scratch / "lib"), "lib")
    project.git("commit", "--quiet", "-m", "Add lib")
    return project.loop()


def kept(workdir, path):
    (found,) = Path(workdir).parent.glob(f"_kept/*/{path}")
    return found


@pytest.mark.parametrize("claim", ["commit DONE.md", long("git rm -q .ai/task.md; commit .ai/retro.md")])
def test_an_open_item_makes_a_claim_false_until_it_is_ticked(project, claim):
    with_plan(project).agent(f"[ $N = 1 ] || {TICK}; git add .ai/task.md; commit a$N.txt; {claim}").cli(
        "run", "--runs", "2"
    )
    assert project.runs()[0]["reason"].endswith("claimed done, with 1 item open: Write the exporter")
    assert "are open:\n- Write the exporter\nFinish" in project.prompt(2)
    lane = project.lane()
    assert (lane["state"], lane["verified"], project.calls()) == ("done", False, 2), lane["reason"]
    assert lane["reason"].startswith("checks pass; no test covers the change")
    assert "verified" not in project.cli("brief").stdout + project.cli("run").stdout


@pytest.mark.long
def test_verify_refuses_an_outside_claim_with_an_open_item(project):
    with_plan(project).agent("commit a.txt").cli("run", "--once")
    project.commit({"DONE.md": "Done"})
    refused = project.cli("verify", code=1)
    assert "1 item open: Write the exporter" in refused.stdout + refused.stderr
    assert (project.lane()["state"], project.lane()["needs_you"]) == ("claimed", True)


@pytest.mark.long
def test_a_nested_repository_and_a_file_kept_out_of_git_are_named_and_refute_a_claim(project):
    project.loop().agent("""
        case $N in
        1) git init -q web; echo app > web/app.js; echo see web > notes.txt;;
        2) ln -s /etc/hostname link; echo done > DONE.md;;
        3) rm -rf web/.git link; echo done > DONE.md;;
        esac
    """).cli("run", "--runs", "3")
    first, second, _ = (run["reason"] for run in project.runs())
    assert first.endswith("not landed, in a nested repository: web")
    assert "web is a nested repository" in project.prompt(2)
    assert "claimed done, with work left in web; link kept out of git" in second
    assert "- link: a link out of the repository" in project.prompt(3)
    assert (project.lane()["state"], project.landed("web/app.js")) == ("done", True)


def test_an_item_is_not_ticked_while_its_work_is_in_a_nested_repository(project):
    with_plan(project).agent(f"commit a.txt; git init -q web; echo app > web/app.js; {TICK}", workers=1)
    project.cli("run", "--once")
    assert "[ ] Write the exporter" in project.read(".ai/task.md")


@pytest.mark.long
def test_a_nested_repository_outlives_a_rejection_and_the_bases_files_in_its_place(project):
    project.loop().agent("[ $N = 2 ] || for d in web api; do git init -q $d; echo mine > $d/app.js; done")
    project.cli("run", "--once")
    workdir = project.lane()["workdir"]
    project.commit({"api/app.js": "theirs\n"})
    project.cli("run", "--once")
    assert "web, which git does not hold, kept in" in project.cli("reject").stdout
    assert [kept(workdir, f"{name}/app.js").read_text() for name in ("web", "api")] == ["mine\n"] * 2


@pytest.mark.long
def test_work_in_a_submodule_refutes_a_claim_never_lands_as_a_pointer_and_is_kept(project):
    with_submodule(project).agent(
        f"""
        case $N in
        1) commit a.txt; commit DONE.md; echo new > lib/new.py;;
        2) cd lib; git add new.py; {AS_AGENT} commit -qm New;;
        esac
    """,
        setup=["git submodule update --init"],
    ).cli("run", "--runs", "2", code=1)
    assert "lib is a submodule with new.py uncommitted" in project.prompt(2)
    assert project.runs()[1]["reason"].startswith("lib is a submodule with 1 commit that no remote has")
    assert (project.landed("a.txt"), project.landed("DONE.md")) == (True, False)
    workdir = project.lane()["workdir"]
    project.cli("reject")
    assert project.git("log", "-1", "--format=%s", cwd=kept(workdir, "lib")) == "New"
    assert project.git("status", "--porcelain", cwd=kept(workdir, "lib")) == ""


@pytest.mark.long
def test_a_submodule_may_move_to_a_commit_of_its_remote(project):
    with_submodule(project).git(
        *AS_AGENT.split()[1:], "commit", "-qm", "Upstream", "--allow-empty", cwd=project.scratch / "lib"
    )
    project.agent("git -C lib fetch -q; git -C lib checkout -q origin/main; commit DONE.md").cli("run", "--once")
    assert project.lane()["state"] == "done"
