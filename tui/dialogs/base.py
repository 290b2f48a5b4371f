"""The general dialogs: a choice, a form, a text viewer and the action palette."""

from collections.abc import Callable, Iterable, Sequence
from typing import ClassVar, TypeVar

from msgspec import Struct, structs
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.events import Key
from textual.screen import ModalScreen
from textual.widget import Widget
from textual.widgets import Button, Input

from lanes.util.errors import UsageError
from lanes.util.text import one_line
from tui.actions import offered_actions
from tui.actions.base import Action, ActionContext
from tui.keymap import keys_of
from widgets.base.canvas import span
from widgets.base.document import Document, Paragraph, problem_row
from widgets.base.table import Cell, Column, Table
from widgets.base.text_input import TextInput
from widgets.base.too_small import TooSmall

Result = TypeVar("Result")

CHOICE_FRAME_LINES = 6  # lines of border, padding and buttons
FORM_FRAME_LINES = 4
ERROR_LINES = 3  # including its margin
LINES_FOR_GAPS = 30  # a lower screen has no blank lines between labelled fields, if text follows them


class Dialog(ModalScreen[Result | None]):
    """Base class of the modal dialogs. Esc closes one with the result None."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "close"),
        Binding("up", "move(-1)"),
        Binding("down", "move(1)"),
        Binding("pageup", "move(-10)"),
        Binding("pagedown", "move(10)"),
    ]

    def __init__(self, title: str, hint: str, *, classes: str | None = None) -> None:
        super().__init__(classes=classes)
        self._heading, self._hint = title, hint

    def body(self) -> Iterable[Widget]:
        """Return the widgets that go inside the dialog's border."""
        return ()

    def compose(self) -> ComposeResult:
        box = Vertical(*self.body())
        box.border_title, box.border_subtitle = Content(one_line(self._heading)), Content(self._hint)
        yield from (box, TooSmall())

    def finish(self, result: Result | None) -> None:
        """Close the dialog with this result, unless it is already closed."""
        if self.is_current:  # a key may repeat before the dialog has closed
            self.dismiss(result)

    def fill_screen(self, text: Document, header: Document | None = None) -> None:
        """Give the dialog the screen's height, and `text` all of it that the header leaves."""
        # Inline styles, because the app's stylesheet sizes every dialog and overrides a widget's default CSS.
        self.query_one(Vertical).set_styles("width: 128; height: 100%; padding: 0;")
        text.set_styles("height: 1fr; max-height: 100%; margin: 0;")
        if header is not None:
            header.set_styles("max-height: 40%; margin: 0 0 1 0;")

    def action_close(self) -> None:
        self.finish(None)

    def action_move(self, lines: int) -> None:
        self.query(Document).first().move(lines)


class DialogOption(Struct, frozen=True):
    """One answer in a choice dialog, and the key that picks it."""

    key: str
    label: str


class ChoiceDialog(Dialog[str]):
    """A question with a button for each option. The result is the chosen option's key.

    The first option has the focus, and `n` always declines.
    """

    BINDINGS: ClassVar[list[BindingType]] = [Binding("left", "app.focus_previous"), Binding("right", "app.focus_next")]

    def __init__(
        self,
        title: str,
        text: Sequence[Paragraph],
        options: Sequence[DialogOption],
        *,
        key_only_options: Sequence[DialogOption] = (),  # these have a key and a hint, and no button
        danger: bool = False,
    ) -> None:
        hints = [
            f"Enter {options[0].label.lower()}",
            *(f"{each.key} {each.label}" for each in key_only_options),
            "Esc close",
        ]
        super().__init__(title, " · ".join(hints), classes="danger" if danger else None)
        self._text, self._options, self._key_only_options = text, options, key_only_options

    def body(self) -> Iterable[Widget]:
        yield Document(self._text)
        buttons = (Button(Content(f"{each.label} ({each.key})"), name=each.key, compact=True) for each in self._options)
        yield Horizontal(*buttons, id="buttons")

    def on_resize(self) -> None:
        self.query_one(Document).styles.max_height = max(1, self.size.height - CHOICE_FRAME_LINES)

    def on_button_pressed(self, event: Button.Pressed) -> None:
        self.finish(None if event.button.name == "n" else event.button.name)

    def on_key(self, event: Key) -> None:
        if event.key == "n" or event.key in (option.key for option in (*self._options, *self._key_only_options)):
            event.stop()
            self.finish(None if event.key == "n" else event.key)


class FormField(Struct, frozen=True):
    """The description of one text input in a form."""

    label: str = ""
    placeholder: str = ""
    required: bool = True
    value: str = ""


