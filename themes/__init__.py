"""Palettes and the stylesheet."""

from dataclasses import dataclass
from pathlib import Path

import yaml
from rich.theme import Theme as RichTheme
from textual.theme import Theme

STYLESHEET = Path(__file__).with_name("room.tcss")

_BACKGROUNDS = ("background", "bar", "selection")


@dataclass(frozen=True)
class Palette:
    name: str
    dark: bool
    colours: dict[str, str]

    @classmethod
    def load(cls, name: str = "dark") -> "Palette":
        fields = yaml.safe_load(Path(__file__).with_name(f"{name}.yaml").read_text(encoding="utf-8"))
        return cls(f"loop-{name}", fields["dark"], fields["colours"])

    def text_styles(self) -> RichTheme:
        """A style for each role, such as `good`, and a bold one, such as `good.bold`."""
        styles = {role: f"on {colour}" if role in _BACKGROUNDS else colour for role, colour in self.colours.items()}
        return RichTheme(styles | {f"{role}.bold": f"bold {style}" for role, style in styles.items()})

    def widget_theme(self) -> Theme:
        colours = self.colours
        # Textual keeps `$text` for a colour of its own choosing.
        variables = {"text-colour" if role == "text" else role: colour for role, colour in colours.items()}
        return Theme(
            self.name,
            primary=colours["accent"],
            accent=colours["accent"],
            foreground=colours["text"],
            background=colours["background"],
            surface=colours["bar"],
            dark=self.dark,
            variables=variables,
        )
