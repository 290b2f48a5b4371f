"""Implements `split_loop`: retires a lane and divides its paths, open items and budget among child lanes."""

from collections.abc import Collection, Sequence
from contextlib import nullcontext, suppress
from functools import partial
from typing import Any

from msgspec import structs, to_builtins

from lanes.formats.markdown import MarkdownDocument, is_placeholder
from lanes.formats.plans.checklist import parse_checklist
from lanes.layouts import DEFAULT_LAYOUT, LAYOUTS
from lanes.layouts.base import UNNAMED_LANE
from lanes.model.lane_split import LaneShare, OwnedGlobs, SplitError, divide_budget, divide_items, divide_paths
from lanes.model.spending.budget import Budget, amounts_text, sum_amounts
from lanes.model.types import Item, LanePaths, Task
from lanes.record.budget_balances import budget_in_force
from lanes.record.facts import BudgetChanged, Receipt, SettingsInherited
from lanes.record.histories.worker import SentSignal, WorkerHistory
from lanes.record.signals.values import parse_split_children
from lanes.repo.commit_style import styled
from lanes.state.worker import Worker
from lanes.util.errors import FileError
from lanes.util.files import read_bytes, read_tail, read_text, write_bytes, write_text
from lanes.util.globs import matches
from lanes.util.text import format_count, format_names, one_line
from runners.context.worker_context import WorkerContext
from runners.git.base_branch import LandingBlocked
from runners.git.trees import TreeEditor
from runners.landing.queues.merge_queue import MergeQueue
from runners.settlement.base import Settlement
from runners.signals.block_file import lift_block

_TRAILER = "Split-signal"
_SIGNAL_FILE = "split-signal"  # in the lane's state folder; does the trailer's job for a split that is not committed


def split_lane(settlement: Settlement, sent: SentSignal, history: WorkerHistory) -> Receipt:
    """Carry out a `split_loop` signal, and return its receipt."""
    context, queue, children = settlement.context, settlement.queue, parse_split_children(sent.signal.values)
    try:
        # The transaction keeps workers from taking another lease, and children from running before they have budgets.
        # With a remote, it must not stay open during the push, and the lane's lock keeps other machines out instead.
        with queue.locked(), nullcontext() if context.remote else context.record.transaction():
            worker = context.reload()
            remarks = (
                [format_names(list(children), 10)]
                if _is_written(queue, sent)
                else _write_children(queue, sent, children)
            )
            budget = _record_inheritance(context, children)
    except (SplitError, FileError) as error:
        return Receipt(sent.id, "refused", str(error))
    except LandingBlocked as blocked:
        return Receipt(sent.id, "refused", f"the split must wait for {blocked}; send it again then")
    settlement.recorder.wake_other_workers()
    if budget:
        remarks.append(f"each has {amounts_text(budget.limits)}" + (f" a {budget.period}" if budget.period else ""))
    if history.hold and history.hold.cause == "no_reward":
        remarks.append("they start afresh, without its pause for lack of progress")
    if worker.block_is_ours:
        lift_block(context.record, worker)
    elif worker.block and worker.block.path in _child_paths(context, next(iter(children))).blocked:
        remarks.append(f"{worker.block.path} blocks them until it is answered")
    start = " ".join(f"--lane {name}" for name in children)
    return Receipt(sent.id, "in_effect", f"split into {'; '.join(remarks)}; start them with `loop-tui run {start}`")


def _child_paths(context: WorkerContext, name: str) -> LanePaths:
    """Return where a child's files go. Children are in the default layout, whatever their parent's is."""
    return context.reader.lane_paths(context.repo_state, DEFAULT_LAYOUT, name)


def _is_written(queue: MergeQueue, sent: SentSignal) -> bool:
    """Return whether the children's files exist already, because a supervisor died before writing the receipt."""
    context, mark = queue.context, f"--grep={_TRAILER}: {sent.id}"
    if not parse_split_children(sent.signal.values).keys() & context.repo_state.specs.keys():
        return False
    is_in_checkout = read_tail(context.repo.worker_file(context.name, _SIGNAL_FILE), 200) == sent.id
    return is_in_checkout or bool(queue.git("rev-list", "-1", mark, queue.base.tip()))


