"""Repositories with commit hooks, filters, ignored files or several projects start as they are."""

import subprocess

import pytest

from lanes.repo.commit_style import styled
from lanes.repo.git import Git
from lanes.repo.paths import Repo
from lanes.views.dialogs import BriefDraft
from runners.api.briefs import StartNewTask
from runners.api.control import LocalControl
from runners.api.lanes import GetStartPlan
from runners.commands.init.subproject import find_subproject
from runners.commands.launch import commit_paths
from runners.landing.needed_files import fewest_needed

WANTS_SCOPE = """grep -Eq '^chore[(].+[)]: ' "$1" || { echo no scope; exit 1; }"""
TRIMS = "for f in *.txt; do grep -q ' $' $f && sed -i 's/ *$//' $f && exit 1; done; exit 0"


def test_our_commits_get_past_hooks_that_fix_files_and_judge_the_subject(project):
    project.loop().agent("echo 'text  ' > a.txt; echo draft > b.md")
    project.hook("commit-msg", WANTS_SCOPE)
    project.hook("pre-commit", f"sed -i s/draft/final/ *.md; {TRIMS}")
    project.write({"task.txt": "do it  \n"})
    commit_paths(project.reader(), ["task.txt"])
    assert project.git("log", "-1", "--format=%s") == "chore(loop): update the loop's task"
    assert (project.read("task.txt"), project.git("status", "--short", "task.txt")) == ("do it\n", "")

    project.cli("run", "--once")
    assert (project.verdicts(), project.read("a.txt"), project.read("b.md")) == (["accepted"], "text\n", "final\n")
    assert project.git("log", "-1", "--format=%s", "--", "a.txt").startswith("chore(loop): commit the work")


@pytest.mark.parametrize(
    ("earlier", "rule", "expected"),
    [
        ("Start", "^Signed-off-by: ", "Update the loop's task\n\nSigned-off-by: "),
        ("[SHOP-12] Read UTF-8", "^.SHOP-[0-9]+. ", "[SHOP-12] Update the loop's task"),
        ("feat(SHOP-12)!: open", "^[a-z]+.SHOP-[0-9]+.: ", "chore(SHOP-12): update the loop's task"),
        ("Open (#7)", " .#[0-9]+.$", "Update the loop's task (#7)"),
        ("Open\n\nFixes #7", "#[0-9]", "Update the loop's task\n\nRefs: #7"),
    ],
)
def test_our_commits_get_the_ticket_or_the_sign_off_that_a_hook_demands(project, earlier, rule, expected):
    project.git("commit", "--amend", "-m", earlier)
    project.hook("commit-msg", f"grep -Eq '{rule}' $1")
    project.write({"task.txt": "do it\n"})
    commit_paths(project.reader(), ["task.txt"])
    assert project.git("log", "-1", "--format=%B").startswith(expected)


def test_leftovers_get_the_agents_own_ticket_and_a_sign_off(project):
    project.loop().agent("echo 1 > a; git add a; git commit -qsm 'SHOP-3: Add a'; echo 2 > b")
    project.hook("commit-msg", "grep -q '^SHOP-[0-9]*: ' $1 && grep -q '^Signed-off-by: ' $1")
    project.cli("run", "--once")
    assert project.git("log", "-1", "--format=%s", "--", "b").startswith("SHOP-3: Commit the work")


def test_doctor_tries_the_set_up_and_the_checks_in_a_clean_copy(project):
    project.commit({".gitignore": "db.yml\n"})
    project.loop().agent("true", setup=["touch built"], checks=["cat built db.yml"]).write({"db.yml": ""})
    [failure] = (each["text"] for each in project.report("doctor", code=1)["findings"] if each["level"] == "fail")
    assert "`cat built db.yml` failed" in failure
    project.configure(copy=["db.yml"])
    assert "the set-up and the checks passed" in project.cli("doctor").stdout
    assert not [*project.folder.rglob("built")]


def test_doctor_gives_a_red_check_a_second_try_on_a_clean_tree(project):
    tried = project.scratch / "tried"
    check = f"test ! -e left && touch left && {{ test -e {tried} || ! touch {tried}; }}"
    project.loop().agent("true", checks=[check])
    assert "passed only the second time" in " ".join(project.cli("doctor").stdout.split())


def test_the_first_screen_in_a_projects_folder_works_on_that_project(project):
    package = '{"scripts": {"test": "true", "lint": "true"}, "dependencies": {"a": "1"}}'
    project.commit({"apps/shop/package.json": package, "apps/shop/package-lock.json": "{}"})
    project.write({".ai/loop.local.yaml": "agent: {command: ['true']}\nsandbox: false\n"})
    control = LocalControl(Repo.find(project.root / "apps/shop"))
    plan = control.query(GetStartPlan(""))
    checks = (*plan.checks, *plan.offered_checks)
    assert checks == ("(cd apps/shop && npm test)", "(cd apps/shop && npm run lint)")
    project.write({".ai/PAUSED": ""})  # so that nothing is installed
    control.execute(StartNewTask("", BriefDraft("Add f", more_checks=checks)))
    worker = project.reader().read_named_worker("main")
    assert (worker.files.task.goal, worker.checks, worker.setup) == ("In apps/shop: Add f", checks, plan.setup)
    assert plan.setup == ("(cd apps/shop && npm ci)",)


