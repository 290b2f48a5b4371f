"""The query and the request for a proposed plan. Approving it, dropping it and asking for another are signals."""

from lanes.reader.repo_reader import RepoReader
from lanes.views.proposals import ProposalView
from lanes.views.snapshot import Reply
from runners.api.base import Query, Request
from runners.planning.proposals import edit_proposal, proposal_views
from runners.remote.sync import push_remote


class GetProposals(Query[tuple[ProposalView, ...]], frozen=True):
    """Asks for the proposals that wait in the lane."""

    def answer(self, reader: RepoReader, now: float) -> tuple[ProposalView, ...]:
        return proposal_views(reader, self.lane, now)


class EditProposal(Request, frozen=True):
    """Makes the operator's Markdown the next version of a proposal. A text that is refused is kept."""

    proposal: str
    text: str

    def execute(self, reader: RepoReader, now: float) -> list[Reply]:
        edit_proposal(reader, self.lane, self.proposal, self.text, now)
        push_remote(reader)
        return [Reply(f"{self.lane}: the proposal is as you edited it, and awaits your approval")]
