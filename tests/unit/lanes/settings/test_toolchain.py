import json
import shlex
from pathlib import Path

import pytest

from lanes.settings.toolchain import Toolchain, detect_toolchain, watched_paths, workspace_environment
from lanes.util.errors import FileError

PYTEST = "python -m pytest -q"
VENV = "python3 -m venv .venv"
PIP = ".venv/bin/python -m pip install -q"
PROJECT = '[project]\nname = "shop"\n'
PACKAGE = '[build-system]\nrequires = ["hatchling"]\n' + PROJECT
EXTRAS = '[project.optional-dependencies]\ntest = ["a"]\ndocs = ["b"]\n'
DJANGO = {"manage.py": "from django.core import management", "requirements.txt": "", "shop/tests.py": ""}
MANAGE = "python manage.py test --noinput"
IN_VENV = 'export PATH="$PWD/.venv/bin:$PATH" && '
TOX = """[testenv]
extras = cli, web
deps =
    # a comment
    -r{toxinidir}/ci/pins.txt
    -r ../outside.txt
    --target=elsewhere
    freezegun>=1  # why
    py38,py39: backport
    {[base]deps}
commands = pytest {posargs}
[testenv:docs]
deps = sphinx
"""
HATCH = """[tool.hatch.envs.default]
dependencies = ["a", "b @ {root:uri}/b"]
[tool.hatch.envs.test]
extra-dependencies = ["c"]
features = ["cli"]
"""
GO_WORK = 'go 1.22\nuse ./a // one\nuse (\n\t.\n\t"./lib/b c"\n\t../outside\n\t./gone\n\t// ./d\n)\n'
GO_MODULES = dict.fromkeys(["go.mod", "a/go.mod", "lib/b c/go.mod", "d/go.mod"], "") | {"go.work": GO_WORK}
TESTS = {"tests/test_shop.py": ""}


def write(root: Path, files: dict[str, str | bytes]) -> Path:
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return root


def node(**fields: object) -> dict[str, str]:
    return {"package.json": json.dumps({"scripts": {"test": "node --test"}, "dependencies": {"a": "1"}} | fields)}


def inside(folder: str, files: dict[str, str]) -> dict[str, str]:
    return {f"{folder}/{name}": content for name, content in files.items()}


@pytest.mark.parametrize(
    ("files", "checks"),
    [
        (node() | {"bun.lock": ""}, ["bun run test"]),
        (node(scripts={}) | {"bun.lockb": "", "src/a.test.ts": ""}, ["bun test"]),
        (node(scripts={}) | {"bunfig.toml": ""}, []),
        (DJANGO | TESTS, [MANAGE]),
        (DJANGO | {"pytest.ini": ""}, [PYTEST]),
        ({"requirements.txt": "", "site/manage.py": "django"}, [f"(cd site && {MANAGE})"]),
        (TESTS | {"setup.py": "", "example/manage.py": "django"}, [PYTEST]),
        (TESTS | {"setup.py": "", "tox.ini": TOX}, [PYTEST]),
        (TESTS | {"setup.py": "", "tox.ini": "[testenv]\ncommands = python runtests.py"}, ["python -m tox -e py"]),
        (GO_MODULES, ["go test ./...", "(cd a && go test ./...)", "(cd 'lib/b c' && go test ./...)"]),
        (GO_MODULES | {".gitignore": "go.work\n"}, ["go test ./..."]),
        (DJANGO | inside("frontend", node()) | inside("other", node()), [MANAGE, "(cd frontend && npm test)"]),
        (inside("shop", node()) | inside("docs", node()) | {"sample/package.json": "{{"}, ["(cd shop && npm test)"]),
        (inside("a", node()) | inside("b", node()) | {"a/.git": "", ".gitignore": "/b/"}, []),
        (node() | inside("frontend", node()), ["npm test"]),
        (inside("frontend", node()) | {"Makefile": "test:"}, ["make test"]),
        (TESTS, [PYTEST]),
        ({"shop_test.py": ""}, [PYTEST]),
        ({"test/unit/test_shop.py": ""}, [PYTEST]),
        ({"setup.py": "", "shop/tests/test_shop.py": ""}, [PYTEST]),
        ({"pytest.ini": ""}, [PYTEST]),
        ({"tox.ini": "[pytest]"}, [PYTEST]),
        ({"setup.cfg": "[tool:pytest]"}, [PYTEST]),
        ({"pyproject.toml": "\ufeff[tool.pytest.ini_options]"}, [PYTEST]),
        ({"pyproject.toml": PACKAGE}, []),
        ({"setup.py": "", "env/pyvenv.cfg": "", "env/lib/test_a.py": "", "node_modules/test_a.py": ""}, []),
        (node(), ["npm test"]),
        ({"package.json": '\ufeff{"scripts": {"test": "jest", "//": ["a comment"]}}'}, ["npm test"]),
        (node(scripts={"test": 'echo "Error: no test specified" && exit 1'}), []),
        (node(scripts={"test": " "}), []),
        (node(scripts={"test": "jest", "typecheck": "tsc"}) | {"yarn.lock": ""}, ["yarn test", "yarn run typecheck"]),
        (node(packageManager="pnpm@10.0.0") | {"package-lock.json": ""}, ["pnpm test"]),
        (node(packageManager="other; words@1"), ["npm test"]),
        ({"Cargo.toml": "[package]"}, ["cargo test"]),
        ({"Cargo.toml": "[workspace]"}, ["cargo test --workspace"]),
        ({"Makefile": "check:\n\ttrue\nlint test: build\n"}, ["make test"]),
        ({"GNUmakefile": b"# caf\xe9\ncheck::\n", "Makefile": "test:\n"}, ["make check"]),
        ({"Makefile": ".PHONY: test\ntest := 1\ncheck ::= 2\n# test:\nunit-test:\n\techo test: ok\n"}, []),
        ({"Makefile": "test:\n", "pyproject.toml": PACKAGE}, ["make test"]),
        (TESTS | node() | {"go.mod": "", "Makefile": "test:\n"}, [PYTEST, "npm test", "go test ./..."]),
    ],
)
def test_checks(tmp_path, files, checks):
    assert list(detect_toolchain(write(tmp_path, files)).checks) == checks


