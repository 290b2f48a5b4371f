"""Classifies files as tests, documentation or generated, mostly by their paths."""

import re

from lanes.util.globs import matches

_TEST_FOLDER = re.compile(r"(?:^|/)(?:tests?|specs?|__tests__|testdata|fixtures|__fixtures__|e2e)/", re.IGNORECASE)
_TEST_NAME = re.compile(
    r"(?:^|/)(?:test_[^/]*|tests?\.(?:py|[cm]?[jt]s|rb)|[^/]*(?:[._-](?:test|spec)|[a-z]Tests?)\.\w+|[^/]*\.bats)$"
)
_NOT_CODE = re.compile(r"\.(?:md|mdx|markdown|rst|adoc|txt|json|ya?ml|toml)$", re.IGNORECASE)
_DOC = re.compile(r"^(?:docs?|documentation)/|\.(?:md|mdx|markdown|rst|adoc|txt)$", re.IGNORECASE)
_LOCKS = ("*.lock", "*.lockb", "*.lockfile", "*-lock.json", "*-lock.yaml", "*.lock.*", "npm-shrinkwrap.json", "go.sum")
_GENERATED = (
    *("*.snap", "*.ambr", "*.golden", "__snapshots__/**", "*-snapshots/**", "*_snapshot.json", "Package.resolved"),
    *("*.min.js", "*.min.css", "*.js.map", "*.css.map", "*_pb2.py", "*_pb2.pyi", "*_pb2_grpc.py", "*.pb.*"),
    *("*.generated.*", "*.gen.*", "*_generated.*", "*.g.dart", "generated/**", "__generated__/**", "pylock.toml"),
)
_GENERATED_MARK = re.compile(
    r"^\W*(?:@generated\b|(?:code |this file (?:is|was|has been) )?(?:auto-?|automatically )generated\b"
    r"|.*\bgenerated\b.*\bdo not (?:edit|modify))",
    re.IGNORECASE | re.MULTILINE,
)


def in_any_folder(*globs: str) -> tuple[str, ...]:
    """Return the globs extended to match in any folder."""
    return tuple(f"**/{glob}" for glob in globs)


CI_FILES = (  # those in YAML
    *(".github/workflows/*.yml", ".github/workflows/*.yaml", ".gitea/workflows/*", ".forgejo/workflows/*"),
    *(".gitlab/**.yml", ".circleci/*.yml", ".buildkite/*.yml", ".travis.yml", ".drone.yml", ".woodpecker.yml"),
    *in_any_folder("action.yml", "action.yaml", "*.gitlab-ci.yml", "azure-pipelines.yml", "bitbucket-pipelines.yml"),
)


def file_name(path: str) -> str:
    return path.rpartition("/")[2]


def has_test_name(path: str) -> bool:
    """Return whether the file is named like a test, unlike a helper or a runner that is only in a test folder.

    A document or a settings file, such as api-spec.md or tsconfig.test.json, counts only in a test folder.
    """
    return bool(_TEST_NAME.search(path) and (_TEST_FOLDER.search(path) or not _NOT_CODE.search(path)))


def is_test(path: str) -> bool:
    """Return whether the file is named like a test or is in a test folder."""
    return has_test_name(path) or bool(_TEST_FOLDER.search(path))


def is_doc(path: str) -> bool:
    return bool(_DOC.search(path))


def is_generated(path: str, text: str = "") -> bool:
    """Return whether the file is a lock file or is generated, going by its path or a marker at the start of `text`."""
    return matches(path, _GENERATED_GLOBS) or bool(_GENERATED_MARK.search(text[:500]))


_GENERATED_GLOBS = in_any_folder(*_LOCKS, *_GENERATED)
