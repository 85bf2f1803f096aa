"""A matplotlib figure as SVG, or as PNG at 300 dpi, with users' text intact."""

import io
import threading
import warnings
from collections.abc import Callable
from functools import cache
from typing import Any

import matplotlib
from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.text import Text

from lsq.base import InputError
from lsq.wording import quoted

_ONE_AT_A_TIME = threading.Lock()  # matplotlib's settings are shared by the whole process
_FONT = "DejaVu Sans"
_STYLE: dict[Any, Any] = {
    "font.size": 11,
    "text.parse_math": False,  # a name may hold dollar signs
    "svg.fonttype": "none",  # so that text stays text, in the viewer's own fonts
    "svg.hashsalt": "lsq",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "legend.frameon": False,
}


def render(draw: Callable[[Figure], None], kind: str) -> bytes:
    with _ONE_AT_A_TIME, matplotlib.rc_context(), warnings.catch_warnings():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(_STYLE)
        warnings.filterwarnings("ignore", "Glyph .* missing")
        draw(figure := Figure(figsize=(8, 5.5), layout="constrained"))
        texts = figure.findobj(Text)
        for text in texts:
            text.set_text("".join(c if c.isprintable() or c == "\n" else " " for c in text.get_text()))
        families, lacking = _fonts_for(frozenset("".join(text.get_text() for text in texts)) - {"\n"})
        if lacking and kind == "png":
            raise InputError(
                f"No font on the computer that runs lsq has {quoted(lacking)}, so a PNG would show boxes. "
                "Use SVG, which takes the viewer's fonts, or install a font such as Noto Sans CJK."
            )
        for text in texts:
            text.set_fontfamily([*families, "sans-serif"])
        figure.savefig(
            written := io.BytesIO(), format=kind, dpi=300, metadata={"Date": None} if kind == "svg" else None
        )
    return written.getvalue()


def _fonts_for(characters: frozenset[str]) -> tuple[list[str], str]:
    """The families that cover them, and any that no font has."""
    families, lacking = [_FONT], _missing(characters, str(font_manager.findfont(_FONT)))
    for path in _installed() if lacking else ():
        if (still := _missing(lacking, path)) != lacking:
            font_manager.fontManager.addfont(path)
            families.append(font_manager.get_font(path).family_name)
            lacking = still
        if not lacking:
            break
    return families, "".join(sorted(lacking))


@cache
def _installed() -> list[str]:
    """Plain sans-serif faces first. Matplotlib's own list would miss a font that was installed after it."""
    return sorted(
        font_manager.findSystemFonts(),
        key=lambda path: ("sans" not in path.lower(), "regular" not in path.lower(), path),
    )


def _missing(characters: frozenset[str], path: str) -> frozenset[str]:
    try:
        font = font_manager.get_font(path)
    except (OSError, RuntimeError):  # not every installed font is one that it can read
        return characters
    return frozenset(c for c in characters if not (font.scalable and font.get_char_index(ord(c))))
