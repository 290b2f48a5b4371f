import json

import pytest

from lanes.layouts.compounding.lane_discovery import lane_paths
from lanes.model.types import LaneSpec
from lanes.reader.ownership_overlaps import find_overlaps


@pytest.fixture
def shop(project):
    lanes = [{"name": "api", "owns": ["api/**"]}, {"name": "web", "owns": ["web/**"]}, {"name": "odd-jobs"}]
    project.commit({".ai/lanes.json": json.dumps({"lanes": lanes, "shared": ["package.json", "web/types.ts"]})})
    return project


def work(project, lane, *paths):
    project.commit(dict.fromkeys(paths, project.git("rev-parse", "HEAD")), f"Work\n\nlane: {lane}\nSigned-off-by: A")


def report(project, *args, code=0):
    return json.loads(project.cli("check-lanes", "--json", *args, code=code).stdout)


def test_commits_that_keep_to_their_paths_pass_and_those_with_no_trailer_are_listed(shop):
    work(shop, "API", "api/a", "package.json", ".ai/lanes/api/task.md", ".ai/index.md", ".ai/knowledge/K-0001.md")
    work(shop, "control", "api/a", "web/a", "LICENSE")
    work(shop, "odd-jobs", "LICENSE")
    output = shop.cli("check-lanes").stdout
    assert output.count("no trailer") == 2
    assert output.endswith("5 commits: 3 ok, 2 without a trailer\n")


def test_each_kind_of_failure(shop):
    work(shop, "ghost", "api/a")
    work(shop, "api", "LICENSE", "web/types.ts")
    work(shop, "odd-jobs", "web/a\nb")
    found = report(shop, "--range", "HEAD~3..HEAD", code=1)
    assert not found["ok"]
    assert [[(v["kind"], v["path"], v["owner"]) for v in commit["violations"]] for commit in found["commits"]] == [
        [("other_lane", "web/a\nb", "web")],
        [("unowned", "LICENSE", None), ("other_lane", "web/types.ts", "web")],
        [("unknown_lane", None, None)],
    ]
    assert "web/types.ts belongs to lane web" in shop.cli("check-lanes", code=1).stdout


def test_the_default_is_the_last_fifty_commits_that_are_no_merges(shop):
    work(shop, "api", "web/a")
    for _ in range(50):
        shop.git("commit", "--quiet", "--allow-empty", "-m", "Nothing\n\nLane: api")
    merge = shop.git("commit-tree", "-p", "HEAD", "-p", "HEAD~1", "-m", "Merge\n\nLane: ghost", "HEAD^{tree}")
    shop.git("update-ref", "HEAD", merge)
    assert [commit["result"] for commit in report(shop)["commits"]] == ["ok"] * 50


def test_the_first_commit_of_a_shallow_clone_is_skipped(shop):
    work(shop, "api", "api/a")
    shop.git("clone", "--quiet", "--depth=1", shop.root.as_uri(), str(shop.scratch / "clone"))
    assert [each["result"] for each in report(shop, "-C", str(shop.scratch / "clone"))["commits"]] == ["skipped"]


@pytest.mark.parametrize("revisions", ["nowhere..HEAD", "--all", "README.md", ""])
def test_a_bad_range_is_bad_usage(shop, revisions):
    assert "no range" in shop.cli("check-lanes", f"--range={revisions}", code=2).stderr


def test_overlapping_lanes_fail(shop):
    shop.configure(lanes={"odd-jobs": {"owns": ["api/docs/*.md"]}})
    assert report(shop, code=1)["overlaps"] == [{"lanes": ["api", "odd-jobs"], "globs": ["api/**", "api/docs/*.md"]}]


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        ("src/**", "./src/api/**", True),
        ("**/*.md", "docs/**", True),
        ("**/README.md", "README.md", True),
        ("src/a*", "src/*b", True),
        ("a?c", "a*", True),
        ("src/api/**", "src/api-docs/**", False),
        ("*.md", "docs/**", False),
        ("src/**/*.py", "src/**/*.ts", False),
        ("**/a.md", "data.md", False),
        ("a?c", "a/c", False),
    ],
)
def test_globs_overlap_when_a_path_could_match_both(one, other, expected):
    specs = [LaneSpec(name, "", lane_paths(name), (glob,)) for name, glob in (("a", one), ("b", other))]
    assert bool(find_overlaps(specs)) == bool(find_overlaps(reversed(specs))) == expected
