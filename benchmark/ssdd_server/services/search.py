"""Folds names in Python, because SQLite and PostgreSQL fold case and accents differently."""

import re
import unicodedata

from ..errors import Invalid

MAX_SEARCH_LENGTH = 100
ACCENTS = re.compile("[\u0300-\u036f]")
# Unicode takes these for letters of their own, and not for a letter with an accent.
PLAIN_LETTERS = {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ħ": "h", "ı": "i", "æ": "ae", "œ": "oe"}


def fold(text: str) -> str:
    """The text in lower case and without accents: "Émile" gives "emile"."""
    if text.isascii():
        return text.lower()
    folded = ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold())
    for letter, plain in PLAIN_LETTERS.items():
        folded = folded.replace(letter, plain)
    return folded


def words_of(search: str) -> tuple[str, ...]:
    """The folded words, each once and in order, so that equal searches are equal."""
    if len(search) > MAX_SEARCH_LENGTH or "\0" in search:
        raise Invalid(f"A search is plain text of at most {MAX_SEARCH_LENGTH} characters.")
    return tuple(sorted(set(fold(search).split())))


def having_words(folded_texts: dict[str, str], words: tuple[str, ...]) -> dict[str, str]:
    for word in words:
        folded_texts = {key: text for key, text in folded_texts.items() if word in text}
    return folded_texts
