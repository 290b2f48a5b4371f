"""Declares each signal once: its name, its kind, its words, its input and where it is delivered.

The stored name's validation, the `signal` command's choices and help, the signals file's actions and the screen's
labels all come from here. To add a signal, declare it in `SignalName`, then give it its behaviour:

- a decision needs a handler in runners.decisions.apply;
- a change to the lane's state goes in `LaneHistory.apply_signal`;
- a reason to refuse it goes in runners.signals.validate;
- the screen needs an action in tui.actions, and its handler.
"""

from collections.abc import Callable, Mapping
from enum import Enum, auto
from typing import Annotated, Literal, NamedTuple, TypeAlias, get_args

from lanes.model.spending.budget import REVIEW_MINUTES
from lanes.record.signals import values

HoldState = Literal["paused", "drained", "cancelled", "retired"]  # weakest first: only a stronger one replaces a hold


class SignalKind(Enum):
    """When a signal takes effect."""

    HOLD = auto()  # once nothing is in flight
    MESSAGE = auto()  # when a run has read it
    DECISION = auto()  # when its handler has carried it out, between runs
    IMMEDIATE = auto()  # as soon as it is acknowledged


class Recipient(Enum):
    """Who gets a signal in a lane with items. One that names an item, or a run of one, goes to that item if it may."""

    LANE = auto()  # never an item
    ITEM = auto()  # never the lane
    EITHER = auto()
    ASKER = auto()  # if none is named, the one that has a question
    WITH_WORK = auto()  # if none is named, the one that has unlanded work


class SignalType(NamedTuple):
    """All that is declared about one signal."""

    kind: SignalKind
    label: str  # a word or two, for the screen
    help: str  # one line, in which "it" is the lane
    effect: str | None = None  # the receipt's words, for an immediate signal that has only one outcome
    alias: str | None = None  # another name that the operator may type
    hold: HoldState | None = None

    # Its input.
    keys: tuple[str, ...] | None = ()  # of the values that it takes; None if the operator chooses them
    parse_values: Callable[[Mapping[str, str]], dict[str, str]] = dict  # normalises them, or raises UsageError
    needs_text: bool = False
    takes_run: bool = False
    takes_refund: bool = False  # and a strategy
    # It is sent only by a command or a key of its own, and never from a file, which does not show who wrote a row.
    typed_only: bool = False

    # Its delivery.
    recipient: Recipient = Recipient.LANE
    restarts: bool = False  # it starts a stopped lane again
    writes_stop_file: bool = False  # it can stop an external runner
    allowed_when_retired: bool = False


