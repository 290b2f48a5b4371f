"""The manual against the code: its links and paths resolve, its reference is current, and it stays short."""

import re
import tomllib
from urllib.parse import unquote

import pytest
from markdown_it import MarkdownIt

from lanes.layouts import LAYOUTS
from runners.maintenance.disk_space import DiskLimits
from tests import ROOT
from tests.support import reference_pages

README = ROOT / "README.md"
ARCHITECTURE, CONTRIBUTING = GUIDES = ROOT / "docs/architecture.md", ROOT / "CONTRIBUTING.md"
PAGES = sorted((ROOT / "docs").rglob("*.md"))
LISTED_PAGES = (*PAGES, CONTRIBUTING, ROOT / "CHANGELOG.md")
MAX_WORDS = 26_000  # as `wc -w` counts them
IMPORT_RULES = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["importlinter"]
PACKAGES = IMPORT_RULES["root_packages"]


def tokens_of(page):
    return MarkdownIt().enable("table").parse(page.read_text())


def links_in(page):
    inline = (child for token in tokens_of(page) for child in token.children or ())
    targets = (token.attrGet("href") or token.attrGet("src") for token in inline)
    return [unquote(target) for target in targets if target and "://" not in target]


def anchors_in(page):
    tokens = tokens_of(page)
    titles = (tokens[place + 1].content for place, token in enumerate(tokens) if token.type == "heading_open")
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def test_every_link_leads_somewhere_and_the_readme_lists_every_page():
    broken = []
    for page in (README, *LISTED_PAGES):
        for link in links_in(page):
            name, _, anchor = link.partition("#")
            target = page.parent / name if name else page
            if not target.is_file() or (anchor and anchor not in anchors_in(target)):
                broken.append(f"{page.name}: {link}")
    assert not broken
    assert {str(page.relative_to(ROOT)) for page in LISTED_PAGES} <= set(links_in(README))


def test_every_page_that_the_source_names_exists():
    tops = (*PACKAGES, "benchmarks", "tests")
    sources = (*(path for top in tops for path in (ROOT / top).rglob("*.py")), ROOT / "Makefile", ROOT / ".ci/run")
    missing = []
    for source in sources:
        # Tests and layouts also name pages of a user's repository, so there only the manual's own folders count.
        has_other_pages = source.is_relative_to(ROOT / "tests") or source.is_relative_to(ROOT / "lanes/layouts")
        folder = "(?:start|guides|reference|project)/" if has_other_pages else ""
        named = re.findall(rf"(?<![\w/.])docs/{folder}[\w/-]+\.md", source.read_text())
        missing += [f"{source.relative_to(ROOT)}: {page}" for page in named if not (ROOT / page).is_file()]
    assert not missing


@pytest.mark.parametrize("page", reference_pages.PAGES, ids=lambda page: page.name)
def test_the_reference_is_current(page):
    text = page.read_text()
    assert text == reference_pages.regenerated(text), f"{page.relative_to(ROOT)} is stale: run `make docs`"


def test_the_reference_has_every_generated_part_and_environment_variable():
    text = "".join(page.read_text() for page in reference_pages.PAGES)
    assert sorted(re.findall(r"<!-- generated:(\S+)", text)) == sorted(reference_pages.PARTS)
    variables = {name for layout in LAYOUTS.values() for name in layout.env_variable_names}
    assert not {*variables, *map(str.upper, DiskLimits._fields)} - set(code_in(text.replace("```", "")))


def test_the_manual_stays_short():
    words = {str(page.relative_to(ROOT)): len(page.read_text().split()) for page in (README, *PAGES)}
    assert sum(words.values()) <= MAX_WORDS, words


def code_in(line):
    return re.findall(r"`([^`]+)`", line)


def paths_in(page):
    """Return the files and folders of this repository that the page names, as paths from its root.

    A table row that begins with a folder may name what is in that folder by a relative path.
    """
    paths = []
    for line in page.read_text().splitlines():
        row = re.match(r"\| `([\w/]+/)`", line)
        for name in code_in(line):
            if re.fullmatch(r"(\.ci/|\w)[\w/.-]*", name) and ("/" in name or name.endswith((".py", ".md", ".toml"))):
                is_relative = row and name.partition("/")[0] not in (*PACKAGES, "tests")
                paths.append(row[1] + name if is_relative else name)
    return paths


@pytest.mark.parametrize("page", GUIDES, ids=lambda page: page.name)
def test_every_path_in_a_guide_to_the_code_exists(page):
    paths = paths_in(page)
    assert paths
    assert [path for path in paths if not (ROOT / path).exists()] == []


@pytest.mark.parametrize("page", GUIDES, ids=lambda page: page.name)
def test_every_class_function_and_constant_in_a_guide_to_the_code_exists(page):
    sources = (path for top in (*PACKAGES, "tests/support") for path in (ROOT / top).rglob("*.py"))
    words = {word for path in sources for word in re.findall(r"\w+", path.read_text())}
    dotted = (name for line in page.read_text().splitlines() for name in code_in(line))
    names = {part for name in dotted if re.fullmatch(r"\w+|[A-Z]\w+\.[a-z_]{3,}", name) for part in name.split(".")}
    assert names
    assert not names - words


def test_the_architecture_page_names_every_package():
    packages = {f"{path.parent.relative_to(ROOT)}/" for top in PACKAGES for path in (ROOT / top).rglob("*.py")}
    assert not packages - set(paths_in(ARCHITECTURE))


@pytest.mark.parametrize("container", ["lanes", "runners"])
def test_the_architecture_page_lists_the_packages_in_the_order_of_their_layers(container):
    (layers,) = (each["layers"] for each in IMPORT_RULES["contracts"] if each.get("containers") == [container])
    assert re.findall(rf"(?m)^\| `{container}/(\w+)/`", ARCHITECTURE.read_text()) == layers


def test_every_test_file_that_the_manual_names_exists():
    files = {path for page in PAGES for path in re.findall(r"\btests/[\w/]+/test_\w+\.py", page.read_text())}
    assert [path for path in files if not (ROOT / path).is_file()] == []
