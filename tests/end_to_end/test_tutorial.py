"""The tutorial's commands, taken from its page and run with the real Claude Code CLI against a scripted model."""

import doctest
import re
import shlex
import subprocess

from markdown_it import MarkdownIt

from tests import ROOT
from tests.support.programs import require_landlock
from tests.support.project import LOOP_TUI
from tests.support.real_agents.claude import ScriptedClaude

TUTORIAL = ROOT / "docs/start/tutorial.md"
SHOP = {
    ".gitignore": "__pycache__/\n",
    "Makefile": "test:\n\tpython3 -m unittest\n",
    "shop/__init__.py": "",
    "shop/test_shop.py": "import unittest\nclass Shop(unittest.TestCase):\n    def test_it(self): import shop\n",
}
EXPORTS = {  # for each item: its format, the body of its function, and what that makes of one order
    "W-1": ("CSV", 'return "".join(f"{id},{total}\\n" for id, total in orders.items())', "7,12\n"),
    "W-2": ("JSON", 'import json\n\n    return json.dumps({"orders": orders})', '{"orders": {"7": 12}}'),
}
USAGE = {"in": 20_000, "out": 2_000}
# Times, durations and commit ids differ from one night to the next.
VARYING = re.compile(r"\b(?:\d\d:\d\d|\d+[sm]|(?=[a-f]*\d)[0-9a-f]{7,12}|(?<=--proposal )\w+)\b")


def shell_turns(command, summary):
    return [{"tools": [{"name": "Bash", "input": {"command": command}}], "usage": USAGE}, {"text": summary}]


def scripted_night():
    """Return the model's turns: the plan, a commit with a test for each item, and the last run."""
    items, turns = [], {}
    for item, (name, body, result) in EXPORTS.items():
        function, title = f"to_{name.lower()}", f"Export orders as {name}"
        items.append({"id": item, "title": title, "details": f"Add {function}(), with a test.", "depends": []})
        files = {
            f"shop/{function}.py": f"def {function}(orders):\n    {body}\n",
            f"shop/test_{function}.py": (
                f"import unittest\n\nfrom shop.{function} import {function}\n\n\nclass Export(unittest.TestCase):\n"
                f"    def test_one_order(self):\n        self.assertEqual({function}({{7: 12}}), {result!r})\n"
            ),
        }
        steps = [f"printf %s {shlex.quote(text)} > {path}" for path, text in files.items()]
        steps += ["git add -A", f"git commit -qm '{title}'", f"sed -i 's/\\[ \\] {item}:/[_] {item}:/' .ai/task.md"]
        turns[f"Add {function}()"] = shell_turns(" && ".join(steps), f"{function}() writes the orders as {name}.")
    plan = {"tools": [{"name": "StructuredOutput", "input": {"items": items}}], "usage": USAGE}
    last = shell_turns("echo 'Both formats work.' > DONE.md", "Both formats work.")
    return {"main": [plan], "Every item has landed.": last} | turns


def blocks(language):
    tokens = MarkdownIt().parse(TUTORIAL.read_text())
    return [token.content for token in tokens if token.type == "fence" and token.info == language]


def matches(shown, printed):
    """Return whether the page shows this output. On the page, `...` stands for any text."""
    shown, printed = (VARYING.sub("*", text) for text in (shown, printed))
    return doctest.OutputChecker().check_output(shown, printed, doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)


def test_each_command_of_the_tutorial_prints_what_the_page_shows(project):
    require_landlock()
    project.commit(SHOP, "Begin the shop")
    (brief,) = blocks("markdown")
    project.write({"brief.md": brief})
    steps = re.findall(r"(?m)^\$ (.*)\n((?:(?!\$ ).*\n)*)", "".join(blocks("console")))
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    wrong = []
    with ScriptedClaude(project.folder, scripted_night()) as claude:
        env = project.env | claude.env
        for command, shown in steps:
            program, *args = shlex.split(command)
            argv = claude.inside([LOOP_TUI if program == "loop-tui" else program, *args])
            done = subprocess.run(argv, cwd=project.root, env=env, text=True, timeout=120, **streams)
            if done.returncode or not matches(shown, done.stdout):
                wrong.append(f"$ {command}\n{done.stdout}(exit {done.returncode})")
            project.wait_stopped()  # the reader comes back when the agents have finished
    assert not wrong, "\n".join(wrong)
    assert project.lane()["state"] == "done"
    assert project.landed("shop/to_csv.py")
    assert project.landed("shop/to_json.py")
