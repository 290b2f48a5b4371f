"""The sentences that the layouts' prompts share: how to ask the operator, and the rules for one item's agent."""


def how_to_ask(blocked: str) -> str:
    return (
        f'If only the operator can settle something, write `{blocked}` with the headings "Question", "Best guess" '
        'and "What was tried", and end the run.'
    )


def item_rules(task: str, blocked: str) -> str:
    """Return the rules that take the place of a loop's own rules for choosing work and keeping the plan."""
    return (
        "Your item was chosen for you, and other agents work beside you. Whatever the brief or the repository's files "
        f"say, take no other item, and leave the rest of `{task}` as it is. If yours is too much for one run, "
        f"commit what works and leave it unmarked: its next run goes on from there. {how_to_ask(blocked)}"
    )
