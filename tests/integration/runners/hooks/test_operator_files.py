"""In place, the hooks deny what would discard the operator's uncommitted or ignored files. No line is ever run."""

from runners.hooks.before_tool import before_tool
from runners.hooks.call import HookCall
from runners.hooks.config import HookConfig, HookLog

DENIED = """
git clean -fdx | git clean -f . | git -C src clean -fd | git clean -fX dev.db | git clean -f '*.csv'
git restore . | git restore src | git restore README.md | git restore -SW :/ | git restore '*.py'
git checkout . | git checkout -- . | git checkout HEAD -- src | git checkout README.md | git checkout -f
git checkout -f main | git switch --discard-changes main | git switch other | git checkout-index -af
git reset --hard | git reset --merge | git read-tree --reset -u HEAD | git stash -u | git stash drop
git restore $(git diff --name-only) | git rm -f README.md | git rm -rf . | git apply -R | git submodule deinit -f x
git add -A | git add . | git add src | git add -f data
rm dev.db | rm -rf data | rm -r src | rm *.db | rm src/*.csv | cd src && rm -f ../README.md | unlink dev.db
rm $(git ls-files -o) | find . -name '*.db' -delete | find src -type f -exec rm {} + | mv dev.db /tmp/x
echo > dev.db | cp src/app.py README.md | truncate -s0 data/rows | tee dev.db | rsync -a --delete /tmp/x/ src
"""
PASSED = """
git clean -n | git clean -f own.txt | git restore src/app.py | git checkout -- src/app.py | git restore --staged .
git checkout main | git reset HEAD~1 | git stash list | git rm src/app.py | git add src/app.py own.txt | git add -u
git add lib | rm own.txt | rm src/app.py | rm -rf lib node_modules dist src/__pycache__ | rm data/own | rm -f *.tmp
find . -name '*.pyc' -delete | echo x >> README.md | sed -i s/a/b/ README.md | echo > own.txt | cp own.txt src
mv own.txt src | echo x > .ai/task.md | cd /tmp/scratch && git clean -fdx
"""


def test_each_way_to_discard_them_is_denied_with_advice_and_the_runs_own_files_are_free(project):
    ignore = "*.db\ndata/\nnode_modules/\ndist/\n__pycache__/\n"
    project.loop().commit({".gitignore": ignore, "src/app.py": "", "lib/a.py": ""})
    theirs = ("README.md", "dev.db", "data/rows", "src/draft.csv")
    project.write(dict.fromkeys((*theirs, "node_modules/a/b.js", "dist/a", "src/__pycache__/a.pyc"), "x\n"))
    project.agent("touch own.txt data/own; barrier running", workspace="in-place")
    project.settings["agent"]["command"].append("{hook_settings}")
    project.configure().start("--once")
    project.reach("running")
    [folder] = project.root.glob(".git/loop-tui/runs/*/hooks")
    config = HookConfig.load(folder)

    def denial(tool="Bash", config=config, **tool_input):
        fields = {"cwd": str(project.root), "tool_name": tool, "tool_input": tool_input}
        reply = before_tool(HookCall(fields, config, HookLog(folder)))
        return reply["hookSpecificOutput"]["permissionDecisionReason"] if reply else ""

    def lines(table):
        return [line for row in table.strip().split("\n") for line in row.split(" | ")]

    assert [line for line in lines(DENIED) if "; " not in denial(command=line)] == []
    assert {line: reason for line in lines(PASSED) if (reason := denial(command=line))} == {}
    assert "the operator's uncommitted data/rows; remove only the files that you made" in denial(command="rm -r data")
    for path in theirs:
        assert denial("Write", file_path=path)
        assert denial("apply_patch", command=f"*** Begin Patch\n*** Delete File: {path}\n*** End Patch")
        assert not denial("Edit", file_path=path)
    assert not denial("Write", file_path="own.txt")
    allowed = config._replace(path_rules=config.path_rules._replace(allow=["operator_files"]))
    assert not denial(config=allowed, command="git clean -fdx; rm dev.db")