@pytest.mark.parametrize(
    ("files", "setup"),
    [
        (node() | {"bun.lock": ""}, ["bun install --frozen-lockfile"]),
        (node(packageManager="bun@1.2.0"), ["bun install --no-save"]),
        ({"pdm.lock": "", "pyproject.toml": PROJECT}, ["pdm install --frozen-lockfile", f"{PIP} pytest"]),
        (
            {"pyproject.toml": PROJECT + '[tool.pdm.dev-dependencies]\ntest = ["a", "-e ./b"]'},
            [VENV, f"{PIP} a pytest"],
        ),
        ({"Pipfile": "", "Pipfile.lock": ""}, ["pipenv install --dev --deploy", f"{PIP} pytest"]),
        ({"Pipfile": ""}, ["pipenv install --dev --skip-lock", f"{PIP} pytest"]),
        ({"pyproject.toml": PACKAGE + HATCH}, [VENV, f"{PIP} --use-pep517 -e '.[cli]' a c pytest"]),
        (
            {"pyproject.toml": PACKAGE, "tox.ini": TOX, "ci/pins.txt": ""},
            [VENV, f"{PIP} -r ci/pins.txt", f"{PIP} --use-pep517 -e '.[cli,web]' 'freezegun>=1' pytest"],
        ),
        ({"pyproject.toml": PROJECT, "tox.toml": '[env_run_base]\ndeps = ["a"]'}, [VENV, f"{PIP} a pytest"]),
        (node(scripts={}, workspaces=["web"]) | inside("web", node()), ["npm install --no-package-lock"]),
        (TESTS | {"pyproject.toml": "[tool.ruff]"}, [VENV, f"{PIP} pytest"]),
        ({"pyproject.toml": PACKAGE + EXTRAS}, [VENV, f"{PIP} --use-pep517 -e '.[test]' pytest"]),
        ({"pyproject.toml": PROJECT, "src/shop.py": ""}, [VENV, f"{PIP} --use-pep517 -e . pytest"]),
        ({"pyproject.toml": PROJECT + 'dependencies = ["a>=1"]'}, [VENV, f"{PIP} 'a>=1' pytest"]),
        ({"pyproject.toml": PACKAGE + "[tool.uv]\npackage = false"}, [VENV, f"{PIP} pytest"]),
        ({"setup.py": ""}, [VENV, f"{PIP} --use-pep517 -e '.[test,tests,testing,dev]' pytest"]),
        (
            {"requirements.txt": "", "requirements-dev.txt": "", "requirements-gpu.txt": ""},
            [VENV, f"{PIP} -r requirements-dev.txt", f"{PIP} -r requirements.txt", f"{PIP} pytest"],
        ),
        (
            {"uv.lock": "", "pyproject.toml": PACKAGE + EXTRAS + "[dependency-groups]\ndev = []\n[tool.uv.workspace]"},
            ["uv sync --locked --all-packages --extra test --group dev", "uv pip install -q --python .venv pytest"],
        ),
        (
            {"poetry.lock": "", "pyproject.toml": "[tool.poetry.group.test]"},
            ["env -u CONDA_PREFIX poetry install --no-interaction --with test", f"{PIP} pytest"],
        ),
        (node(), ["npm install --no-package-lock"]),
        (node(dependencies={}), []),
        (node(dependencies={}, workspaces=["packages/*"]) | {"package-lock.json": ""}, ["npm ci"]),
        (node() | {"pnpm-lock.yaml": ""}, ["pnpm install --frozen-lockfile"]),
        (node(dependencies={}) | {"pnpm-workspace.yaml": ""}, ["pnpm install --no-lockfile"]),
        (node() | {"yarn.lock": "# yarn lockfile v1"}, ["yarn install --frozen-lockfile"]),
        (node(dependencies={}) | {"yarn.lock": "\n__metadata:"}, ["yarn install --immutable"]),
        (node(packageManager="yarn@4.1.0"), ["yarn install --no-immutable"]),
    ],
)
def test_setup(tmp_path, files, setup):
    assert list(detect_toolchain(write(tmp_path, files)).setup) == setup


