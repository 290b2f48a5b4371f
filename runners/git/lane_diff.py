"""Renders a lane's work as a diff for the operator to read."""

from lanes.model.worker_names import branch_of, is_item_worker
from lanes.record.history import WorkerHistory
from lanes.repo.paths import Repo
from lanes.util.errors import LoopError
from lanes.util.text import format_count, one_line

MAX_DIFF_LENGTH = 1_000_000


def lane_diff_text(repo: Repo, base: str | None, worker: str, history: WorkerHistory, *, run: str, patch: bool) -> str:
    """Return the worker's unlanded commits up to the candidate of `run`, or else its last landing, as text.

    Uncommitted files are left out, because git would run the repository's filters to compare them.
    """
    git, landing, branch = repo.git, history.last_landing, branch_of(worker)
    tip = history.candidates[run].commit if run in history.candidates else git.resolve(f"refs/heads/{branch}")
    fork = tip and git.try_run("merge-base", f"refs/heads/{base}", tip).text
    if (work := history.workspace) and work.kind.commits_to_base:
        tip = None
    elif work and work.built_on and not work.is_on_other_host:
        fork = work.onto
    elif work and work.is_on_other_host:
        if work.withheld:
            return f"Its latest work stays on {history.host}: {work.withheld}"
        tip, fork = tip if run in history.candidates else work.shared and f"{work.shared}^", work.onto
    if work and work.pending:
        tip = history.candidates[run].commit if run in history.candidates else work.pending[-1]
        title, old, new = f"On {base}, and not accepted: {format_count(len(work.pending), 'commit')}", work.onto, tip
    elif tip and fork and (commits := git.commits_between(fork, tip)):
        title, old, new = f"Not landed: {format_count(len(commits), 'commit')} on {branch}", fork, tip
    elif landing:
        old, new = landing.old, landing.new
        title = f"Nothing waits. The last landing, {old[:7]}..{new[:7]}:"
    else:
        return f"The {'item' if is_item_worker(worker) else 'lane'} has committed nothing yet."
    options = ["--no-ext-diff", "--no-textconv", "--stat=72,,20"]
    if patch:
        options.append("--patch")
    try:
        # Show each commit, as the gates see them: content that a later commit removes still lands in the history.
        log = git.log("--reverse", "--format=%ncommit %h  %s", *options, f"{old}..{new}", "--")
    except LoopError as error:
        return str(error)
    if log.status:
        return f"git log failed in {repo.root}: {one_line(log.errors)}"
    text = log.text.replace("\n---\n", "\n")
    if len(text) > MAX_DIFF_LENGTH:
        text = f"{text[:MAX_DIFF_LENGTH]}\n\nThe rest is left out; see `git log -p {old[:12]}..{new[:12]}`."
    return f"{title}\n{text}"