def test_subjects_follow_the_history_or_the_linters_settings(project):
    git = Git(project.root)
    assert styled(git, "Reopen lane api") == "Reopen lane api"
    project.write({".commitlintrc.json": "{}"})
    assert styled(git, "Reopen lane api") == "chore: reopen lane api"
    (project.root / ".commitlintrc.json").unlink()
    project.git("commit", "--amend", "-m", "feat(api)!: open")
    assert styled(git, "Revert 2 landed commits") == "revert: 2 landed commits"


def test_a_red_base_names_the_ignored_files_that_it_lacks(project):
    ignored = {"db.yml": "DB=dummy-value\n", "db.test.yml": "", "notes.txt": "", "out/a": "", ".venv/a": ""}
    project.commit({".gitignore": "db.*\nnotes.txt\nout/\n.venv/\n"})
    project.loop().agent("true", checks=["cat db.yml"]).write(ignored)
    said = " ".join(project.cli("run", "--once", code=1).stdout.split())
    assert '`copy: ["db.test.yml", "db.yml"]`' in said
    assert project.calls() == 0
    assert not [*project.folder.glob("state/**/db.yml")]
    assert not any("dummy-value" in log.read_text() for log in project.root.glob(".git/loop-tui/**/*.log"))


def test_a_file_that_may_name_a_real_database_is_named_and_never_given_to_a_check(project):
    project.commit({".gitignore": ".env\nnotes.txt\nlocal/\ndatabase.yml\n"})
    ignored = {".env": "DB=real\n", "local/prod.env": "DB=real\n", "database.yml": "host: real\n", "notes.txt": "a"}
    project.loop().agent("true", checks=["cat .env || cat local/prod.env || cat database.yml"]).write(ignored)
    said = " ".join(project.cli("run", "--once", code=1).stdout.split())
    offer = '`copy: [".env", "database.yml", "local"]`'
    assert f"if they need that, put {offer}" in said  # a try with any of the files would have passed
    assert offer in project.lane()["reason"]


@pytest.mark.parametrize("needed", ["a", "g", "ag", "bcf"])
def test_the_search_finds_every_needed_file_and_no_other(needed):
    found = fewest_needed([(name,) for name in "abcdefg"], lambda chosen: {*needed} <= {name for (name,) in chosen})
    assert found == [(name,) for name in needed]


def test_doctor_fails_where_no_workspace_can_be_made_or_a_program_is_missing(project):
    project.loop().agent("true", checks=["absent-tool test"]).commit({".gitattributes": "*.md filter=vault\n"})
    for name, value in {"clean": "cat", "smudge": "echo vault is locked >&2; false", "required": "true"}.items():
        project.git("config", f"filter.vault.{name}", value)
    findings = project.report("doctor", code=1)["findings"]
    workspace, program = (each["text"] for each in findings if each["level"] == "fail")
    assert "vault is locked" in workspace
    assert "`absent-tool`" in program
    assert not [*project.folder.rglob(".loop-tui-doctor-*")]


def test_init_in_a_projects_folder_works_on_that_project(project):
    files = {"apps/shop/Makefile": "test:\n\ttrue\n", "apps/shop/src/a": "", "docs/a": ""}
    project.commit(files | {"web/package.json": '{"dependencies": {"a": "1"}}', "web/package-lock.json": "{}"})
    project.cli("init", "-C", "apps/shop/src", "--goal", "Add f")
    worker = project.reader().read_named_worker("main")
    assert worker.checks == ("(cd apps/shop && make test)",)
    assert "In apps/shop: Add f" in project.read(".ai/task.md")

    web = find_subproject(project.root, project.root / "web")
    assert web.setup(project.reader().read_repo(), [])[0].startswith("(cd web && npm ci")
    assert [web.goal(goal) for goal in ("Add a webhook", "Mend web/a.js")] == ["In web: Add a webhook", "Mend web/a.js"]
    assert web.checks(["lint web", "cd web && x"]) == ["(cd web && lint web)", "cd web && x"]
    assert find_subproject(project.root, project.root / "docs") is None


def test_a_python_project_in_a_folder_is_checked_with_its_own_environment(tmp_path):
    shop = tmp_path / "apps/shop"
    (shop / ".venv/bin").mkdir(parents=True)
    (shop / "pyproject.toml").write_text('[project]\nname = "shop"\n[tool.pytest.ini_options]\n')
    (shop / ".venv/bin/python").write_text("#!/bin/sh\necho own\n")
    (shop / ".venv/bin/python").chmod(0o755)
    subproject = find_subproject(tmp_path, shop)
    checks = [*subproject.checks([]), *subproject.checks(["python check.py"])]
    assert [subprocess.check_output(line, shell=True, cwd=tmp_path, text=True) for line in checks] == ["own\n", "own\n"]


def test_an_ignored_settings_file_says_who_pays_only_if_a_run_gets_it(project):
    local = ".claude/settings.local.json"
    project.loop().commit({".gitignore": f"{local}\n"})
    project.write({local: '{"env": {"CLAUDE_CODE_USE_BEDROCK": "1"}}'})

    def names_bedrock(**settings):
        project.configure(**{"agent": "claude", "copy": [], **settings})
        return "Amazon Bedrock" in " ".join(project.cli("doctor", code=None).stdout.split())

    assert [names_bedrock(), names_bedrock(copy=[local]), names_bedrock(workspace="in-place")] == [False, True, True]
