"""Moves a worker's unlanded work between machines as one commit: all its files, on top of its branch."""

from msgspec import structs

from lanes.record.facts import EnginePaused, RunSettled, WorkspaceSynced
from lanes.settings.toolchain import detect_toolchain
from lanes.util.errors import FileError, LoopError
from runners.context.recorder import Recorder
from runners.context.worker_context import WorkerContext
from runners.gates import evaluate_gates
from runners.landing.queues.copied_work import describe_copied_work
from runners.remote.file_versions import may_share
from runners.remote.packed_files import pack_files, read_packed_files
from runners.remote.refs import deterministic_commit
from runners.workspace.lane_clone import CloneWorkspace

OUTGOING_REFS = "refs/loop/outgoing"  # keeps git from pruning the commit before it is sent


def pack_work(
    context: WorkerContext, workspace: CloneWorkspace, synced: WorkspaceSynced, why_not_push: str | None
) -> WorkspaceSynced:
    """Commit the unlanded work for other machines, and return `synced` with that commit as its shared work.

    If a gate would hold the work, or `why_not_push` is set for the base below it, it is withheld, and other machines
    keep the previous version.
    """
    git, ref = context.repo.git, f"{OUTGOING_REFS}/{context.name}"
    if not (synced.commits or synced.files):
        return synced
    tree = workspace.rebaser.tree(workspace.make_work_commit())
    commit = work = _work_commit(context, tree, workspace.head())
    if not context.base.takes_loop_files:
        files = pack_files(context.repo, context.spec, workspace.carried.export_changes())
        commit = _work_commit(context, tree, workspace.head(), files)
    if git.resolve(ref) != commit:
        if withheld_reason := why_not_push or _why_withheld(context, workspace, synced, work):
            earlier = context.history().workspace
            return structs.replace(synced, shared=earlier.shared if earlier else "", withheld=withheld_reason)
        git("update-ref", ref, commit)
    return structs.replace(synced, shared=commit)


def _work_commit(context: WorkerContext, tree: str, *parents: str) -> str:
    return deterministic_commit(context.repo.git, f"Pending work of lane {context.name}\n", *parents, tree=tree)


def _why_withheld(
    context: WorkerContext, workspace: CloneWorkspace, synced: WorkspaceSynced, commit: str
) -> str | None:
    """Return why the work must stay on this machine, or None. The gates are asked now, as a verdict comes too late."""
    git = context.repo.git
    if any(git.contains(commit, tip) for tip in synced.foreign):
        return "it has commits from elsewhere, which are not the lane's to send"
    # The agent may have rebased on a newer base, whose commits are not its work.
    fork = git.try_run("merge-base", context.base.ref, commit).text
    # Held work that it is built on would be sent with it, and so is judged too.
    onto = fork if fork and (synced.built_on or git.contains(fork, synced.onto)) else synced.onto
    decisions = evaluate_gates(
        git,
        context.repo_state,
        context.worker,
        [(onto, commit)],
        agent_tip=commit,
        dropped_checks=_dropped_checks(context, workspace),
    )
    held = next((each.reason for each in decisions if each.decision == "held"), None)
    return held or describe_copied_work(git, context.spec, onto, commit)


def _dropped_checks(context: WorkerContext, workspace: CloneWorkspace) -> list[str]:
    """Return the checks that are no longer detected in the workspace."""
    if context.worker.settings.checks is not None:
        return []
    try:
        detected = detect_toolchain(workspace.path).checks
    except FileError:  # the checks will fail on that file
        return []
    return [line for line in context.worker.checks if line not in detected]


def current_workspace_state(
    context: WorkerContext, workspace: CloneWorkspace, recorded: WorkspaceSynced
) -> WorkspaceSynced:
    """Return the workspace's state after a run and before any rebase, with its commits and files counted again."""
    landed = context.history().landed_commits
    commits = int(workspace.git("rev-list", "--count", "--no-merges", "--ignore-missing", "HEAD", "--not", *landed))
    return WorkspaceSynced(
        recorded.workdir,
        recorded.onto,
        commits,
        len(workspace.uncommitted_paths()) + len(workspace.carried.changed_paths()),
        foreign=recorded.foreign,
        built_on=recorded.built_on,
    )


def adopt_shared_work(context: WorkerContext, workspace: CloneWorkspace, theirs: WorkspaceSynced, base: str) -> None:
    """Reset the workspace to the work that another machine shared. Any other work in it is saved under a ref."""
    git, packed = context.repo.git, theirs.shared
    if packed and not git.has_commit(packed):
        raise LoopError(f"the lane's pending work, {packed[:12]}, is not on the remote; start it where it last ran")
    local_work = workspace.make_work_commit()
    if not any(git.contains(tip, local_work) for tip in (base, packed, *context.history().landed_commits) if tip):
        workspace.save_commit(local_work)
    workspace.reset_to(packed or base)
    if packed:
        workspace.git("reset", "--quiet", "--mixed", f"{packed}^")
    if not context.base.takes_loop_files:
        changes = read_packed_files(git, packed)
        paths = [path for path in changes.checkout if may_share(context.repo.root, context.spec, path)]
        workspace.carried.adopt_changes(changes, paths)


def fall_back_to_pushed_work(recorder: Recorder) -> None:
    """Take the pull request's head as the worker's work, if the machine that pushed it has not sent the work itself.

    That happens when the operator has accepted work that a gate held, or has set `remote:` only after the push.
    """
    context, git, history = recorder.context, recorder.context.repo.git, recorder.context.history()
    theirs, ours = history.workspace, history.forge.pull_request
    if not (theirs and theirs.is_on_other_host and ours and ours.pushed) or (theirs.shared and not theirs.withheld):
        return
    head, onto = ours.pushed.head, ours.pushed.onto
    if ours.is_withdrawn or not git.has_commit(head):
        return
    if not (theirs.shared and any(git.contains(theirs.shared, each.commit) for each in history.candidates.values())):
        moved = {run: head for run, each in history.candidates.items() if each.is_delivered}
        packed = _work_commit(context, git("rev-parse", f"{head}^{{tree}}"), head)
        commits = len(git.commits_between(onto, head))
        recorder.add(WorkspaceSynced("", onto, commits, 0, moved, built_on=theirs.built_on, shared=packed))


def drop_missing_candidates(recorder: Recorder) -> None:
    """Drop the candidates whose commits are missing here, because their machine could not send its work.

    A scheduler's job, or a single run after a refused landing, also pauses the lane: each later job would pay for the
    same work, and lose it in the same way.
    """
    context, options = recorder.context, recorder.context.options
    for run, candidate in context.history().candidates.items():
        if not context.repo.git.has_commit(candidate.commit):
            recorded_run = context.record.run(run)
            where = recorded_run.host if recorded_run else "another machine"
            failure = (
                f"Earlier work did not reach this machine, and is not on your branch. It was held: {candidate.reason}"
            )
            recorder.add(RunSettled(run, None, f"its work stayed on {where}, under refs/loop/saved", failure=failure))
            if (options.scheduled or (options.once and candidate.cleared)) and not context.history().hold:
                advice = "allow that, change the task or run the lane on your own machine, then resume"
                recorder.add(
                    EnginePaused("held_work", f"its work could not leave {where}: {candidate.reason}; {advice}")
                )