def _write_children(queue: MergeQueue, sent: SentSignal, children: OwnedGlobs) -> list[str]:
    """Write the child lanes' files, and return remarks for the receipt. They are committed if the lane's are."""
    context, worker, tip = queue.context, queue.context.worker, queue.base.tip()
    files = queue.git.list_paths("ls-tree", "-rz", "--name-only", tip)
    if reason := _why_not_split(context) or _why_names_unavailable(context, children, files):
        raise SplitError(reason)
    task = worker.files.task
    assert task
    others = {name: spec.owns for name, spec in context.repo_state.specs.items() if name != context.name}
    owns = divide_paths(worker.spec.owns, children, others, files)
    items = divide_items(_open_items(context, task), owns)
    runs = max(0, worker.run_count.limit - worker.run_count.used) // len(owns) if worker.run_count else None
    shares = [LaneShare(name=name, owns=owns[name], items=items[name], runs=runs) for name in owns]
    if context.layout is not DEFAULT_LAYOUT:  # the children's prompts would lack its brief
        task = structs.replace(task, contract=f"{task.contract}\n\n{context.guidance().brief}".strip())
    root = context.repo.root
    written = DEFAULT_LAYOUT.child_lane_files(worker.spec, task, shares, partial(read_bytes, root))
    if queue.git.uncommitted_or_ignored(worker.spec.paths.task, *written):
        write_text(context.repo.worker_file(context.name, _SIGNAL_FILE), sent.id)
        if context.repo.is_private(worker.spec.paths.task):
            context.repo.exclude_paths(written)
        for path, data in written.items():
            write_bytes(root / path, data)
    else:
        _commit_files(queue, sent, tip, written, f"Split lane {context.name} into {', '.join(owns)}")
    return [
        ", ".join(f"{each.name} ({format_count(len(each.items), 'item')})" for each in shares),
        *_unowned_files_remark(worker, owns, files),
    ]


def _commit_files(queue: MergeQueue, sent: SentSignal, tip: str, files: dict[str, bytes], subject: str) -> None:
    trees = TreeEditor(queue.git, queue.context.spec.paths)
    tree = trees.edit(trees.tree_of(tip), {path: trees.write_blob(None, data) for path, data in files.items()})
    subject = styled(queue.git, subject)
    message = "\n\n".join(filter(None, (subject, one_line(sent.signal.text), f"{_TRAILER}: {sent.id}"))) + "\n"
    signing = queue.git.signing_flags()
    commit = queue.git(
        "commit-tree", *signing, "-p", tip, tree, stdin=message.encode(), env=queue.git.fallback_identity
    )
    queue.require_clear(tip, commit)
    if not queue.advance_base(tip, commit):
        raise LandingBlocked(f"{queue.base.name} to stand still")


def _why_not_split(context: WorkerContext) -> str | None:
    """Return why the lane cannot be split now, or None if it can."""
    worker, repo_state = context.worker, context.repo_state
    if worker.history.is_retired:
        return "the lane is retired"
    if worker.spec.is_control_lane or worker.files.problem or not worker.files.task or worker.files.task.unfilled:
        return worker.files.problem or "the lane has no task to divide"
    if worker.files.claim:
        return "the lane says that it is done"
    if external_runner := worker.external_runner(context.clock.now()):
        return f"{external_runner.reason}; stop it first"
    if not repo_state.on_base:
        return f"lanes are read from your checkout; check out {repo_state.base} first"
    for worker_name in repo_state.histories_of(context.name):
        history = context.record.history(worker_name)
        who = "the lane" if worker_name == context.name else f"item {history.item}"
        if history.open_runs or (history.supervisor and worker_name != context.name):
            return f"{who} is still at work; drain the lane first"
        if history.has_unlanded_work or history.candidates:
            return f"{who} has pending work; accept or reject it first"
    unnamed_paths = _child_paths(context, UNNAMED_LANE)
    for name, spec in repo_state.specs.items():
        if name != context.name and spec.paths == unnamed_paths and not context.record.history(name).is_retired:
            return f"named lanes would take the place of lane {name}; retire that first, or give it a name"
    return None


