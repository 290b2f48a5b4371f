"""Suggests personas that fit a repository, by the files that it tracks and the libraries that it uses."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from lanes.formats.json_edit import with_extras_blanked
from lanes.formats.personas import PersonaEntry, parse_persona_list, persona_path
from lanes.repo.own_writes import logging_writes
from lanes.repo.paths import Repo
from lanes.util.errors import FileError
from lanes.util.files import edit_text, line_end, read_bytes, read_text, write_bytes
from runners.commands.init.writer import InitWriter

MAX_PERSONAS = 6  # with more, each one's turn comes round too seldom
_MANIFEST = re.compile(
    r"(?:[^/]+/){0,2}(?:package\.json|pyproject\.toml|requirements[\w-]*\.txt|go\.mod|Cargo\.toml|Gemfile)"
)
_MAX_MANIFESTS = 30
_NOT_THE_PROJECT = re.compile(r"(?:^|/)(?:node_modules|vendor|third_party|fixtures|testdata|examples?)/")


class Specialist(NamedTuple):
    """A persona for one kind of project, and the signs of such a project."""

    name: str
    description: str
    instructions: tuple[str, ...]
    files: str  # matches the whole name of a file
    libraries: str  # separated by spaces


SPECIALISTS = {
    "e2e-verifier": Specialist(
        "Browser verifier",
        "Use the app in a real browser, and mend what a user would trip over.",
        (
            "Start the app on `$PORT`, and drive it with the project's own browser tests' tooling.",
            "Take a journey that no test covers from start to end, with the console and failed requests in view.",
            "Mend the worst fault that you meet, and keep the journey as a test that waits on conditions.",
            "If no browser starts here, say so in your summary, and claim nothing that you have not seen.",
        ),
        r"(?:playwright|cypress)\.config\.\w+",
        "playwright pytest-playwright cypress puppeteer selenium selenium-webdriver capybara",
    ),
    "data-specialist": Specialist(
        "Data specialist",
        "Follow the data through one step, and make a silent error impossible there.",
        (
            "Choose one step that loads, joins or exports data, and work a small sample out by hand.",
            "Feed it missing values, duplicates, late rows and other time zones. Compare counts and sums.",
            "Mend what is lost or counted twice, and make bad input fail with a message. Keep the sample as a test.",
            "Use made-up data only, and edit no merged migration.",
        ),
        r"dbt_project\.yml|dvc\.yaml",
        "pandas polars pyspark apache-airflow dagster prefect dbt-core scikit-learn duckdb",
    ),
    "api-specialist": Specialist(
        "API specialist",
        "Call one endpoint as a careless client would, and make it keep its contract.",
        (
            "Choose one endpoint, and compare what it does with its schema and its documentation.",
            "On a local server, send missing and oversized fields, another user's ids, and the same request twice.",
            "Mend the worst answer, and keep the request as a test. Existing clients must keep working.",
        ),
        r"(?:openapi|swagger)\.(?:ya?ml|json)",
        "fastapi flask django djangorestframework express fastify hono nestjs gin-gonic axum actix-web rails sinatra",
    ),
    "ui-specialist": Specialist(
        "Interface specialist",
        "Make one screen work for everyone, in every state.",
        (
            "Choose one screen, and go through it while loading, empty, failed and overfull.",
            "Check that it works by keyboard and when narrow, and that every control has a label.",
            "Mend the worst gap with the project's own components, and test it by role and label.",
        ),
        r".+\.(?:vue|svelte)",
        "react vue svelte angular solid-js",
    ),
    "cli-specialist": Specialist(
        "Command-line specialist",
        "Use one command as a script and a newcomer would, and mend what surprises them.",
        (
            "In a temporary folder, run one command as its help describes, then with wrong arguments and in a pipe.",
            "An error should name its remedy, go to stderr and set the exit status. Mend the worst that does not.",
            "Keep existing options and output working, and add a test that runs the real program.",
        ),
        "",
        "click typer commander yargs oclif cobra clap thor",
    ),
}


def suggest_personas(repo: Repo, list_path: str) -> dict[str, str]:
    """Return the reason for each specialist that fits, by id, as far as the list lacks it and has room."""
    try:
        listed = {entry.id for entry in parse_persona_list(read_text(repo.root, list_path) or "", list_path)}
    except FileError:  # the lane reports it
        return {}
    paths = [path for path in repo.git.list_paths("ls-files", "-z") if not _NOT_THE_PROJECT.search(path)]
    manifests = {}
    for path in list(filter(_MANIFEST.fullmatch, paths))[:_MAX_MANIFESTS]:
        with suppress(FileError):
            manifests[path] = read_text(repo.root, path) or ""
    reasons = {key: _reason(each, paths, manifests) for key, each in SPECIALISTS.items() if key not in listed}
    fitting = [(key, reason) for key, reason in reasons.items() if reason]
    return dict(fitting[: max(0, MAX_PERSONAS - len(listed))])


def _reason(specialist: Specialist, paths: Sequence[str], manifests: dict[str, str]) -> str | None:
    is_sign = re.compile(specialist.files).fullmatch
    if path := next((path for path in paths if is_sign(path.rpartition("/")[2])), None):
        return f"there is {path}"
    # A name that begins a line or a string, or is a part of a module's path. A word in a description is neither.
    names = "|".join(map(re.escape, specialist.libraries.split()))
    library = re.compile(rf"""(?im)(?:^[ \t]*|["'/@])({names})(?=["'/\[;]|[ \t]*(?:[=<>~!]|v\d|\r?$))""")
    found = ((path, library.search(text)) for path, text in manifests.items())
    return next((f"{path} names {match[1]}" for path, match in found if match), None)


def add_persona(files: InitWriter, list_path: str, key: str) -> None:
    """Add a specialist to the end of the list, unless it is there. The rest of the file stays as it is.

    Raise FileError if the list is missing or invalid.
    """
    if any(entry.id == key for entry in parse_persona_list(read_text(files.root, list_path) or "", list_path)):
        return
    specialist = SPECIALISTS[key]
    entry = json.dumps({"id": key, "name": specialist.name, "description": specialist.description}, indent=2)

    def with_entry(text: str) -> str:
        end = with_extras_blanked(text).rindex("}") + 1
        return text[:end] + f",\n{entry}".replace("\n", f"{line_end(text)}  ") + text[end:]

    # The instructions come first, because a running lane may read the list at any time.
    files.write(persona_path(list_path, PersonaEntry(key)), "".join(f"- {each}\n" for each in specialist.instructions))
    with logging_writes(files.root, list_path):
        write_bytes((files.root / list_path).resolve(), edit_text(read_bytes(files.root, list_path) or b"", with_entry))
