"""The notice that covers the screen when the terminal is too small."""

from rich.text import Text

from widgets.base.canvas import Canvas, span
from widgets.base.document import wrap

MIN_WIDTH, MIN_HEIGHT = 60, 15


class TooSmall(Canvas):
    """Shows the terminal's size and the smallest size that works."""

    def draw(self, width: int, height: int) -> list[Text]:
        texts = (
            (f"Too small: {width}x{height}", "warn.bold"),
            (f"Enlarge the window to {MIN_WIDTH}x{MIN_HEIGHT}. Lanes go on.", "muted"),
        )
        lines = [span(part.center(width), style) for text, style in texts for part in wrap(text, width)]
        return [span("")] * ((height - len(lines)) // 2) + lines
