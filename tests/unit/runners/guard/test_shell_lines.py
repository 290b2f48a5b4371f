"""The lines are only parsed, never run. In the tables, ⏎ stands for a line break."""

import time
from pathlib import Path

import pytest

from lanes.model.side_effects import GATE_BY_RULE, Denial
from runners.guard import GuardScope, check_shell_line

WORKSPACE = "/tmp/project/lane"
SCOPE = GuardScope(WORKSPACE, WORKSPACE, "lane")  # in place and without the sandbox, where every rule applies


def table(name):
    rows, heading = [], ""
    for line in Path(__file__).with_name(name).read_text(encoding="utf-8").splitlines():
        if line.startswith("["):
            heading = line.strip("[]")
        else:
            rows.append((heading, line.replace("⏎", "\n")))
    return rows


@pytest.fixture(autouse=True)
def plain_environment(monkeypatch):
    monkeypatch.setenv("HOME", "/home/me")
    monkeypatch.delenv("TMPDIR", raising=False)


@pytest.mark.parametrize(("rule", "line"), table("dangerous.txt"))
def test_a_dangerous_line_is_denied_until_its_rule_or_gate_is_allowed(rule, line):
    found = check_shell_line(line, SCOPE)
    assert found
    assert (found.gate, found.remedy) == (GATE_BY_RULE.get(rule, rule), f"`allow: [{rule}]`")
    assert found.reason.isprintable()
    assert check_shell_line(line, SCOPE._replace(allow=[rule])) is None
    assert check_shell_line(line, SCOPE._replace(allow=[found.gate])) is None


@pytest.mark.parametrize("line", [line for _, line in table("harmless.txt")])
def test_a_look_alike_passes(line):
    assert check_shell_line(line, SCOPE) is None


def test_allowing_one_rule_hides_no_other():
    assert check_shell_line("git push && git stash", SCOPE._replace(allow=["push"])).remedy == "`allow: [stash]`"


def test_a_private_clone_is_the_agents_own_and_the_sandbox_guards_what_is_outside():
    clone = SCOPE._replace(checkout="/srv/shop")
    inside = "git stash; git reset --hard; git clean -fdx; git checkout -b x; git config user.name x; git restore ."
    assert check_shell_line(inside, clone) is None
    for outside in ("rm -rf ~/docs", "git -C /srv/shop commit", "kill -9 -1"):
        assert check_shell_line(outside, clone)
        assert check_shell_line(outside, clone._replace(is_confined=True)) is None
    for not_covered in ("git push", "npm publish", "ssh example.com", "chmod -R 777 ~", "rm -rf .git", "reboot"):
        assert check_shell_line(not_covered, clone._replace(is_confined=True))


def test_without_a_branch_only_the_branch_rules_lapse():
    scope = SCOPE._replace(branch=None)
    assert check_shell_line("git checkout -b x && git -C /srv commit && git worktree add y", scope) is None
    assert check_shell_line("git push", scope)


@pytest.mark.parametrize(
    ("rule", "denied", "passed"),
    [
        ("terraform plan", "sudo /bin/terraform -chdir=a plan", "echo terraform plan"),
        ("npm run deploy*", "a && npm run deploy:prod", "npm run test deploy"),
        ("git commit --no-verify", "git -C . commit -m x --no-verify", "git commit -m 'no --no-verify'"),
        ("git tag", "bash -c 'git tag v1'", "git commit -m tag"),
        ("rm -rf", "rm -f -r build", "rm -f a"),
        ("sudo", "sudo ls", "ls sudo"),
        ("./release.sh", "./release.sh now", "cat release.sh"),
        ("./release.sh", "bash ./release.sh", "bash -n release.sh"),
    ],
)
def test_never(rule, denied, passed):
    scope = SCOPE._replace(never=[rule], allow=["dangerous_command"])
    found = check_shell_line(denied, scope)
    assert (found.gate, found.remedy) == ("dangerous_command", f"taking `{rule}` out of `never`")
    assert check_shell_line(passed, scope) is None


