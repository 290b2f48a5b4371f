"""Copies task files out of commits that only the remote has, so that the viewer need not move the checkout."""

import shutil

from lanes.files import write_bytes
from lanes.heard import Heard, copies_of, drop_copies
from lanes.survey import Survey


def refresh_copies(survey: Survey, heard: Heard) -> None:
    """Copy the files from the remote's base and from other machines' work, and delete outdated copies."""
    repo, site = survey.repo, survey.site()
    wanted = {heard.base: list(site.specs.values())} if heard.behind else {}
    for worker, history in site.histories.items():
        work, spec = history.workspace, site.spec_of(worker)
        if spec and work and work.is_elsewhere and work.shared and work.shared == heard.work.get(worker):
            wanted.setdefault(work.shared, []).append(spec)
    drop_copies(repo, set(wanted))
    for commit, specs in wanted.items():
        if not copies_of(repo, commit).exists():
            draft = copies_of(repo, "draft")
            shutil.rmtree(draft, ignore_errors=True)
            draft.mkdir(parents=True)
            for name in {name for spec in specs for name in (spec.paths.task, *spec.paths.done, *spec.paths.inputs)}:
                if (data := repo.git.file(commit, name)) is not None:
                    write_bytes(draft / name, data)
            draft.rename(copies_of(repo, commit))