SignalName: TypeAlias = (
    Annotated[
        Literal["cancel"],
        SignalType(
            SignalKind.HOLD,
            "cancel",
            "Cancel now; work is kept",
            hold="cancelled",
            takes_run=True,
            recipient=Recipient.EITHER,
            allowed_when_retired=True,
        ),
    ]
    | Annotated[
        Literal["drain"],
        SignalType(
            SignalKind.HOLD,
            "drain",
            "Land this run, then stop",
            hold="drained",
            writes_stop_file=True,
        ),
    ]
    | Annotated[
        Literal["pause_after_current"],
        SignalType(
            SignalKind.HOLD,
            "pause",
            "Pause after this run",
            alias="pause",
            hold="paused",
            writes_stop_file=True,
        ),
    ]
    | Annotated[
        Literal["resume"],
        SignalType(
            SignalKind.IMMEDIATE,
            "resume",
            "Resume it",
            keys=(values.RESET_KEY,),
            parse_values=values.parse_reset,
            takes_refund=True,
            recipient=Recipient.EITHER,
            restarts=True,
        ),
    ]
    | Annotated[
        Literal["run_now"],
        SignalType(SignalKind.IMMEDIATE, "retry now", "Skip the wait", recipient=Recipient.EITHER),
    ]
    | Annotated[
        Literal["accept"],
        SignalType(
            SignalKind.DECISION,
            "accept",
            "Accept its change",
            keys=(REVIEW_MINUTES,),
            parse_values=values.parse_review_minutes,
            takes_run=True,
            typed_only=True,
            recipient=Recipient.WITH_WORK,
            restarts=True,
            allowed_when_retired=True,
        ),
    ]
    | Annotated[
        Literal["reject"],
        SignalType(
            SignalKind.DECISION,
            "reject",
            "Reject its change",
            keys=(REVIEW_MINUTES,),
            parse_values=values.parse_review_minutes,
            takes_run=True,
            typed_only=True,
            recipient=Recipient.WITH_WORK,
            restarts=True,
            allowed_when_retired=True,
        ),
    ]
    | Annotated[
        Literal["revise"],
        SignalType(
            SignalKind.DECISION,
            "request changes",
            "Send your comments; the work stays",
            takes_run=True,
            typed_only=True,
            recipient=Recipient.WITH_WORK,
            restarts=True,
        ),
    ]
    | Annotated[
        Literal["attach"],
        SignalType(
            SignalKind.DECISION,
            "talk",
            "Talk with its agent, in its own CLI",
            typed_only=True,
            recipient=Recipient.EITHER,
        ),
    ]
    | Annotated[
        Literal["verify"],
        SignalType(
            SignalKind.DECISION,
            "verify",
            "Run the checks on its work",
            typed_only=True,
            recipient=Recipient.WITH_WORK,
            allowed_when_retired=True,
        ),
    ]
    | Annotated[
        Literal["reopen"],
        SignalType(SignalKind.DECISION, "reopen", "Reopen a finished lane", typed_only=True, restarts=True),
    ]
    | Annotated[
        Literal["undo"],
        SignalType(
            SignalKind.DECISION,
            "undo",
            "Revert a landed run",
            takes_run=True,
            recipient=Recipient.EITHER,
            typed_only=True,
            allowed_when_retired=True,
        ),
    ]
    | Annotated[
        Literal["answer"],
        SignalType(
            SignalKind.MESSAGE,
            "answer",
            "Answer its question",
            needs_text=True,
            typed_only=True,
            recipient=Recipient.ASKER,
            restarts=True,
        ),
    ]
    | Annotated[
        Literal["steer"],
        SignalType(
            SignalKind.MESSAGE,
            "message",
            "Message its agent",
            needs_text=True,
            typed_only=True,
            recipient=Recipient.EITHER,
        ),
    ]
    | Annotated[
        Literal["replan"],
        SignalType(SignalKind.MESSAGE, "replan", "Have it change its plan"),
    ]
    | Annotated[
        Literal["approve_plan"],
        SignalType(SignalKind.DECISION, "see proposal", "See and approve a proposed plan", typed_only=True),
    ]
    | Annotated[
        Literal["drop_plan"],
        SignalType(
            SignalKind.IMMEDIATE,
            "drop proposal",
            "Drop a proposed plan, or stop the planner",
            effect="the plan stays as it is",
            typed_only=True,
        ),
    ]
    | Annotated[
        Literal["skip_item"],
        SignalType(
            SignalKind.IMMEDIATE,
            "skip",
            "Skip the item; its work is saved",
            effect="the items that depend on it go on without it",
            typed_only=True,
            recipient=Recipient.ITEM,
            restarts=True,
        ),
    ]
    | Annotated[
        Literal["retry_item"],
        SignalType(
            SignalKind.IMMEDIATE,
            "retry",
            "Try the item again",
            effect="it runs again when an agent is free",
            typed_only=True,
            recipient=Recipient.ITEM,
            restarts=True,
        ),
    ]
    | Annotated[
        Literal["move_up"],
        SignalType(
            SignalKind.IMMEDIATE,
            "move up",
            "Start the item before the others",
            effect="it starts first once it is ready",
            typed_only=True,
            recipient=Recipient.ITEM,
        ),
    ]
    | Annotated[
        Literal["use_model"],
        SignalType(
            SignalKind.IMMEDIATE,
            "set model",
            "Give the item another model",
            effect="from its next run on",
            typed_only=True,
            recipient=Recipient.ITEM,
        ),
    ]
    | Annotated[
        Literal["edit_task"],
        SignalType(SignalKind.DECISION, "edit", "Edit the task in $EDITOR", typed_only=True),
    ]
    | Annotated[
        Literal["force_sync"],
        SignalType(SignalKind.DECISION, "sync", "Fetch, and rebase it on the base branch"),
    ]
    | Annotated[
        Literal["freeze_scope"],
        SignalType(
            SignalKind.IMMEDIATE,
            "freeze scope",
            "Ask you before its task or plan grows",
            effect="work that adds items or changes the task will wait for you",
        ),
    ]
    | Annotated[
        Literal["unfreeze_scope"],
        SignalType(
            SignalKind.IMMEDIATE,
            "unfreeze scope",
            "Let its plan grow again",
            effect="the plan may grow again",
        ),
    ]
    | Annotated[
        Literal["escalate_to_master"],
        SignalType(
            SignalKind.IMMEDIATE,
            "escalate",
            "Have its next change wait for you",
            effect="its next work will wait for you",
        ),
    ]
    | Annotated[
        Literal["retire_loop"],
        SignalType(
            SignalKind.HOLD,
            "retire",
            "Stop it for good after this run",
            hold="retired",
            writes_stop_file=True,
            allowed_when_retired=True,
        ),
    ]
    | Annotated[
        Literal["split_loop"],
        SignalType(
            SignalKind.DECISION,
            "split",
            "Divide it into new lanes",
            keys=None,
            parse_values=values.parse_split,
        ),
    ]
    | Annotated[
        Literal["change_resource_envelope"],
        SignalType(
            SignalKind.IMMEDIATE,
            "set budget",
            "Give it a new budget",
            effect="from the next run on",
            keys=values.BUDGET_KEYS,
            parse_values=values.parse_budget,
        ),
    ]
    | Annotated[
        Literal["change_bridge_target"],
        SignalType(
            SignalKind.IMMEDIATE,
            "set target",
            "Give a metric or a surface a new target",
            effect="from the next run on",
            keys=values.TARGET_KEYS,
            parse_values=values.parse_target,
            takes_refund=True,
        ),
    ]
)

SIGNAL_TYPES: dict[SignalName, SignalType] = {
    get_args(literal)[0]: declared for literal, declared in map(get_args, get_args(SignalName))
}
# Each name that the operator may type, aliases included, with the name that is stored.
STORED_NAMES: dict[str, SignalName] = {
    typed: name for name, declared in SIGNAL_TYPES.items() for typed in (name, declared.alias) if typed
}
# The names that the `signal` command and the signals file accept.
NAMED_SIGNALS = tuple(typed for typed, name in STORED_NAMES.items() if not SIGNAL_TYPES[name].typed_only)


def signals_where(condition: Callable[[SignalType], bool]) -> tuple[SignalName, ...]:
    """Return the names of the signals whose declaration meets the condition."""
    return tuple(name for name, declared in SIGNAL_TYPES.items() if condition(declared))