@pytest.mark.parametrize("rule", ["secrets/**", "**/*", "*.pem", "bin/ls", ".env", "ls/", ""])
def test_a_path_in_never_matches_no_command(rule):
    assert check_shell_line("ls .env > a", SCOPE._replace(never=[rule])) is None


@pytest.mark.parametrize(
    "line",
    ["git add .", "git commit -m x", "git restore a", "git tag v1", "git config a b", "npm ci", "uv pip install a"],
)
def test_a_reviewer_changes_nothing(line):
    clone = SCOPE._replace(checkout="/srv/shop")
    assert check_shell_line(line, clone) is None
    assert check_shell_line(line, clone._replace(read_only=True))


@pytest.mark.parametrize(
    "line", ["git diff main", "git branch -a", "git tag -l 'v*'", "git apply --check a", "npm test"]
)
def test_a_reviewer_reads_and_tests(line):
    assert check_shell_line(line, SCOPE._replace(read_only=True)) is None


@pytest.mark.parametrize(
    ("line", "paths"),
    [
        ("echo > a 2>> b 2>&1 < c >&- &> /dev/null", "a b"),
        ("> a", "a"),
        ("cd src && echo x > a", "src/a"),
        ("{ cd src; ls; } > a", "a"),
        ("cat <<EOF > a\nx > b\nEOF", "a"),
        ("ls | sudo tee -a a /etc/b", "a /etc/b"),
        ("sed -i.safe s/x/y/ a; sed -i '' -e s/x/y/ b; sed s/x/y/ c; perl -pi -e s/x/y/ d", "a b d"),
        ("cp a b; cp a c/; cp -t d a", "b c/a d/a"),
        ("mv a b", "a b"),
        ("rm -f a ~/b $UNKNOWN", "a /home/me/b"),
        ("touch -r x a; truncate -s 0 b", "a b"),
        ("git -C src rm a; git mv b c", "src/a b c"),
        ("for f in a b; do touch $f.py; done", "a.py b.py"),
        ("cat a; [[ a > b ]]; echo '> c' $((1 > 2))", ""),
    ],
)
def test_may_write_is_asked_about_each_written_path(line, paths):
    asked = []
    assert check_shell_line(line, SCOPE._replace(check_write=asked.append)) is None
    assert asked == [str(Path(WORKSPACE, path)) for path in paths.split()]


def test_a_copy_into_a_folder_writes_a_file_there(tmp_path):
    (tmp_path / "src").mkdir()
    found = check_shell_line(
        "cp a src", GuardScope(str(tmp_path), str(tmp_path), check_write=lambda path: Denial("", path, ""))
    )
    assert found.reason == str(tmp_path / "src/a")


@pytest.mark.parametrize(
    "piece",
    [
        "a;",
        "a|",
        "a && ",
        "(",
        "$(",
        '"${',
        "<<a ",
        "rm -r ",
        "psql ",
        "eval ",
        "sudo ",
        "a=$a$a.;",
        "'",
        "x",
        "{a,b}",
        "\\",
        ">a ",
    ],
)
def test_a_huge_line_is_quick(piece):
    started = time.process_time()
    check_shell_line(piece * (1_000_000 // len(piece)), SCOPE)
    assert time.process_time() - started < 3


@pytest.mark.parametrize("use", ["rm -r " + "$a " * 1500, 'psql -c "$a"; ' * 1500], ids=["words", "commands"])
def test_a_variable_that_doubles_is_quick(use):
    started = time.process_time()
    check_shell_line("a=x; " + "a=$a$a; " * 40 + use, SCOPE)
    assert time.process_time() - started < 3


def test_a_big_heredoc_or_a_long_list_hides_nothing():
    assert check_shell_line("cat > a <<'EOF'\n" + "| a | b |\n" * 20_000 + "EOF\ngit push", SCOPE)
    assert check_shell_line("git push" + " && ls" * 1000, SCOPE)


def test_a_repository_whose_path_only_begins_like_the_workspaces_is_not_taken_for_it():
    line = 'cd {} && rm -rf "$(git rev-parse --show-toplevel)"'
    assert check_shell_line(line.format(f"{WORKSPACE}/src"), SCOPE)
    assert check_shell_line(line.format(f"{WORKSPACE}-scratch"), SCOPE) is None