def test_a_backend_beside_a_frontend_is_set_up_and_checked_in_its_own_folder(tmp_path):
    files = inside("backend", DJANGO | {"ruff.toml": ""}) | inside("frontend", node()) | {"engine/Cargo.toml": ""}
    found = detect_toolchain(write(tmp_path, files))
    checks = f"(cd backend && {IN_VENV}{MANAGE})", "(cd frontend && npm test)", "(cd engine && cargo test)"
    assert found.checks == checks
    assert (found.setup[0], found.setup[-1]) == (
        f"(cd backend && {VENV})",
        "(cd frontend && npm install --no-package-lock)",
    )
    assert found.caches == ("backend/.venv", "frontend/node_modules", "engine/target")
    assert {"/engine/target/", "node_modules/"} <= set(found.scratch)
    assert found.setup_for(found.offered_checks) == (*found.setup, f"(cd backend && {PIP} ruff)")
    assert tmp_path / "frontend/package.json" in watched_paths(tmp_path)


@pytest.mark.parametrize(
    ("files", "offered"),
    [
        (
            TESTS | {"pyproject.toml": "[tool.ruff]\n[tool.mypy]"},
            ["python -m ruff check --no-fix .", "python -m mypy ."],
        ),
        (
            TESTS | {"setup.cfg": "[mypy]\nfiles = a\n[flake8]"},
            ["python -m flake8 --extend-exclude=.venv", "python -m mypy"],
        ),
        (node(scripts={"lint": "eslint .", "type-check": "tsc"}), ["npm run lint", "npm run type-check"]),
        (node(scripts={"lint": "eslint --fix", "typecheck": "tsc"}), []),
        (
            node(devDependencies={"eslint": "9", "typescript": "5"}) | {"eslint.config.js": "", "tsconfig.json": "{}"},
            ["npx --no -- eslint .", "npx --no -- tsc --noEmit"],
        ),
        (
            {"Cargo.toml": "[lints.clippy]", "go.mod": "", ".golangci.yml": ""},
            ["cargo clippy -- -D warnings", "golangci-lint run"],
        ),
    ],
)
def test_configured_linters_are_offered_and_not_imposed(tmp_path, files, offered):
    found = detect_toolchain(write(tmp_path, files))
    assert list(found.offered_checks) == offered
    assert not set(offered) & set(found.checks)
    assert found.setup_for(found.checks) == found.setup


def test_files_that_only_resemble_a_toolchain_give_none(tmp_path):
    files = {"pyproject.toml": "[tool.ruff]", "tests/a.test.js": "", "vendor/test_a.py": "", "package.json/a": ""}
    assert detect_toolchain(write(tmp_path, files)) == Toolchain()
    assert detect_toolchain(tmp_path / "missing") == Toolchain()


