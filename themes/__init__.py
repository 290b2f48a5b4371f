"""The built-in themes, the palette that a theme defines, and the app's stylesheet."""

from pathlib import Path

from msgspec import Struct
from rich.theme import Theme as RichTheme
from textual.color import Color
from textual.theme import Theme

FOLDER = Path(__file__).parent
STYLESHEET = FOLDER / "app.tcss"
BUILT_IN = ("dark", "light", "high-contrast", "16-colour", "no-colour")

BACKGROUNDS = ("background", "bar", "selection")
FOREGROUNDS = ("text", "muted", "faint", "accent", "good", "warn", "bad", "info")
REVERSE = "reverse"  # as the selection's colour, this means reverse video
_HUES = ("black", "red", "green", "yellow", "blue", "magenta", "cyan", "white")
TERMINAL_COLOURS = ("default", *_HUES, *(f"bright_{hue}" for hue in _HUES))


class ThemePalette(Struct, frozen=True):
    """A theme's colour for each role, such as `accent` or `background`."""

    name: str
    dark: bool
    colours: dict[str, str]

    @property
    def colourless(self) -> bool:
        return set(self.colours.values()) <= {"default", REVERSE}

    @property
    def _uses_reverse_video(self) -> bool:
        return self.colours["selection"] == REVERSE

    def rich_theme(self) -> RichTheme:
        """Return a Rich theme with a style for each role, such as `good`, and a bold one, such as `good.bold`."""
        styles = {role: f"on {colour}" if role in BACKGROUNDS else colour for role, colour in self.colours.items()}
        if self._uses_reverse_video:
            styles["selection"] = REVERSE
        if self.colourless:
            styles |= {"warn": "bold", "bad": "bold"}
        # Applied over a selected row, because in reverse video each text colour would become a patch of background.
        styles["selection.text"] = self.colours["text"] if self._uses_reverse_video else ""
        styles |= self._diff_styles()
        return RichTheme(styles | {f"{role}.bold": f"bold {style}" for role, style in styles.items()})

    def _diff_styles(self) -> dict[str, str]:
        """Return the styles of a diff's lines, changed words and code.

        A changed line is tinted, which leaves colour free for syntax. A terminal's own colours cannot be mixed, so
        with those the line's text has the colour.
        """
        colours, roles = self.colours, {"added": "good", "removed": "bad"}
        if not all(colours[role].startswith("#") for role in ("background", *roles.values())):
            lines = {name: colours[role] for name, role in roles.items()}
            words = {f"{name}.word": "bold underline" for name in roles}
            return lines | words | {"code.keyword": "", "code.name": "", "code.literal": "", "code.comment": ""}

        def tint(role: str, share: float) -> str:
            return Color.parse(colours["background"]).blend(Color.parse(colours[role]), share).hex.lower()

        return {
            **{name: f"{colours['text']} on {tint(role, 0.13)}" for name, role in roles.items()},
            **{f"{name}.word": f"bold {colours['text']} on {tint(role, 0.36)}" for name, role in roles.items()},
            "code.keyword": colours["accent"],
            "code.name": "bold",
            "code.literal": colours["info"],
            "code.comment": colours["muted"],
        }

    def textual_theme(self) -> Theme:
        """Return the Textual theme, with the variables that the stylesheet uses."""
        given = self.colours | ({"selection": self.colours["bar"]} if self._uses_reverse_video else {})
        colours = {role: f"ansi_{colour}" if colour in TERMINAL_COLOURS else colour for role, colour in given.items()}
        ansi = colours != given
        # Textual reserves `$text` for a colour that it computes itself.
        variables = {"text-colour" if role == "text" else role: colour for role, colour in colours.items()}
        variables |= {
            "veil": "transparent" if ansi else f"{colours['background']} 60%",  # a terminal's colours cannot be mixed
            "field-style": "underline" if self._uses_reverse_video else "none",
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
