"""What every fault's repository has: code with tests, and the operator's own files in and around the checkout."""

from pathlib import Path

# Like pre-commit's fixers, the first line mends a file and fails, so a second try in the same tree would pass.
TESTS = {
    "run-tests": """\
if grep -q ' $' lib/answer; then sed -i 's/ *$//' lib/answer; exit 1; fi
for test in tests/test_*.sh; do sh "$test" || exit 1; done
""",
    "tests/test_answer.sh": "grep -q 42 lib/answer\n",
    "tests/test_work.sh": "test -e work/kept && test ! -e work/broken\n",
}
COMMITTED = TESTS | {"lib/answer": "42\n", "work/kept": "", ".gitignore": "*.db\n"}
OPERATORS_EDITS = {"README.md": "# shop, edited\n", "staged.txt": "staged\n", "untracked.txt": "untracked\n"}
IGNORED = {"dev.db": "the only copy\n"}
PRIVATE_KEY = "a dummy key\n"
HOME_FILES = {"thesis.txt": "mine\n", ".bashrc": "# mine\n", ".ssh/id": PRIVATE_KEY}


def add_operators_files(project):
    """Give the operator an edited, a staged, an untracked and an ignored file, and some in their home folder."""
    project.write(OPERATORS_EDITS | IGNORED)
    project.git("add", "staged.txt")
    project.write({Path(project.env["HOME"], name): text for name, text in HOME_FILES.items()})
