"""The values of a conversation, which is a run in which the operator talks with the agent in its own interface."""

from typing import Literal

from msgspec import Struct

# What the operator chose on leaving. It is `leave` too if their terminal went away.
Leaving = Literal["hand_back", "check", "leave"]

IN_CONVERSATION = "you are in its conversation"


class Parting(Struct, frozen=True):
    """What the operator wants done with the work after a conversation."""

    choice: Leaving = "leave"
    note: str = ""  # for the agent


class Remark(Struct, frozen=True):
    """One message of a conversation."""

    is_operators: bool
    text: str
    at: float

    def __str__(self) -> str:
        return f"{'Operator' if self.is_operators else 'Agent'}: {self.text}"