def _why_names_unavailable(context: WorkerContext, names: Collection[str], files: Collection[str]) -> str | None:
    """Return why a child cannot have one of `names`, or None if all are free."""
    for name in names:
        history, paths = context.record.history(name), _child_paths(context, name)
        # A layout's name is reserved: its unnamed lane takes that name once there are other lanes.
        if (
            context.repo_state.spec_of(name)
            or name in LAYOUTS
            or history.layout
            or history.sent_signals
            or history.lane_history.parent
        ):
            return f"the name `{name}` is taken"
        if taken := next((path for path in files if matches(path, paths.own_files)), None):
            return f"the name `{name}` is taken: {taken} exists"
    return None


def _open_items(context: WorkerContext, task: Task) -> list[Item]:
    """Return the open items to divide, excluding the contract's checkboxes, which every child gets."""
    worker, items = context.worker, task.items
    if not worker.checklist:
        with suppress(FileError):  # only a shared checklist must have valid dependencies
            rows = parse_checklist(read_text(context.repo.root, worker.spec.paths.task) or "", worker.spec.paths.task)
            if [(row.text, row.done) for row in rows] == [(item.text, item.done) for item in items]:
                items = rows
    own, unfinished = {item.id for item in items}, {item.id: item for item in worker.checklist if not item.done}
    for item in unfinished.values():
        for needed in item.needs:
            if needed in unfinished and (needed in own) != (item.id in own):
                raise SplitError(f"{item.id} depends on {needed}, and only one of them is this lane's")
    contract_items = {item.text for item in MarkdownDocument(task.contract).items()} if task.done_when else set()
    return [item for item in items if not (item.done or item.text in contract_items or is_placeholder(item.text))]


def _unowned_files_remark(worker: Worker, owns: OwnedGlobs, files: Sequence[str]) -> list[str]:
    """Return a remark about the lane's files that no child will own, if there are any."""
    child_globs = [glob for globs in owns.values() for glob in globs]
    unowned = [path for path in files if matches(path, worker.spec.owns) and not matches(path, child_globs)]
    return [f"none of them owns {format_names(unowned)}"] if unowned else []


def _record_inheritance(context: WorkerContext, children: Collection[str]) -> Budget | None:
    """Record the children's inherited settings and budgets, and retire the lane's other workers.

    Return the budget of each child, or None if the lane has no budget.
    """
    record, worker = context.record, context.worker
    balance = next((each for each in worker.balances if each.scope == "lane" and not each.is_default), None)
    budget = remaining_share = divide_budget(balance, len(children)) if balance else None
    if balance and balance.period and (full_budget := budget_in_force(worker.lane_history, worker.settings.budget)):
        budget = divide_budget(
            structs.replace(balance, budget=full_budget.configured[0], spent={}, reserved={}), len(children)
        )
    for name in children:
        record.add(name, SettingsInherited(context.name, _inheritable_settings(worker)))
        if budget and remaining_share:
            first_period_adjustment = sum_amounts(
                [remaining_share.limits, {name: -limit for name, limit in budget.limits.items()}]
            )
            record.add(name, BudgetChanged(budget, None, first_period_adjustment))
    return budget


def _inheritable_settings(worker: Worker) -> dict[str, Any]:
    """Return the settings, such as checks, that the lane inherited or set in its own files, except its budget.

    The children must keep them after those files are gone.
    """
    given: dict[str, Any] = to_builtins({**worker.lane_history.inherited_settings, **worker.spec.file_settings})
    return {name: value for name, value in given.items() if name != "budget"}