class FormDialog(Dialog[Result]):
    """A dialog with text inputs. Its result is what `parse` returns for their values.

    Enter in any field submits them all. If `parse` raises a UsageError, the form stays open and shows it.
    """

    def __init__(
        self,
        title: str,
        verb: str,
        text: Sequence[Paragraph],
        fields: Sequence[FormField],
        text_below: Sequence[Paragraph] = (),
        *,
        parse: Callable[[list[str]], Result],
        inline_labels: bool = False,  # each label is beside its field, not above it
        danger: bool = False,
    ) -> None:
        hint = f"Enter {verb} · {'Tab next field · ' if len(fields) > 1 else ''}Esc close"
        super().__init__(title, hint, classes="danger" if danger else None)
        self._parse, self._inline_labels = parse, inline_labels
        self._fields = [
            (field, TextInput(value=field.value, placeholder=field.placeholder, keeps_breaks=True)) for field in fields
        ]
        # The inputs and the labelled text below them start in the same column.
        self._label_width = max(
            [0, *(len(each.label) + 1 for each in fields), *(len(each.label or "") for each in text_below)]
        )
        if inline_labels:
            text_below = [
                structs.replace(each, label=each.label.ljust(self._label_width)) if each.label else each
                for each in text_below
            ]
        self._text, self._text_below, self._error = Document(text), Document(text_below), Document(id="error")
        self._text.display, self._text_below.display, self._error.display = bool(text), bool(text_below), False

    def body(self) -> Iterable[Widget]:
        yield self._text
        if self._inline_labels:
            yield Vertical(*self._inline_rows(), id="fields")
        else:
            for field, widget in self._fields:
                if field.label:
                    yield Document([Paragraph(field.label, "text.bold")], classes="label")
                yield widget
        yield from (self._error, self._text_below)

    def on_mount(self) -> None:
        if missing := self._missing_inputs:
            self.set_focus(missing[0])

    def on_resize(self) -> None:
        """Limit the height of the text, so that every field and any error stay visible."""
        count = len(self._fields)
        fields = count + 1 if self._inline_labels else 2 * count + sum(bool(field.label) for field, _ in self._fields)
        is_tight = (
            count > 2 and self._text_below.display and not self._inline_labels and self.size.height < LINES_FOR_GAPS
        )
        for _, widget in self._fields[:-1]:
            widget.set_class(is_tight, "tight")
        fields -= count - 1 if is_tight else 0
        free_lines = self.size.height - FORM_FRAME_LINES - fields - (ERROR_LINES if self._error.display else 0)
        self._scrollable_text.styles.max_height = max(1, free_lines)

    def action_move(self, lines: int) -> None:
        self._scrollable_text.move(lines)

    def on_input_submitted(self) -> None:
        if missing := self._missing_inputs:
            missing[0].focus()
            return
        try:
            self.finish(self._parse([widget.text.strip() for _, widget in self._fields]))
        except UsageError as error:
            self._error.display = True
            self._error.show([problem_row(str(error))])
            self.on_resize()

    @property
    def _missing_inputs(self) -> list[Input]:
        return [widget for field, widget in self._fields if field.required and not widget.text.strip()]

    @property
    def _scrollable_text(self) -> Document:
        return self._text_below if self._text_below.display else self._text

    def _inline_rows(self) -> Iterable[Widget]:
        for field, widget in self._fields:
            label = Document([Paragraph(field.label, "text.bold")], classes="label")
            label.styles.width = self._label_width + 1
            yield Horizontal(label, widget)


class TextDialog(Dialog[None]):
    """A scrollable dialog that shows a long text at full height."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("q,enter", "close"),
        Binding("j", "move(1)"),
        Binding("k", "move(-1)"),
        Binding("space", "move(10)"),
        Binding("g,home", "move(-1000000)"),
        Binding("G,end", "move(1000000)"),
    ]

    def __init__(self, title: str, text: Sequence[Paragraph]) -> None:
        super().__init__(title, "↑↓ PgUp PgDn scroll · Esc back")
        self._text = text

    def body(self) -> Iterable[Widget]:
        yield Document(self._text)

    def on_mount(self) -> None:
        self.fill_screen(self.query_one(Document))


class ActionPalette(Dialog[str]):
    """A searchable list of the actions. The result is the chosen action's id."""

    def __init__(self, context: ActionContext) -> None:
        super().__init__("Actions", "Enter do it · Esc close")
        self._action_context = context
        self._table: Table[Action] = Table(self._cells)

    def body(self) -> Iterable[Widget]:
        yield TextInput(placeholder="Type to find an action")
        yield self._table

    def on_mount(self) -> None:
        self._show_matches("")

    def on_input_changed(self, event: Input.Changed) -> None:
        self._show_matches(event.value)

    def on_input_submitted(self) -> None:
        if action := self._table.selected:
            self.finish(action.id)

    def action_move(self, lines: int) -> None:
        self._table.move(lines)

    def _show_matches(self, query: str) -> None:
        """List the actions that match the query: an exact label first, then available ones, then label matches."""
        words = query.casefold().split()
        actions = [action for action in offered_actions(self._action_context) if action.id != "palette"]
        found = [each for each in actions if all(word in each.search_text for word in words)]
        found.sort(key=lambda action: not all(word in action.label for word in words))
        found.sort(
            key=lambda action: (action.label != query.strip(), bool(action.unavailable_reason(self._action_context)))
        )
        columns = [
            Column("", max(len(key) for each in actions for key in keys_of(each)[:1])),
            Column("", 14),
            Column(""),
        ]
        self._table.show(columns, {action.id: action for action in found}, empty="No action matches.")
        self._table.move(-len(found))

    def _cells(self, action: Action) -> list[Cell]:
        refusal = action.unavailable_reason(self._action_context)
        about = span(refusal, "faint") if refusal else span(action.help, "muted")
        return [
            span("".join(keys_of(action)[:1]), "accent.bold"),
            span(action.label, "faint" if refusal else ""),
            about,
        ]
