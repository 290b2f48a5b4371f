"""Reports from the real Jest, Vitest and node:test."""

import json
from pathlib import Path

from tests.support.programs import require
from tests.support.reported_checks import ReportedCheck, tool

INNER = "require('node:test')('inner', () => {});"
KINDS = """
    describe("group", () => {
      it("twice", () => {});
      it("twice", () => {});
      it("fails", () => { throw new Error("wrong sum"); });
      it.skip("skipped", () => {});
      it.todo("later");
    });
    it("starts a runner", () => {
      if (process.env.NODE_OPTIONS !== "--no-deprecation") throw new Error(process.env.NODE_OPTIONS);
      execFileSync(process.execPath, ["inner.cjs"]);
    });
"""


def project(tmp_path, files):
    programs = [Path(require("node")).parent, tool("node_modules/.bin")]
    files = {"inner.cjs": INNER, "package.json": "{}", **files}
    return ReportedCheck(tmp_path, files, programs, NODE_OPTIONS="--no-deprecation", TMPDIR=str(tmp_path))


def kinds_in(file):
    return {
        f"{file}::group > twice": "passed",
        f"{file}::group > twice #2": "passed",
        f"{file}::group > fails": "failed",
        f"{file}::group > skipped": "skipped",
        f"{file}::group > later": "skipped",
        f"{file}::starts a runner": "passed",
    }


def test_jest_behind_npm_keeps_the_projects_reporter(tmp_path):
    tool("node_modules/jest")
    settings = {"scripts": {"test": "jest -i"}, "jest": {"reporters": ["./own.cjs"], "transform": {}}}
    files = {
        "package.json": json.dumps(settings),
        "own.cjs": "module.exports = class { onRunComplete() { console.log('own reporter'); } };",
        "a.test.js": "const { execFileSync } = require('child_process');"
        + KINDS
        + "it.failing('x', () => { throw 1; });",
        "b.test.js": "require('gone');",
    }
    check = project(tmp_path, files)
    states = check.run("npm test --no-update-notifier")
    assert states == {**kinds_in("a.test.js"), "a.test.js::x": "skipped", "b.test.js": "failed"}
    assert (check.status, check.report.runners, check.new_files) == (1, {"jest"}, set())
    assert "own reporter" in check.output
    assert "wrong sum" in check.tests["a.test.js::group > fails"].message

    check.write({"b.test.js": "it('exits', () => process.exit(0));"})
    assert check.run("jest -i b.test.js") == {}
    assert (check.status, check.report.runners) == (0, set())


def test_vitest_keeps_the_projects_reporter(tmp_path):
    tool("node_modules/vitest")
    files = {
        "vitest.config.mjs": "export default { test: { globals: true, cache: false, reporters: ['tap-flat'] } };",
        "a.test.mjs": "import { execFileSync } from 'child_process';" + KINDS + "it.fails('x', () => { throw 1; });",
        "b.test.mjs": "import 'gone';",
    }
    check = project(tmp_path, files)
    assert check.run("vitest run") == {**kinds_in("a.test.mjs"), "a.test.mjs::x": "skipped", "b.test.mjs": "failed"}
    assert (check.status, check.report.runners, check.new_files) == (1, {"vitest"}, set())
    assert "TAP version" in check.output


def test_node_keeps_the_projects_reporter(tmp_path):
    imports = "import { execFileSync } from 'child_process'; import { describe, it } from 'node:test';"
    check = project(tmp_path, {"a.test.mjs": imports + KINDS, "b.test.mjs": "import 'gone';"})
    states = check.run("node inner.cjs >/dev/null; node --test --test-reporter=tap")
    assert states == {**kinds_in("a.test.mjs"), "b.test.mjs": "failed", "inner.cjs::inner": "passed"}
    assert (check.status, check.report.runners, check.new_files) == (1, {"node"}, set())
    assert check.output.startswith("TAP version")

    check.write({"b.test.mjs": imports + "it('exits', () => process.exit(0));"})
    assert check.run("node --test b.test.mjs") == {}
    assert (check.status, check.report.runners) == (0, set())
