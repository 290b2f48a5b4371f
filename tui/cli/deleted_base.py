"""Asks the operator where work is to land when the base branch has been deleted."""

from lanes.reader.repo_reader import RepoReader
from runners.git.base_choice import BaseDeleted, choose_base, require_base
from tui.cli.common import print_text
from tui.cli.questions import confirm


def ask_if_base_is_deleted(reader: RepoReader, *, may_ask: bool = True) -> None:
    """Offer the branch that is checked out in place of a deleted base. Raises BaseDeleted unless that is agreed."""
    try:
        require_base(reader)
    except BaseDeleted as deleted:
        question = f"The base branch {deleted.base} no longer exists. Land work on {deleted.offer} from now on? [y/N] "
        if not (may_ask and deleted.offer and confirm(question)):
            raise
        print_text(choose_base(reader, deleted.offer))
