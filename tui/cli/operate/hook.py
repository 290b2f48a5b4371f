"""The `hook` command: answers the hooks that `init --hooks` installs for interactive Claude Code sessions."""

import hashlib
import os
from argparse import Namespace
from pathlib import Path
from typing import Any

from msgspec import structs

from lanes.layouts import DEFAULT_LAYOUT, LAYOUTS
from lanes.layouts.base import UNNAMED_LANE
from lanes.model.types import LaneSpec
from lanes.reader.repo_reader import RepoReader
from lanes.reader.repo_state import RepoState
from lanes.record.histories.worker import WorkerHistory
from lanes.record.store import Record
from lanes.repo.paths import Repo
from lanes.state.worker import Worker
from lanes.util.text import clip
from runners.execution.hook_config import MAX_SECTION_CHARS, build_hook_config
from runners.hooks.config import HookConfig, HookLog
from runners.hooks.entry import handle_hook
from runners.hooks.registration import HOOK_SETTINGS_VARIABLE
from runners.process.run_files import HOOKS_DIR


def hook(args: Namespace) -> int:
    """Answer one hook call, unless it comes from inside a run."""
    # A run is given its own hooks, so answering here too would apply them twice.
    return 0 if HOOK_SETTINGS_VARIABLE in os.environ else handle_hook(_load_session)


def _load_session(fields: dict[str, Any]) -> tuple[HookConfig, HookLog]:
    """Return the hook configuration and the state store for the interactive session that made the call."""
    start = Path(os.environ.get("CLAUDE_PROJECT_DIR") or fields.get("cwd") or ".").resolve()
    repo = Repo.find(start)
    # In one of the loop's clones, `repo` is the operator's checkout and not where the session works.
    workspace = next((folder for folder in (start, *start.parents) if (folder / ".git").exists()), repo.root)
    reader = RepoReader(repo, Record(repo))
    repo_state = reader.read_repo()
    repo_state.raise_if_errors()
    name = os.environ.get("LOOP_LANE") or (next(iter(repo_state.specs)) if len(repo_state.specs) == 1 else "")
    if name:
        worker = reader.read_named_worker(name)
    else:
        placeholder_spec = LaneSpec(
            "",
            DEFAULT_LAYOUT.name,
            DEFAULT_LAYOUT.lane_paths(reader.layout_context(repo_state, DEFAULT_LAYOUT.name), UNNAMED_LANE),
        )
        worker = Worker(spec=placeholder_spec, settings=repo_state.settings.lane_defaults, history=WorkerHistory())
    # A person may switch branches, and may edit any lane's paths when not working in a lane.
    config = build_hook_config(reader, repo_state, worker, workspace, None, None)
    if not name:
        config = config._replace(path_rules=config.path_rules._replace(owns={}))
    if worker.files.task is None and (name or not repo_state.specs) and not (worker.files.claim or worker.block):
        config = _with_interactive_brief(reader, repo_state, name, config)
    for layout in LAYOUTS.values():
        if writable := layout.interactive_reviewer_writes(os.environ):
            config = config.for_reviewer(writable)
    repo.make_state_dir()
    session = hashlib.sha256(str(fields.get("session_id")).encode()).hexdigest()[:16]
    # An agent that was given no hooks may still have the repository's, and can write only its run's folder.
    run_hooks = repo.run_dir(os.environ.get("LOOP_RUN_ID", "")) / HOOKS_DIR
    return config, HookLog((run_hooks if run_hooks.is_dir() else repo.state_dir) / "sessions" / session)


def _with_interactive_brief(reader: RepoReader, repo_state: RepoState, lane: str, config: HookConfig) -> HookConfig:
    """Turn on the checks and the opening context if a layout finds a goal that needs no lane, such as a prompt file."""
    for layout in LAYOUTS.values():
        layout_context = reader.layout_context(repo_state, layout.name)
        if brief := layout.interactive_brief(layout_context):
            given = layout.settings_from_env(layout_context.variables)
            settings = structs.replace(repo_state.settings_of(lane), **given)
            return config._replace(
                opening=f"The goal, from {brief.path}:\n{clip(brief.text, MAX_SECTION_CHARS)}",
                checks=repo_state.toolchain.checks if settings.checks is None else settings.checks,
                check_timeout=settings.check_timeout,
                deny_force=repo_state.settings.settings_of(lane, layout.default_settings).deny_force,
            )
    return config
