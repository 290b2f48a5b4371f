"""The `base` command: says on which branch work lands, or chooses another."""

from argparse import Namespace

from lanes.util.errors import LoopError
from runners.git.base_choice import choose_base, next_base, require_base
from tui.cli.common import open_reader, print_text


def base(args: Namespace) -> int:
    """Make the named branch the base, or else say which is."""
    reader = open_reader(args)
    if args.branch is not None:
        print_text(choose_base(reader, args.branch))
    require_base(reader)
    repo_state, following = reader.read_repo(), next_base(reader)
    repo_state.raise_if_errors()
    if repo_state.base is None:
        raise LoopError("no branch is checked out, and none is the base yet")
    if args.branch is None:
        print_text(f"work lands on {repo_state.base}")
    if following.why_it_stays:
        print_text(f"it does not follow you to {reader.repo.current_branch()}, as {following.why_it_stays}")
    elif following.branch != repo_state.base:
        print_text(f"your next `run` or `init` moves it to {following.branch}, which you have checked out")
    return 0
