"""Any text as LaTeX that prints it. It needs no package, and no character of it stops pdflatex."""

import re
import unicodedata
from itertools import groupby

ASCII = {
    **{sign: "\\" + sign for sign in "%_&{}#$"},
    # At the start of a row, the line break before it would take these for its own options.
    **{sign: "{" + sign + "}" for sign in "[]*"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\`{}",
    '"': r"\texttt{\char34}",
}


def _pairs(characters: str, spellings: str, form: str) -> dict[str, str]:
    return {sign: form % word for sign, word in zip(characters, spellings.split(), strict=True)}


# Each of these is in LaTeX's default fonts, so none depends on a document's font encoding.
SIGNS = {
    **_pairs(
        "αβγδεϵζηθϑικλμµνξπρσςτυφϕχψωΓΔ∆ΘΛΞΠΣΥΦΨΩ",
        "alpha beta gamma delta varepsilon epsilon zeta eta theta vartheta iota kappa lambda mu mu nu xi pi "
        "rho sigma varsigma tau upsilon varphi phi chi psi omega "
        "Gamma Delta Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega",
        r"$\%s$",
    ),
    **_pairs("ΑΒΕΖΗΙΚΜΝΟΡΤΧο", "A B E Z H I K M N O P T X o", "%s"),
    **_pairs(
        "×÷±∓·⋅•∘∗⋆★≈∼≃≠≡≤≥≪≫→←↔↑↓⇒∞∂∇∑√✓✔✗∈∩∪⊕⊗⊙ℓ†‡§¶",
        "times div pm mp cdot cdot bullet circ ast star star approx sim simeq neq equiv leq geq ll gg "
        "rightarrow leftarrow leftrightarrow uparrow downarrow Rightarrow infty partial nabla Sigma surd "
        "surd surd times in cap cup oplus otimes odot ell dagger ddagger S P",
        r"$\%s$",
    ),
    **_pairs("ßæÆœŒøØłŁı", "ss ae AE oe OE o O l L i", r"\%s{}"),
    **_pairs(
        "–—‘“”…¡¿©®™",
        "endash emdash quoteleft quotedblleft quotedblright ellipsis exclamdown questiondown "
        "copyright registered trademark",
        r"\text%s{}",
    ),
    "’": "'",
    "‐": "-",
    "‑": "-",
    "−": "$-$",
    "°": r"$^\circ$",
    "′": "$'$",
}
ACCENTS = _pairs(
    "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0323\u0327",
    "` ' ^ ~ = u . \" r H v d c",
    r"\%s",
)
SCRIPTS = {"<super>": r"\textsuperscript", "<sub>": r"\textsubscript"}
# What pdflatex prints for letters that have no plainer form in Unicode.
LOOKALIKES = _pairs("đĐðÐþÞħ⁄„«»、。", "d D d D th Th h / ,, '' '' , .", "%s")
# Only XeTeX and LuaTeX have this command. pdflatex skips the text after it unread.
IF_UNICODE = r"\ifdefined\Umathchar"


def escape(text: str) -> str:
    """What pdflatex cannot set, such as Chinese, is kept for XeLaTeX and LuaLaTeX. pdflatex prints "?"."""
    visible = "".join(
        character for character in " ".join(text.split()) if unicodedata.category(character)[0] != "C"
    )
    parts: list[str] = []
    for is_settable, group in groupby(unicodedata.normalize("NFC", visible), lambda c: bool(_spelling(c))):
        if is_settable:
            parts += map(_spelling, group)
        else:
            kept = "".join(group)
            parts.append(rf"{{{IF_UNICODE} {kept}\else {''.join(map(_stand_in, kept))}\fi}}")
    return re.sub("-(?=-)", "-{}", "".join(parts))  # LaTeX would join hyphens into a dash


def _spelling(character: str) -> str:
    """Empty if pdflatex cannot set it."""
    if character.isascii():
        return ASCII.get(character, character)
    if character in SIGNS:
        return SIGNS[character]
    if script := SCRIPTS.get(unicodedata.decomposition(character).partition(" ")[0]):
        plain = [_spelling(part) for part in unicodedata.normalize("NFKC", character)]
        return f"{script}{{{''.join(plain)}}}" if all(plain) else ""
    letter, *accents = list(unicodedata.normalize("NFD", character))
    if letter.isascii() and letter.isalpha() and len(accents) == 1 and accents[0] in ACCENTS:
        is_above = unicodedata.combining(accents[0]) == 230
        return ACCENTS[accents[0]] + (r"{\i}" if letter == "i" and is_above else f"{{{letter}}}")
    return ""


def _stand_in(character: str) -> str:
    """The nearest that pdflatex has: the letter without its accents, or a wide sign's usual form."""
    parts = [part for part in unicodedata.normalize("NFKD", character) if unicodedata.category(part) != "Mn"]
    return "".join(_spelling(part) or LOOKALIKES.get(part, "?") for part in parts)