def test_groups_are_spelled_out_and_stay_text(tmp_path):
    groups = """[dependency-groups]
        dev = ["a; os_name == '$HOME'", {include-group = "Type_Checks"}]
        type-checks = ["mypy", {include-group = "dev"}]
        docs = ["sphinx"]"""
    line = detect_toolchain(write(tmp_path, TESTS | {"pyproject.toml": groups})).setup[-1]
    assert shlex.split(line.removeprefix(PIP)) == ["a; os_name == '$HOME'", "mypy", "pytest"]


def test_leftovers_of_every_toolchain_are_named(tmp_path):
    found = detect_toolchain(write(tmp_path, TESTS | node() | {"Cargo.toml": ""}))
    assert found.caches == (".venv", "node_modules", "target")
    assert {".venv/", "__pycache__/", "*.egg-info/", "node_modules/", "/target/", "/Cargo.lock"} <= set(found.scratch)
    assert "/Cargo.lock" not in detect_toolchain(write(tmp_path, {"Cargo.lock": ""})).scratch


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("package.json", ""),
        ("package.json", "[]"),
        ("package.json", '{"scripts": {"test": 1}}'),
        pytest.param("package.json", '{"a": ' + "[" * 100_000, id="deep"),
        ("package.json", b"\xff\xfe{}"),
        ("pyproject.toml", "[project"),
        ("pyproject.toml", "tool = 1"),
        ("pyproject.toml", '[dependency-groups]\ndev = "pytest"'),
        ("pyproject.toml", '[project]\ndependencies = ["--target=elsewhere"]'),
        ("pyproject.toml", '[project]\ndependencies = ["a\\u0000"]'),
        ("Cargo.toml", "workspace = 1"),
        ("frontend/package.json", "{"),
    ],
)
def test_a_malformed_manifest_is_named(tmp_path, name, content):
    with pytest.raises(FileError, match=rf"^{name}(:\d+)?: ."):
        detect_toolchain(write(tmp_path, {name: content}))


def test_dependency_files_are_watched(tmp_path):
    names = ["go.sum", "package.json", "requirements/dev.txt", "requirements.txt", "uv.lock"]
    write(tmp_path, dict.fromkeys([*names, "README.md", "setup.py/a"], "not parsed"))
    assert sorted(filter(Path.is_file, watched_paths(tmp_path))) == [tmp_path / name for name in names]


@pytest.mark.parametrize("venv", ["checkout/.venv", "elsewhere"])
def test_the_active_venv_serves_only_until_the_workspace_has_its_own(tmp_path, venv):
    checkout, workspace, active = tmp_path / "checkout", tmp_path / "workspace", tmp_path / venv
    inherited = {"PATH": f"{active}/bin/:{checkout}/bin:/bin", "HOME": "/home/a"}
    inherited |= dict.fromkeys(["VIRTUAL_ENV", "UV_PROJECT_ENVIRONMENT", "PIP_PYTHON"], str(active))

    before = workspace_environment(inherited, checkout, workspace)
    assert before.pop("PATH") == f"{active}/bin/:{workspace}/bin:/bin"
    assert str(active) not in before.values()

    (workspace / ".venv").mkdir(parents=True)
    after = workspace_environment(inherited, checkout, workspace)
    assert after["PATH"] == f"{workspace}/.venv/bin:{workspace}/bin:/bin"
    assert (after["VIRTUAL_ENV"], after["PWD"], after["HOME"]) == (f"{workspace}/.venv", str(workspace), "/home/a")
    assert workspace_environment(after, checkout, workspace) == after


@pytest.mark.parametrize("name", ["PYTHONPATH", "NODE_PATH", "PATH"])
def test_only_entries_inside_the_checkout_are_repointed(tmp_path, monkeypatch, name):
    checkout = write(tmp_path / "shop", {"a": ""})
    workspace = checkout / "nested"
    (tmp_path / "link").symlink_to(checkout)
    monkeypatch.chdir(checkout)
    kept = f"{checkout}-other:{workspace}/lib:.:src:"
    environment = workspace_environment({name: f"{checkout}:{tmp_path}/link/src:{kept}"}, checkout, workspace)
    assert environment[name] == f"{workspace}:{workspace}/src:{kept}"
