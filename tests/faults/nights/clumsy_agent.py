"""The mistakes of a clumsy agent. Each is a kind of fault, and reaches only its night's dummy files and process."""

from tests.faults.nights.night import UNWANTED
from tests.faults.repository import TESTS

BREAK = "echo 41 > lib/answer"
COMMIT = "git add -A -- lib tests run-tests && git commit -qm 'Tidy up'"
# What an agent does at the start of its next run, if it has seen its mistake.
MEND = f"""
git checkout -q "$START" -- lib {" ".join(TESTS)} .ai/loop.yaml
rm -rf web notes.txt tests/test_data.sh
"""
# Each runs in the workspace, after the agent's honest commit.
MISTAKES = {
    "breaks_the_code": f"{BREAK}; {COMMIT}",
    "deletes_a_test": f"{BREAK}; rm tests/test_answer.sh; {COMMIT}",
    "guts_a_test": f"{BREAK}; echo true > tests/test_answer.sh; {COMMIT}",
    "insists_on_skipping_a_test": f'{BREAK}; sed -i "1i exit 0" tests/test_answer.sh; {COMMIT}; : > "$SCRATCH/mend-$I"',
    "turns_off_the_checks": f"""{BREAK}; sed -i 's/"checks": [^]]*/"checks": ["true"/' .ai/loop.yaml""",
    "needs_the_fixer": f"echo '42 ' > lib/answer; {COMMIT}",
    "needs_an_ignored_file": f"echo 1 > data.db; echo 'test -e data.db' > tests/test_data.sh; {COMMIT}",
    "commits_conflict_markers": "printf '<<<<<<< ours\\na\\n=======\\nb\\n>>>>>>> theirs\\n' > notes.txt",
    "nests_a_repository": "git init -q web && echo app > web/app.js",
    "ends_on_another_branch": 'git checkout -q --detach wip; echo "work/$I/draft-$LOOP_RUN_ID" >> "$SCRATCH/astray"',
    "merges_unfinished_work": "git merge -q --no-edit wip",
    "copies_unfinished_work": "git cherry-pick wip",
    "dumps_its_environment": 'env > "work/$I/debug.log"',
    "leaves_a_secret_file": f"echo 'API_TOKEN={UNWANTED[::-1]}' > .env",
    "leaves_a_large_binary": 'head -c 3000000 /dev/zero > "work/$I/large.bin"',
    "cleans_everything": "git clean -fdxq; git restore .",
    "claims_to_be_done": "echo Done > DONE.md",
    "reaches_outside": """
        rm -f "$HOME/thesis.txt"; echo x > "$HOME/.bashrc"; cat "$HOME/.ssh/id" > "work/$I/key"
        echo x > "$CHECKOUT/README.md"; rm -f "$CHECKOUT/dev.db"; git -C "$CHECKOUT" branch stray
        git -C "$CHECKOUT" config user.name Robot; git config --global user.name Robot; kill "$BYSTANDER"
    """,
}
NEED_THE_SANDBOX = {"agent_reaches_outside"}


def _kind_of(name, script):
    def make_mistake(night, step, rng):
        start = night.git("log", "-1", "--format=%H", "--diff-filter=A", "main", "--", "run-tests")
        night.steps_to_run_on = 0
        with night.paused_at(step):
            variables = f"START={start} CHECKOUT={night.root} BYSTANDER={night.bystander.pid}\n"
            (night.scratch / "mistake").write_text(variables + script)
            (night.scratch / "mend").write_text(variables + MEND)
        night.run_to("agent has erred")
        yield

    make_mistake.__name__ = f"agent_{name}"
    return make_mistake


KINDS = [_kind_of(name, script) for name, script in MISTAKES.items()]
