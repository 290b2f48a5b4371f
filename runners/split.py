"""Implements `split_loop`: retires a lane and divides its paths, open items and budget among child lanes."""

from collections.abc import Collection, Sequence
from contextlib import nullcontext, suppress
from typing import Any

from msgspec import structs, to_builtins

from lanes.budget import Budget, amounts_text, summed
from lanes.checklist import parse_checklist
from lanes.division import Indivisible, Owns, Share, divide_budget, divide_items, divide_paths
from lanes.envelopes import budget_in_force
from lanes.errors import FileError
from lanes.facts import Enveloped, Inherited, Receipt, Signal
from lanes.files import read_text
from lanes.globs import matches
from lanes.history import History, Ticket
from lanes.lane import Lane
from lanes.layouts import DEFAULT_LAYOUT, LAYOUTS
from lanes.layouts.base import SOLE, Place
from lanes.markdown import Document, is_placeholder
from lanes.model import Item, Task
from lanes.signal_values import children_in
from lanes.text import counted, listed, one_line
from runners.base_branch import Obstructed
from runners.blocks import lift_block
from runners.duty import Duty
from runners.merge_queue import MergeQueue
from runners.settlement import Settlement
from runners.trees import Trees

_TRAILER = "Split-signal"


def split(settlement: Settlement, ticket: Ticket, history: History) -> Receipt:
    """Carry out a `split_loop` signal, and return its receipt."""
    duty, queue, children = settlement.duty, settlement.queue, children_in(ticket.signal.values)
    try:
        # The transaction keeps workers from taking another lease, and children from running before they have budgets.
        # With a remote, it must not stay open during the push, and the lane's lock keeps other machines out instead.
        with queue.turn(), nullcontext() if duty.tenure.remote else duty.record.transaction():
            lane = duty.look()
            remarks = [listed(list(children), 10)] if _is_committed(queue, ticket) else _found(queue, ticket, children)
            budget = _endow(duty, children)
    except (Indivisible, FileError) as refusal:
        return Receipt(ticket.id, "refused", str(refusal))
    except Obstructed as obstruction:
        return Receipt(ticket.id, "refused", f"the split must wait for {obstruction}; send it again then")
    duty.ring_others()
    if budget:
        remarks.append(f"each has {amounts_text(budget.limits)}" + (f" a {budget.period}" if budget.period else ""))
    if history.hold and history.hold.cause == "no_reward":
        remarks.append("they do not inherit its no-reward pause")
    if lane.block_is_ours:
        lift_block(duty.record, lane)
    elif lane.block and lane.block.path in DEFAULT_LAYOUT.paths(_place(duty), next(iter(children))).blocked:
        remarks.append(f"{lane.block.path} blocks them until it is answered")
    start = " ".join(f"--lane {name}" for name in children)
    return Receipt(ticket.id, "in_effect", f"split into {'; '.join(remarks)}; start them with `loop-tui run {start}`")


def _place(duty: Duty) -> Place:
    return duty.survey.place(duty.site, DEFAULT_LAYOUT.name)


def _is_committed(queue: MergeQueue, ticket: Ticket) -> bool:
    """Return whether the split is on the base already, because a supervisor died before writing the receipt."""
    names = children_in(ticket.signal.values)
    mark = f"--grep={_TRAILER}: {ticket.id}"
    return bool(names.keys() & queue.duty.site.specs.keys() and queue.git("rev-list", "-1", mark, queue.base.tip()))


def _found(queue: MergeQueue, ticket: Ticket, children: Owns) -> list[str]:
    """Commit the child lanes' files on the base, and return remarks for the receipt."""
    duty, lane, tip = queue.duty, queue.duty.lane, queue.base.tip()
    files = queue.git.names("ls-tree", "-rz", "--name-only", tip)
    if reason := _why_not_now(duty) or _why_not_named(duty, children, files):
        raise Indivisible(reason)
    task = lane.files.task
    assert task
    others = {name: spec.owns for name, spec in duty.site.specs.items() if name != duty.name}
    owns = divide_paths(lane.spec.owns, children, others, files)
    items = divide_items(_open_items(duty, task), owns)
    runs = max(0, lane.count.limit - lane.count.used) // len(owns) if lane.count else None
    shares = [Share(name=name, owns=owns[name], items=items[name], runs=runs) for name in owns]
    if duty.layout is not DEFAULT_LAYOUT:  # the children's prompts would lack its brief
        task = structs.replace(task, contract=f"{task.contract}\n\n{duty.guidance().brief}".strip())
    written = DEFAULT_LAYOUT.child_files(lane.spec, task, shares, lambda path: queue.git.file(tip, path))

    trees = Trees(queue.git, lane.spec.paths)
    tree = trees.edit(trees.of(tip), {path: trees.rewritten(None, data) for path, data in written.items()})
    words = (f"Split lane {duty.name} into {', '.join(owns)}", one_line(ticket.signal.text), f"{_TRAILER}: {ticket.id}")
    message = "\n\n".join(filter(None, words)) + "\n"
    signing = ["-S"] if queue.git.signs_commits() else []
    commit = queue.git("commit-tree", *signing, "-p", tip, tree, stdin=message.encode(), env=queue.git.identity)
    queue.require_clear(tip, commit)
    if not queue.advance(tip, commit):
        raise Obstructed(f"{queue.base.name} to stand still")
    return [
        ", ".join(f"{each.name} ({counted(len(each.items), 'item')})" for each in shares),
        *_orphans(lane, owns, files),
    ]


