"""Records proposals, takes the operator's edits of them, and describes them for the screen and `plan`."""

import secrets
from contextlib import suppress
from pathlib import Path

from msgspec import structs

from lanes.formats.plans.rows import as_new_item
from lanes.model.planning.new_item import NewItem
from lanes.model.planning.plan_changes import PlanChanges, ProposalOrigin
from lanes.reader.repo_reader import RepoReader
from lanes.record.facts import PlanProposed
from lanes.record.histories.planning import Proposal
from lanes.repo.paths import Repo
from lanes.state.planning import describe_proposal, find_proposal, goal_digest, planner_requests, waiting_proposals
from lanes.state.worker import Worker
from lanes.util.errors import LoopError
from lanes.util.files import decode, read_bytes, write_text
from lanes.util.masking import mask
from lanes.views.proposals import ProposalView, ProposedItem
from runners.planning.answer import InvalidPlan
from runners.planning.current_plan import CurrentPlan
from runners.planning.proposal_text import editable_text, parse_edited
from runners.signals.validate import why_not_change_proposal


def new_proposal(lane: Worker, origin: ProposalOrigin, changes: PlanChanges, *, item: str = "") -> PlanProposed:
    return PlanProposed(_new_id(), origin, changes, item, goal_digest(lane) if origin == "first_plan" else "")


def next_version(earlier: Proposal, changes: PlanChanges, *, is_edited: bool) -> PlanProposed:
    return structs.replace(earlier.fact, proposal=_new_id(), changes=changes, replaces=earlier.id, is_edited=is_edited)


def _new_id() -> str:
    return secrets.token_hex(3)


def edit_proposal(reader: RepoReader, lane: str, proposal_id: str, text: str, now: float) -> PlanProposed:
    """Record the operator's text as the proposal's next version. If that is refused, keep the text and raise."""
    draft = draft_path(reader.repo, lane, proposal_id)
    write_text(draft, mask(text))
    try:
        with reader.record.transaction():
            plan = CurrentPlan.read(reader, lane, now)
            if reason := why_not_change_proposal(plan.lane, proposal_id):
                raise LoopError(reason)
            if not (changes := plan.changes_for(*parse_edited(text, plan.free_ids()))):
                raise InvalidPlan("it changes nothing; drop the proposal instead")
            earlier = find_proposal(plan.lane, proposal_id)
            assert earlier
            reader.record.add(lane, edited := next_version(earlier, changes, is_edited=True))
    except LoopError as error:
        raise LoopError(f"your edit cannot be used: {error}. Your text is kept in {draft}") from None
    draft.unlink()
    return edited


def draft_path(repo: Repo, lane: str, proposal_id: str) -> Path:
    """Return the file that keeps an edit of the proposal which was not taken."""
    if not proposal_id.isalnum():
        raise LoopError("there is no such proposal")
    return repo.worker_file(lane, f"proposal-{proposal_id}.md")


def proposal_views(reader: RepoReader, lane: str, now: float) -> tuple[ProposalView, ...]:
    """Return the proposals that wait in the lane and are not approved yet, the planner's first."""
    worker = reader.read_named_worker(lane)
    approved = {sent.signal.proposal for sent in worker.history.pending_signals("approve_plan")}
    if not (waiting := [each for each in waiting_proposals(worker) if each.id not in approved]):
        return ()
    plan = CurrentPlan.read(reader, lane, now)
    return tuple(_view(reader.repo, plan, each) for each in sorted(waiting, key=lambda each: not each.is_planners))


def _view(repo: Repo, plan: CurrentPlan, proposal: Proposal) -> ProposalView:
    lane, changes = plan.lane, plan.with_free_ids(proposal.fact.changes)
    problem, steps = None, dict[str, int]()
    try:
        steps = plan.steps_after(changes)
        plan.apply(changes)
    except InvalidPlan as error:
        problem = str(error)

    def before(item_id: str) -> NewItem | None:
        return as_new_item(plan.items[item_id]) if item_id in plan.items else None

    items = [
        *(ProposedItem("remove", before(each) or NewItem(each, "", ""), 0) for each in changes.removed),
        *(ProposedItem("change", each, steps.get(each.id, 1), before(each.id)) for each in changes.changed),
        *(ProposedItem("add", each, steps.get(each.id, 1)) for each in changes.added),
    ]
    draft = None
    with suppress(LoopError):
        path = draft_path(repo, lane.name, proposal.id)
        draft = read_bytes(path.parent, path.name)
    return ProposalView(
        id=proposal.id,
        origin=proposal.fact.origin,
        summary=describe_proposal(proposal),
        suggested_by=proposal.fact.item,
        items=tuple(sorted(items, key=lambda each: each.step)),
        agents=lane.settings.workers or 0,
        starts_lane=lane.is_working or lane.lane_history.planning.lane_waits_for(proposal),
        is_being_changed=any(sent.signal.proposal == proposal.id for sent in planner_requests(lane)),
        problem=problem,
        text=editable_text(changes, has_plan=bool(plan.items)),
        draft=None if draft is None else decode(draft),
    )
