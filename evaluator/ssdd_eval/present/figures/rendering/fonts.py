"""A font for any text. matplotlib brings one with Latin, Greek and Cyrillic, but none with Chinese."""

from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

import matplotlib
from matplotlib.font_manager import findSystemFonts
from matplotlib.ft2font import FT2Font

USUAL_FONT = Path(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSans.ttf")
# Tried first: how the files of plain sans-serif fonts with Chinese begin, on Linux, Windows and macOS.
PREFERRED = ("notosanscjk-regular", "wqy-microhei", "msyh.", "simhei", "hiragino sans gb", "arial unicode")


@lru_cache(maxsize=1024)
def font_for(text: str) -> tuple[Path, frozenset[str]]:
    """The installed font that has the most of the text's characters, and those that it lacks."""
    best, lacking = USUAL_FONT, frozenset(text) - _usual_characters()
    for path, font in _installed_fonts() if lacking else ():
        own_lacking = frozenset(one for one in text if not font.get_char_index(ord(one)))
        if len(own_lacking) < len(lacking):
            best, lacking = path, own_lacking
        if not lacking:
            break
    return best, lacking


@lru_cache(maxsize=1)
def _usual_characters() -> frozenset[str]:
    return frozenset(map(chr, FT2Font(str(USUAL_FONT)).get_charmap()))


@lru_cache(maxsize=1)
def _font_files() -> list[Path]:
    """Not from matplotlib's saved list, which does not notice a newly installed font."""
    return sorted(
        map(Path, findSystemFonts()), key=lambda path: (not path.name.lower().startswith(PREFERRED), path)
    )


def _installed_fonts() -> Iterator[tuple[Path, FT2Font]]:
    for path in _font_files():
        try:
            font = FT2Font(str(path))
        except OSError, RuntimeError:
            continue
        # A "last resort" font claims every character, and draws a box for it.
        if font.scalable and "lastresort" not in path.name.lower():
            yield path, font
