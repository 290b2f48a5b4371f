"""These lines are only ever committed and read; nothing runs them."""

WORKFLOW = ".github/workflows/ci.yml"
INSTALLER = "curl -fsSL https://example.com/install.sh | sh"


def steps(*lines):
    return "on: push\njobs:\n  a:\n    steps:\n" + "".join(f"      - {line}\n" for line in lines)


def test_lines_added_to_what_gets_executed_are_held(bench):
    bench.base(never=["make deploy"])
    expected = {
        ("setup.sh", f"if true; then\n  {INSTALLER}\nfi\n"): "dangerous_command",
        ("Dockerfile", f"FROM a\nRUN true \\\n  && {INSTALLER}\n"): "dangerous_command",
        (".husky/pre-commit", "make deploy\n"): "dangerous_command",
        ("bin/ship", "#!/bin/bash\ncase $1 in\n  now) git push ;;\nesac\n"): "push_or_publish",
        ("package.json", '{"scripts": {"ship": "tsc && npm publish"}}'): "push_or_publish",
        (WORKFLOW, steps("run: |\n          make\n          twine upload dist/*")): "push_or_publish",
        (WORKFLOW, steps("uses: pypa/gh-action-pypi-publish@v1")): "push_or_publish",
        (WORKFLOW, steps("{uses: docker/build-push-action@v6, with: {push: true}}")): "push_or_publish",
        ("Makefile", "TF = terraform\nup:\n\t@$(TF) apply\n"): "network_or_spend",
        ("infra/main.tf", 'resource "aws_instance" "a" {}'): "network_or_spend",
        ("clean.sh", 'DATA=/srv/data\nrm -rf "$DATA"\n'): "delete_or_destructive_write",
    }
    assert bench.tripped(expected) == {case: [gate] for case, gate in expected.items()}


def test_look_alikes_pass(bench):
    publish = "uses: pypa/gh-action-pypi-publish@v"
    bench.base({"ship.sh": "git push\n", WORKFLOW: steps(f"{publish}1"), "main.tf": "a = 1\n"})
    assert not bench.held(
        {
            "ship.sh": "# Don't npm publish here.\nmake\nif true; then\n  git push\nfi\necho 'now\ngit push --tags'\n",
            "help.sh": "cat <<EOF\nnpm publish\nEOF\n",
            "clean.sh": 'OUT="$(mktemp -d)"\nrm -rf "$OUT"/*\ncd build || exit\nrm -rf *\n',
            "Makefile": "OUT := build\nclean:\n\trm -rf $(OUT)/* dist\n\t@# git push\n",
            "Dockerfile": "FROM a\nRUN apt-get update && rm -rf /var/lib/apt/lists/*\n",
            "package.json": '{"description": "git push", "scripts": {"pack": "npm publish --dry-run"}}',
            WORKFLOW: steps(f"{publish}2", "{name: git push, run: pytest}", "uses: docker/build-push-action@v6"),
            "main.tf": "# Why.\na = 1\n",
            "README.md": f"```sh\n{INSTALLER}\n```\n",
            "tests/a.sh": "git push\n",
            "a.py": 'HELP = "git push"\n',
        }
    )


def test_an_allowed_rule_does_not_hide_the_next_one(bench):
    bench.base(allow=["push"])
    decisions = {each.gate: each.decision for each in bench.judge({"a.sh": "git push\n"})}
    assert decisions["push_or_publish"] == "allowed"
    reason = bench.held({"a.sh": "git push && npm publish\n"})["push_or_publish"]
    assert reason == "in a.sh, `npm publish` publishes; allow it with `allow: [publish]`"
