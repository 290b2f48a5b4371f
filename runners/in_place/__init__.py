"""`workspace: in-place`: the agent commits in the operator's checkout, and its commits are judged where they lie."""
