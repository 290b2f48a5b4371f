"""Palettes and the stylesheet."""

from pathlib import Path

from msgspec import Struct
from rich.theme import Theme as RichTheme
from textual.theme import Theme

FOLDER = Path(__file__).parent
STYLESHEET = FOLDER / "room.tcss"
BUILT_IN = ("dark", "light", "high-contrast", "16-colour", "no-colour")

BACKGROUNDS = ("background", "bar", "selection")
FOREGROUNDS = ("text", "muted", "faint", "accent", "good", "warn", "bad", "info")
REVERSE = "reverse"  # in place of the selection's colour
_HUES = ("black", "red", "green", "yellow", "blue", "magenta", "cyan", "white")
TERMINAL_COLOURS = ("default", *_HUES, *(f"bright_{hue}" for hue in _HUES))


class Palette(Struct, frozen=True):
    name: str
    dark: bool
    colours: dict[str, str]

    @property
    def colourless(self) -> bool:
        return set(self.colours.values()) <= {"default", REVERSE}

    @property
    def _reverses(self) -> bool:
        return self.colours["selection"] == REVERSE

    def text_styles(self) -> RichTheme:
        """A style for each role, such as `good`, and a bold one, such as `good.bold`."""
        styles = {role: f"on {colour}" if role in BACKGROUNDS else colour for role, colour in self.colours.items()}
        if self._reverses:
            styles["selection"] = REVERSE
        if self.colourless:
            styles |= {"warn": "bold", "bad": "bold"}
        # Laid over a selected row, whose colours would each turn into a patch of background when reversed.
        styles["selection.text"] = self.colours["text"] if self._reverses else ""
        return RichTheme(styles | {f"{role}.bold": f"bold {style}" for role, style in styles.items()})

    def widget_theme(self) -> Theme:
        given = self.colours | ({"selection": self.colours["bar"]} if self._reverses else {})
        colours = {role: f"ansi_{colour}" if colour in TERMINAL_COLOURS else colour for role, colour in given.items()}
        ansi = colours != given
        # Textual keeps `$text` for a colour of its own choosing.
        variables = {"text-colour" if role == "text" else role: colour for role, colour in colours.items()}
        variables |= {
            "veil": "transparent" if ansi else f"{colours['background']} 60%",  # a terminal's colours cannot be mixed
            "field-style": "underline" if self._reverses else "none",
            "ansi-background": colours["background"],
            "ansi-foreground": colours["text"],
        }
        return Theme(
            f"loop-{self.name}",
            primary=colours["accent"],
            accent=colours["accent"],
            foreground=colours["text"],
            background=colours["background"],
            surface=colours["bar"],
            dark=self.dark,
            variables=variables,
            ansi=ansi,
        )