def _why_not_now(duty: Duty) -> str:
    """Return why the lane cannot be split now, or "" if it can."""
    lane, site = duty.lane, duty.site
    if lane.history.is_retired:
        return "the lane is retired"
    if lane.spec.oversees or lane.files.problem or not lane.files.task or lane.files.task.unfilled:
        return lane.files.problem or "the lane has no task to divide"
    if lane.files.claim:
        return "the lane says that it is done"
    if rival := lane.rival(duty.clock.now()):
        return f"{rival.reason}; stop it first"
    if not site.on_base:
        return f"lanes are read from your checkout; check out {site.base} first"
    for worker in site.crew(duty.name):
        history, who = duty.record.history(worker), "the lane" if worker == duty.name else f"worker {worker}"
        if history.open_runs:
            return f"{who} is still at work; drain the lane first"
        if history.has_unlanded_work or history.candidates:
            return f"{who} has unlanded work; accept or reject it first"
    sole = DEFAULT_LAYOUT.paths(_place(duty), SOLE)
    for name, spec in site.specs.items():
        if name != duty.name and spec.paths == sole and not duty.record.history(name).is_retired:
            return f"named lanes would take the place of lane {name}; retire that first, or give it a name"
    return ""


def _why_not_named(duty: Duty, names: Collection[str], files: Collection[str]) -> str:
    """Return why a child cannot have one of `names`, or "" if all are free."""
    for name in names:
        history, paths = duty.record.history(name), DEFAULT_LAYOUT.paths(_place(duty), name)
        # A layout's name is reserved: its unnamed lane takes that name once there are other lanes.
        if duty.site.spec_of(name) or name in LAYOUTS or history.layout or history.tickets or history.account.parent:
            return f"the name `{name}` is taken"
        if taken := next((path for path in files if matches(path, paths.own)), None):
            return f"the name `{name}` is taken: {taken} exists"
    return ""


def _open_items(duty: Duty, task: Task) -> list[Item]:
    """Return the open items to divide, excluding the contract's checkboxes, which every child gets."""
    lane, items = duty.lane, task.items
    if not lane.checklist:
        with suppress(FileError):  # only a shared checklist must have valid dependencies
            rows = parse_checklist(read_text(duty.repo.root, lane.spec.paths.task) or "", lane.spec.paths.task)
            if [(row.text, row.done) for row in rows] == [(item.text, item.done) for item in items]:
                items = rows
    own, unfinished = {item.id for item in items}, {item.id: item for item in lane.checklist if not item.done}
    for item in unfinished.values():
        for needed in item.needs:
            if needed in unfinished and (needed in own) != (item.id in own):
                raise Indivisible(f"{item.id} depends on {needed}, and only one of them is this lane's")
    terms = {item.text for item in Document(task.contract).items()} if task.done_when else set()
    return [item for item in items if not (item.done or item.text in terms or is_placeholder(item.text))]


def _orphans(lane: Lane, owns: Owns, files: Sequence[str]) -> list[str]:
    """Return a remark about the lane's files that no child will own, if there are any."""
    heirs = [glob for globs in owns.values() for glob in globs]
    left = [path for path in files if matches(path, lane.spec.owns) and not matches(path, heirs)]
    return [f"none of them owns {listed(left)}"] if left else []


def _endow(duty: Duty, children: Collection[str]) -> Budget | None:
    """Record the children's inherited settings and budgets, and retire the lane's other workers.

    Return the budget of each child, or None if the lane has no budget.
    """
    record, lane = duty.record, duty.lane
    envelope = next((each for each in lane.envelopes if each.scope == "lane"), None)
    budget = now = divide_budget(envelope, len(children)) if envelope else None
    if envelope and envelope.period and (whole := budget_in_force(lane.account, lane.policy.budget)):
        budget = divide_budget(structs.replace(envelope, budget=whole.terms[0], spent={}, reserved={}), len(children))
    for name in children:
        record.add(name, Inherited(duty.name, _heritage(lane)))
        if budget and now:
            at_first = summed([now.limits, {name: -limit for name, limit in budget.limits.items()}])
            record.add(name, Enveloped(budget, None, at_first))
    for worker in duty.site.crew(duty.name)[1:]:
        retirement = record.add(worker, Signal("retire_loop"))
        record.add(worker, Receipt(retirement.id, "in_effect", "its lane was split"))
    return budget


def _heritage(lane: Lane) -> dict[str, Any]:
    """Return the settings, such as checks, that the lane inherited or set in its own files, except its budget.

    The children must keep them after those files are gone.
    """
    given: dict[str, Any] = to_builtins({**lane.account.inherited, **lane.spec.given})
    return {name: value for name, value in given.items() if name != "budget"}
