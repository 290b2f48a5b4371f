"""The `hook` command: answers the hooks that `init --hooks` installs for interactive Claude Code sessions."""

import hashlib
import os
from argparse import Namespace
from pathlib import Path
from typing import Any

from lanes.lane import Lane
from lanes.layouts import DEFAULT_LAYOUT
from lanes.layouts.base import SOLE
from lanes.model import LaneSpec
from lanes.record import Record
from lanes.repo import Repo
from lanes.survey import Survey
from runners.briefing import brief_for
from runners.hooks.brief import Brief, Ledger
from runners.hooks.entry import answer
from runners.hooks.wiring import IN_A_RUN


def hook(args: Namespace) -> int:
    """Answer one hook call, unless it comes from inside a run."""
    # A run is given its own hooks, so answering here too would apply them twice.
    return 0 if IN_A_RUN in os.environ else answer(_session)


def _session(fields: dict[str, Any]) -> tuple[Brief, Ledger]:
    """Return the hook configuration and the state store for the interactive session that made the call."""
    start = Path(os.environ.get("CLAUDE_PROJECT_DIR") or fields.get("cwd") or ".").resolve()
    repo = Repo.find(start)
    # In one of the loop's worktrees, `repo` is the operator's checkout and not where the session works.
    workspace = next((folder for folder in (start, *start.parents) if (folder / ".git").exists()), repo.root)
    survey = Survey(repo, Record(repo))
    site = survey.site()
    site.require_sound()
    name = os.environ.get("LOOP_LANE") or (next(iter(site.specs)) if len(site.specs) == 1 else "")
    if name:
        lane = survey.named(name)
    else:
        nobody = LaneSpec("", DEFAULT_LAYOUT.name, DEFAULT_LAYOUT.paths(survey.place(site, DEFAULT_LAYOUT.name), SOLE))
        lane = Lane(spec=nobody, policy=site.settings.policy, history=site.history)
    # A person may switch branches, and may edit any lane's paths when not working in a lane.
    brief = brief_for(survey, site, lane, workspace, None, None)
    if not name:
        brief = brief._replace(territory=brief.territory._replace(owns={}))
    repo.make_state_dir()
    session = hashlib.sha256(str(fields.get("session_id")).encode()).hexdigest()[:16]
    return brief, Ledger(repo.state_dir / "sessions" / session)
