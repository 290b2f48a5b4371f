"""Checks that the local settings, where the manual sends secrets, stay out of git."""

from collections.abc import Iterator

from lanes.model.doctor_finding import DoctorFinding
from lanes.model.local_settings import LOCAL_SETTINGS_FILE
from lanes.repo.paths import Repo
from runners.commands.init.ignore import IGNORE_FILE, is_ignored_by_the_project


def check_local_settings(repo: Repo) -> Iterator[DoctorFinding]:
    """Have this clone ignore the file, and warn if it is tracked, or if other clones would not ignore it."""
    repo.exclude_local_settings()
    if repo.git.list_paths("ls-files", "-z", "--", LOCAL_SETTINGS_FILE):
        remedy = f"run `git rm --cached {LOCAL_SETTINGS_FILE}`, and replace any secret that it has held"
        yield DoctorFinding("warn", "secrets", f"{LOCAL_SETTINGS_FILE} is in git; {remedy}")
    elif repo.git.list_paths("ls-files", "-z", "--", ".ai") and not is_ignored_by_the_project(repo):
        remedy = f"add `loop.local.yaml` to {IGNORE_FILE}, and commit that"
        yield DoctorFinding("warn", "secrets", f"a new clone would not ignore {LOCAL_SETTINGS_FILE}; {remedy}")
